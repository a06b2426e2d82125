#include "weir/lab/hosts/containers.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>

#include "weir/core/error.h"
#include "weir/lab/hosts/oci_bundle.h"
#include "weir/os/files.h"
#include "weir/os/stream.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

constexpr size_t kStartedAtOnce = 8;
constexpr std::chrono::seconds kRuncTimeout{30};
constexpr const char* kRuncState = "runc";
constexpr const char* kHostsLog = "hosts.log";

// It names the container's cgroup, so it must differ from that of any other lab's.
std::string container_id(const std::string& host) {
  return fmt::format("weir-{}-{}", ::getpid(), host);
}

}  // namespace

std::vector<std::string> runc_for(const fs::path& lab_folder) {
  return {os::need_program("runc", "runc"), "--root", lab_folder / kRuncState};
}

void remove_containers(const fs::path& lab_folder) noexcept {
  try {
    std::vector<std::string> ids;
    for (const fs::directory_entry& entry : fs::directory_iterator(lab_folder / kRuncState))
      ids.push_back(entry.path().filename());
    std::list<os::Process> removers;
    for (const std::string& id : ids) {
      std::vector<std::string> arguments = runc_for(lab_folder);
      arguments.insert(arguments.end(), {"delete", "--force", id});
      removers.emplace_back(os::Command{.arguments = std::move(arguments)});
      if (removers.size() < kStartedAtOnce) continue;
      removers.front().await_exit(kRuncTimeout);
      removers.pop_front();
    }
    for (const os::Process& remover : removers) remover.await_exit(kRuncTimeout);
  } catch (const std::exception&) {
    // There were none.
  }
}

Containers::Containers(fs::path lab_folder, const ContainerOptions& options,
                       const std::vector<Place>& places, const std::string& hosts_table)
    : folder_(std::move(lab_folder)) {
  os::write_file(folder_ / "hosts", hosts_table);
  fs::permissions(folder_ / "hosts", fs::perms{0644});
  try {
    start(options.runtime == Runtime::namespaces ? Runtime::namespaces : Runtime::runc, options,
          places);
  } catch (const MissingFeature& error) {
    if (options.runtime != Runtime::automatic || options.root || !options.shared.empty()) throw;
    fallback_reason_ = error.what();
    start(Runtime::namespaces, options, places);
  }
}

void Containers::start(Runtime runtime, const ContainerOptions& options,
                       const std::vector<Place>& places) try {
  runtime_ = runtime;
  const os::Fd log(os::check(::open((folder_ / kHostsLog).c_str(),
                                    O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600),
                             "create the hosts' log"));
  std::optional<OciBundles> bundles;
  if (runtime == Runtime::runc) {
    bundles.emplace(folder_ / "bundles", options, folder_ / "hosts");
    os::check(::prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the containers");
  }
  std::list<Member*> starting;
  for (const auto& [host, network] : places) {
    auto [ours, theirs] = os::socket_pair();
    const os::Fd network_fd(
        os::check(::open(network.c_str(), O_RDONLY | O_CLOEXEC), "open " + network.string()));
    os::Command command{.input = theirs.get(), .output = log.get(), .errors = log.get()};
    if (bundles) {
      const fs::path bundle = bundles->write(host, network);
      command.arguments = runc_for(folder_);
      command.arguments.insert(command.arguments.end(),
                               {"run", "--detach", "--no-new-keyring", "--bundle", bundle,
                                "--pid-file", bundle / "pid", container_id(host)});
    } else {
      command.arguments = {os::need_program("unshare", "util-linux"),
                           "--pid",
                           "--fork",
                           "--mount-proc",
                           "--uts",
                           "--ipc",
                           os::own_program("libexec/weir/weir-init"),
                           host,
                           folder_ / "hosts"};
      command.network_namespace = network_fd.get();
    }
    Member& member = members_.emplace_back();
    member.host = host;
    member.lifeline = std::move(ours);
    member.starter.emplace(command);
    starting.push_back(&member);
    theirs = os::Fd();
    if (starting.size() < kStartedAtOnce) continue;
    await_start(*starting.front());
    starting.pop_front();
  }
  for (Member* member : starting) await_start(*member);
} catch (...) {
  stop();
  throw;
}

void Containers::await_start(Member& member) {
  const std::string awaited = member.host + " to start";
  os::Deadline(kRuncTimeout).wait(member.lifeline.get(), POLLIN, awaited);
  char ready = 0;
  const bool is_ready = ::read(member.lifeline.get(), &ready, 1) == 1;
  if (is_ready && runtime_ == Runtime::namespaces) return;
  if (member.starter->wait(os::Deadline(kRuncTimeout), awaited) != 0 || !is_ready) {
    const std::string log = os::tail_of(folder_ / kHostsLog);
    throw MissingFeature(fmt::format("{} could not start {}: {}",
                                     runtime_ == Runtime::runc ? "runc" : "unshare", member.host,
                                     log.substr(log.rfind('\n') + 1)));
  }
  member.starter.reset();
  member.adopted = std::stoi(os::read_file(folder_ / "bundles" / member.host / "pid", 1_KB));
}

void Containers::stop() noexcept {
  for (Member& member : members_) member.lifeline = os::Fd();
  // To kill runc halfway would leave its cgroups behind.
  for (const Member& member : members_) {
    if (member.starter) member.starter->await_exit(os::kDefaultTimeout);
  }
  remove_containers(folder_);
  for (const Member& member : members_) {
    if (member.adopted != 0) ::waitpid(member.adopted, nullptr, WNOHANG);
  }
  members_.clear();
}

std::string Containers::handle_of(const std::string& host) const {
  return runtime_ == Runtime::runc ? container_id(host) : std::to_string(process_of(host).value());
}

std::optional<pid_t> Containers::process_of(const std::string& host) const {
  const auto found = std::ranges::find(members_, host, &Member::host);
  if (found == members_.end()) return std::nullopt;
  return found->starter ? found->starter->pid() : found->adopted;
}

void Containers::check_running() const {
  for (const Member& member : members_) {
    if (pollfd request{member.lifeline.get(), POLLIN, 0}; ::poll(&request, 1, 0) > 0) {
      throw RunError(
          fmt::format("host {} is gone, since its first process was killed", member.host));
    }
  }
}

}  // namespace weir::lab
