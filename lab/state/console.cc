#include "weir/lab/state/console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "weir/core/error.h"

namespace weir::lab {

Console::Console(const std::filesystem::path& lab_folder, service::Calls calls)
    : listener_(os::listen_on(lab_folder / kConsoleSocket)), calls_(std::move(calls)) {}

void Console::serve() {
  while (
      os::Fd client{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
    // Room for any answer, so that a client which does not read holds nothing up.
    constexpr int kRoom = 16 << 20;
    ::setsockopt(client.get(), SOL_SOCKET, SO_SNDBUFFORCE, &kRoom, sizeof(kRoom));
    auto answer = [this, caller = service::Caller::of_unix_socket(client.get(), true)](
                      const std::string& method, const Json& params) mutable {
      return calls_.answer(caller, method, params);
    };
    clients_.emplace_back(os::Stream(std::move(client), "a client"), std::move(answer));
  }
  clients_.remove_if([](sdn::JsonRpc& client) {
    try {
      client.handle_available();
      return false;
    } catch (const std::exception&) {
      return true;  // it has gone, or makes no sense
    }
  });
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
  sdn::JsonRpc rpc(connect());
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
