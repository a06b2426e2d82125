#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "weir/core/parse_number.h"
#include "weir/formats/dumps/databases.h"
#include "weir/formats/dumps/saved_counters.h"

namespace weir::formats::dumps {
namespace {

// "mlx5_0", of ".../mlx5_0/ports/1/hw_counters/NAME".
std::string device_in(const std::string& path, const SourceFile& file) {
  const size_t ports = path.rfind("/ports/");
  if (ports == std::string::npos) return file.path.stem();
  return std::filesystem::path(path.substr(0, ports)).filename();
}

}  // namespace

std::vector<SavedNic> read_nic_listing(const SourceFile& file) {
  std::map<std::string, counters::NicCounters> devices;
  for_each_line(file, [&](std::string_view text, const Location& where) {
    const std::string line = boost::trim_copy(boost::erase_all_copy(std::string(text), "\""));
    const size_t gap = line.find_last_of(" \t:=,;");
    if (gap == std::string::npos) return;
    const std::string path =
        boost::trim_right_copy_if(line.substr(0, gap), boost::is_any_of(" \t:="));
    const std::string name = path.substr(path.rfind('/') + 1);
    if (std::ranges::count(counters::kNicCounters, name, &counters::NicCounter::name) == 0) return;
    const std::optional<uint64_t> count = parse_number(line.substr(gap + 1));
    if (!count) {
      where.fail(fmt::format("{} is not a count; save them again with `grep . .../hw_counters/*`",
                             in_quotes(line.substr(gap + 1))));
    }
    devices[device_in(path, file)][name] += *count;
  });
  std::vector<SavedNic> nics;
  nics.reserve(devices.size());
  for (auto& [device, counts] : devices) nics.push_back({device, std::move(counts)});
  return nics;
}

}  // namespace weir::formats::dumps
