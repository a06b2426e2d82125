#pragma once

#include <list>

#include "weir/lab/hosts/container_options.h"
#include "weir/os/process.h"

namespace weir::lab {

// What hosts have beside a network, so that programs can run on them: processes, files and a name
// of their own. A host's first process, weir-init, ends when this one does, and all the host's
// others with it; so nothing outlives the lab, however it ends.
class Containers {
 public:
  struct Place {
    std::string host;
    std::filesystem::path network;
  };

  // `hosts_table` becomes /etc/hosts. Throws MissingFeature if the runtime cannot start them.
  Containers(std::filesystem::path lab_folder, const ContainerOptions& options,
             const std::vector<Place>& places, const std::string& hosts_table);
  Containers(const Containers&) = delete;
  Containers& operator=(const Containers&) = delete;
  ~Containers() { stop(); }

  // Never `automatic`.
  Runtime runtime() const { return runtime_; }
  // Why it fell back to plain namespaces, if it did.
  const std::string& fallback_reason() const { return fallback_reason_; }
  // Under runc, the container's id; otherwise the process whose namespaces are the host's.
  std::string handle_of(const std::string& host) const;
  // One that is in the host's namespaces, or whose children are. Nothing for a joined host.
  std::optional<pid_t> process_of(const std::string& host) const;
  // Throws RunError if one has ended.
  void check_running() const;

 private:
  struct Member {
    std::string host;
    os::Fd lifeline;
    std::optional<os::Process> starter;  // runc, which ends once it has done so, or unshare
    pid_t adopted = 0;                   // the first process, once runc has left it to us
  };

  void start(Runtime runtime, const ContainerOptions& options, const std::vector<Place>& places);
  void await_start(Member& member);
  void stop() noexcept;

  std::filesystem::path folder_;
  Runtime runtime_ = Runtime::runc;
  std::string fallback_reason_;
  std::list<Member> members_;
};

// The start of a runc command for the containers of the lab in this folder.
std::vector<std::string> runc_for(const std::filesystem::path& lab_folder);
// With their cgroups. It is bounded, heeds no signal, and does not throw.
void remove_containers(const std::filesystem::path& lab_folder) noexcept;

}  // namespace weir::lab
