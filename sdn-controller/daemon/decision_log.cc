#include "weir/sdn-controller/daemon/decision_log.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <system_error>

#include "weir/core/error.h"
#include "weir/os/fd.h"
#include "weir/os/trust.h"

namespace weir::sdn {

void append_to_log(const std::filesystem::path& file, std::string_view lines) {
  // Each rotation gives another user a moment in which to take the name.
  const int only_if_new = os::require_not_squatted(file) ? 0 : O_EXCL;
  const os::Fd log(
      ::open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | only_if_new, 0644));
  while (log && !lines.empty()) {
    const ssize_t written = ::write(log.get(), lines.data(), lines.size());
    if (written <= 0) break;
    lines.remove_prefix(static_cast<size_t>(written));
  }
  if (log && lines.empty()) return;
  throw InputError(fmt::format("cannot write to {} ({}); choose another file for --log",
                               file.string(), std::generic_category().message(errno)));
}

}  // namespace weir::sdn
