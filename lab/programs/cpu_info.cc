#include "weir/lab/programs/cpu_info.h"

#include <fmt/format.h>

#include <fstream>
#include <string>

#include "weir/os/files.h"

namespace weir::lab {

void write_cpu_info(const std::filesystem::path& file, int64_t cycles_per_us) {
  std::ifstream machines("/proc/cpuinfo");
  std::string text;
  for (std::string line; std::getline(machines, line);) {
    text += line.starts_with("cpu MHz") ? fmt::format("cpu MHz\t\t: {}.000", cycles_per_us) : line;
    text += '\n';
  }
  os::write_file(file, text);
  // Whatever root's umask, since programs run as other users.
  std::filesystem::permissions(file, std::filesystem::perms{0644});
}

}  // namespace weir::lab
