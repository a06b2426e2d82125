#pragma once

#include <chrono>
#include <list>

#include "weir/core/run/run.h"
#include "weir/lab/hosts/containers.h"
#include "weir/lab/programs/command_shell.h"
#include "weir/lab/programs/recorder.h"
#include "weir/verbs/device/server.h"

namespace weir::lab {

inline constexpr const char* kComputing = "computing";

struct EndedCommand {
  size_t workload;
  NodeId host;
  std::string script;
  std::optional<int> status;  // none if the lab ended it
};

// Starts the commands of workloads, keeps their output, and sees to it that they end.
class CommandWorkloads final : public CommandRunner {
 public:
  struct Parts {
    const Scenario& scenario;
    Run& run;
    Recorder& recorder;
    const Containers& containers;
    bool has_machines_root;
    std::function<std::filesystem::path(size_t workload, NodeId host)> output_file;
    std::function<void(NodeId host)> stirred;
    // What the programs of that host are doing, such as kComputing.
    std::function<std::string(NodeId host)> describe;
  };

  explicit CommandWorkloads(Parts parts) : parts_(std::move(parts)), user_(invoking_user()) {}

  void start(Time now, size_t workload) override;
  std::vector<FlowResult> flows_of(size_t workload) const override {
    return parts_.recorder.flows_of(workload);
  }
  // Throws verbs::Refusal.
  void launch(verbs::LaunchRequest request);

  // Notes the commands that have ended, and the workloads with them.
  void reap(Time now);
  // Ends those that hang. `progress` is any count that grows while data moves.
  void watch(Time now, uint64_t progress, uint64_t retransmissions);

  // The processes outside that host's own, through which its commands were started.
  std::vector<pid_t> starters_of(NodeId host) const;
  std::vector<EndedCommand> outcomes() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Started {
    Started(EndedCommand its_own, const os::Command& command)
        : own(std::move(its_own)), process(command) {}

    EndedCommand own;
    os::Process process;
    std::function<void(int status)> report_end;  // if another program launched it
  };
  struct Running {
    Clock::time_point last_progress = Clock::now();
    std::string failure{};
    Clock::time_point grace_began{};
  };

  const Commands& commands_of(size_t workload) const;
  User user_of(size_t workload) const { return commands_of(workload).as_root ? User() : user_; }
  Started& spawn(size_t workload, NodeId host, const std::string& script,
                 std::array<int, 3> streams);
  std::string describe_failure(const EndedCommand& command) const;
  std::string describe_hang(size_t workload) const;
  std::optional<std::string> find_flood(size_t workload) const;
  void finish(Time now, size_t workload);

  Parts parts_;
  User user_;
  std::map<size_t, Running> running_;
  std::list<Started> started_;
  std::vector<EndedCommand> ended_;
  uint64_t last_progress_ = 0;
  uint64_t last_retransmissions_ = 0;
};

}  // namespace weir::lab
