#include "weir/lab/session/run_lab.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <iterator>

#include "weir/core/error.h"
#include "weir/lab/session/calls.h"
#include "weir/lab/session/status.h"
#include "weir/lab/state/console.h"
#include "weir/os/files.h"
#include "weir/sim/uncongested.h"

namespace weir::lab {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::minutes kScheduledCommandTimeout{10};
constexpr std::chrono::milliseconds kTendingPeriod{20};

// Each host takes about 20 descriptors, and the usual soft limit is 1024.
void allow_many_descriptors() {
  rlimit limit{};
  os::check(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  os::check(::setrlimit(RLIMIT_NOFILE, &limit), "raise the limit on open files");
}

class InterventionEvent final : public Event {
 public:
  InterventionEvent(const ScheduledCommand& what, Lab& lab, Console& console)
      : what_(what), lab_(lab), console_(console) {}

  void fire(Time now) override {
    // In the switches' namespace, so that a command meant for the lab cannot hit the machine.
    os::Command shell{.arguments = {"/bin/sh", "-c", what_.command},
                      .environment = lab_.testbed.ovs().environment(),
                      .network_namespace = lab_.testbed.switch_namespace().fd()};
    shell.environment["WEIR_LAB"] = lab_.folder.name();
    shell.environment["WEIR_NETNS"] = lab_.folder.path() / "netns";
    const std::optional<pid_t> controller = lab_.control.controller_pid();
    shell.environment["WEIR_CONTROLLER_PID"] = controller ? std::to_string(*controller) : "";
    lab_.testbed.trunk().change_flows([&] {
      const std::string named = fmt::format("the command at {}", approximately(now));
      const os::Process process(shell);
      // It may be one of ours, which calls this lab.
      os::Deadline(kScheduledCommandTimeout)
          .wait_until(
              [&] {
                console_.serve();
                return process.exit_status().has_value();
              },
              named);
      os::throw_if_interrupted();
      if (process.exit_status() != 0)
        throw RunError(fmt::format("{} ended with status {}", named, *process.exit_status()));
    });
    lab_.control.follow_thresholds(now, lab_.run.fabric(), true);
  }

 private:
  const ScheduledCommand& what_;
  Lab& lab_;
  Console& console_;
};

// Virtual time waits for every event, so results do not depend on the machine's speed or load.
void run_in_lockstep(NativeEngine& events, const std::function<void()>& tend) {
  constexpr int kInstantsAtOnce = 64;
  while (!events.is_stopped()) {
    for (int i = 0; i < kInstantsAtOnce && !events.is_stopped(); ++i)
      events.run_until(events.next_time());
    if (!events.is_stopped()) tend();
  }
}

void run_to_the_end(Lab& lab, Console& console) {
  Clock::time_point due = Clock::now();
  const auto tend = [&] {
    os::throw_if_interrupted();
    if (Clock::now() < due) return;
    console.serve();
    lab.testbed.ovs().check_running();
    if (lab.containers) lab.containers->check_running();
    if (lab.programs) lab.programs->tend(lab.guests()->frames());
    due = Clock::now() + kTendingPeriod;
  };
  try {
    if (lab.wall_clock) {
      lab.wall_clock->run(tend);
    } else if (lab.program_lockstep) {
      lab.program_lockstep->run(tend);
    } else {
      run_in_lockstep(lab.engine.events(), tend);
    }
    lab.engine.finish_captures();
  } catch (const RunError& error) {
    lab.run.fail(lab.now(), error.what());
  } catch (const os::Interrupted&) {
    // To a lab that stays up, that is as good as `weir lab down`.
    if (!lab.options.stays_up) throw;
    os::clear_interrupt();
    lab.run.end(lab.now());
  }
}

void add_warnings_of_hosts(Lab& lab, std::vector<std::string>& warnings) {
  const Topology& topology = lab.scenario.topology;
  for (PortId nic = 0; nic < topology.port_count(); ++nic) {
    if (!topology.is_nic(nic)) continue;
    const auto& drops = lab.run.fabric().port(nic).counters().drops_by_reason;
    if (const uint64_t count = drops[static_cast<size_t>(DropReason::queue_full)]; count > 0) {
      warnings.push_back(fmt::format(
          "{} dropped {} of its programs' packets, which came faster than its NIC could send",
          topology.owner_name(nic), count));
    }
    if (const uint64_t count = lab.testbed.nic(nic).frames_refused(); count > 0) {
      warnings.push_back(fmt::format(
          "{} did not take {} frames, since its interface was down or its MTU too small",
          topology.owner_name(nic), count));
    }
  }
}

Json describe_commands(Lab& lab) {
  Json commands = Json::array();
  for (const auto& [workload, host, script, status] : lab.programs->commands().outcomes()) {
    commands.push_back({{"workload", lab.scenario.workloads[workload].name},
                        {"host", lab.scenario.topology.node(host).name},
                        {"command", script},
                        {"status", status ? Json(*status) : Json()}});
  }
  return commands;
}

void add_recordings(const Lab& lab, LabOutcome& outcome) {
  std::map<size_t, Recording> recordings;
  for (size_t i = 0; i < lab.scenario.workloads.size(); ++i) {
    const WorkloadSpec& spec = lab.scenario.workloads[i];
    if (spec.pattern->commands() == nullptr) continue;
    std::optional<Recording> recording = lab.programs->recorder().recording_of(i, lab.now());
    if (!recording) {
      static_assert(Recording::kMostRequests == 1'000'000, "the warning says a million");
      outcome.result.warnings.push_back(fmt::format(
          "there is no recording, since workload '{}' posted over a million work requests",
          spec.name));
      return;
    }
    std::ranges::move(lab.programs->recorder().warnings_of(i),
                      std::back_inserter(outcome.result.warnings));
    recordings[i] = std::move(*recording);
  }
  outcome.recordings = std::move(recordings);
}

LabOutcome conclude(Lab& lab, double running_seconds) {
  if (const std::string failure = lab.failure(); !failure.empty()) lab.run.fail(lab.now(), failure);
  Json setup = describe_setup(lab);
  setup["running_seconds"] = running_seconds;
  const std::vector<std::string> changes = lab.changes.latest(ChangeLog::kWrittenInResults);
  if (!changes.empty()) setup["changes"] = changes;
  if (!lab.changed_scenario.empty()) setup["scenario_at_end"] = lab.changed_scenario;
  if (lab.scenario.has_commands()) setup["commands"] = describe_commands(lab);
  LabOutcome outcome{lab.run.result(), {}, lab.testbed.counters(), dump(setup), running_seconds};
  sim::add_uncongested_iterations(lab.scenario, outcome.result);
  std::vector<std::string>& warnings = outcome.result.warnings;
  for (const auto* more : {&lab.control.warnings(), &changes})
    warnings.insert(warnings.end(), more->begin(), more->end());
  for (const ScheduledCommand& what : lab.options.interventions) {
    if (what.at > lab.now())
      warnings.push_back(
          fmt::format("the run ended before the command at {}", approximately(what.at)));
  }
  for (const std::string& name : lab.reductions.unchecked()) {
    warnings.push_back(
        fmt::format("the values of workload '{}' were not checked, since it uses NVLS, or its "
                    "size is too large or does not divide evenly",
                    name));
  }
  add_warnings_of_hosts(lab, warnings);
  outcome.counters["reduced_values_checked"] = lab.reductions.values_checked();
  if (lab.guests() != nullptr) outcome.counters["guest_frames"] = lab.guests()->frames();
  if (lab.scenario.has_commands() && outcome.result.valid()) add_recordings(lab, outcome);
  return outcome;
}

}  // namespace

LabOutcome run_lab(const Scenario& scenario, const std::string& resolved, const LabFolder& folder,
                   const LabOptions& options) {
  allow_many_descriptors();
  os::write_file(folder.path() / kScenarioInForce, resolved);
  os::write_file(folder.path() / kPolicyLock, "");
  const auto lab = std::make_unique<Lab>(scenario, folder, options);
  const std::string ovs_version = lab->testbed.ovs().version();
  Console console(folder.path(), calls_of(*lab));
  std::deque<InterventionEvent> interventions;
  for (const ScheduledCommand& what : options.interventions) {
    lab->engine.events().coordinator().schedule(what.at,
                                                interventions.emplace_back(what, *lab, console));
  }
  if (!options.logs_changes) lab->run.only_count_changes();
  lab->run.start(options.on_progress);
  lab->run.start_jobs();
  if (options.on_ready) options.on_ready();

  const Clock::time_point start = Clock::now();
  run_to_the_end(*lab, console);
  const std::chrono::duration<double> running = Clock::now() - start;
  LabOutcome outcome = conclude(*lab, running.count());
  outcome.versions = {{"ovs", ovs_version}, {"libbpf", agent::libbpf_version()}};
  return outcome;
}

}  // namespace weir::lab
