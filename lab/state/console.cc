#include "weir/lab/state/console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>

#include "weir/core/error.h"
#include "weir/service/blocking_client.h"

namespace weir::lab {

Console::Console(const std::filesystem::path& lab_folder, service::Dispatcher dispatcher)
    : dispatcher_(std::move(dispatcher)), server_(std::nullopt) {
  server_.serve_rpc("unix:" + (lab_folder / kConsoleSocket).string(), kLongestMessage, dispatcher_,
                    /*is_own_socket=*/true);
}

std::string why_ended(const LabEntry& lab) {
  if (std::error_code gone; !std::filesystem::exists(lab.folder, gone))
    return fmt::format("lab '{}' has ended", lab.name);
  const LabRecord record = lab.record();
  if (!record.failure.empty())
    return fmt::format("lab '{}' has failed: {}", lab.name, record.failure);
  if (!record.results.empty()) return fmt::format("lab '{}' has ended", lab.name);
  return fmt::format("lab '{}' has failed: its port engine, process {}, was killed", lab.name,
                     record.pid);
}

Json call_lab(const LabEntry& lab, const char* method, const Json& params,
              std::chrono::seconds patience) {
  const std::string peer = fmt::format("lab '{}'", lab.name);
  os::Deadline deadline(patience);
  const auto connect = [&] {
    std::optional<os::Stream> stream;
    deadline.wait_until(
        [&] {
          if (!lab.is_alive()) throw RunError(why_ended(lab));
          return (stream = os::Stream::try_connect(lab.folder / kConsoleSocket, peer)).has_value();
        },
        peer + " to take calls");
    return std::move(*stream);
  };
  service::BlockingClient rpc(connect());
  try {
    return rpc.call(method, params, deadline);
  } catch (const RunError&) {
    // If it hung up, it is on its way out; and why is the better message.
    if (pollfd request{rpc.fd(), POLLRDHUP, 0}; ::poll(&request, 1, 0) > 0) connect();
    throw;
  }
}

os::Fd lock_policy(const LabEntry& lab) {
  call_lab(lab, kStatusCall);  // by then the file is there
  // If it has gone with its lab, the next call says why.
  os::Fd lock(::open((lab.folder / kPolicyLock).c_str(), O_RDWR | O_CLOEXEC));
  os::Deadline(std::chrono::minutes(5))
      .wait_until([&] { return !lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0; },
                  "another `weir lab policy` to end");
  return lock;
}

}  // namespace weir::lab
