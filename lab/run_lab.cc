#include "weir/lab/run_lab.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include "weir/core/error.h"
#include "weir/lab/control_link.h"
#include "weir/lab/engine.h"
#include "weir/lab/testbed.h"

namespace weir::lab {
namespace {

constexpr std::chrono::minutes kInterventionPatience{10};

// Each host takes about 20 descriptors, and the usual soft limit is 1024.
void allow_many_descriptors() {
  rlimit limit{};
  os::check(::getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  os::check(::setrlimit(RLIMIT_NOFILE, &limit), "raise the limit on open files");
}

class InterventionEvent final : public Event {
 public:
  InterventionEvent(const Intervention& what, Testbed& testbed, ControlLink& control,
                    Fabric& fabric)
      : what_(what), testbed_(testbed), control_(control), fabric_(fabric) {}

  void fire(Time now) override {
    // In the switches' namespace, so that a command meant for the lab cannot hit the machine.
    os::Command shell{.arguments = {"/bin/sh", "-c", what_.command},
                      .environment = testbed_.ovs().environment(),
                      .network_namespace = testbed_.switch_namespace().fd()};
    shell.environment["WEIR_NETNS"] = testbed_.folder() / "netns";
    const std::optional<pid_t> controller = control_.controller_pid();
    shell.environment["WEIR_CONTROLLER_PID"] = controller ? std::to_string(*controller) : "";
    testbed_.trunk().change_flows([&] {
      const std::string named = fmt::format("the command at {}", approximately(now));
      const int status = os::Process(shell).wait(os::Deadline(kInterventionPatience), named);
      if (status != 0) throw RunError(fmt::format("{} ended with status {}", named, status));
    });
    control_.follow_thresholds(now, fabric_, true);
  }

 private:
  const Intervention& what_;
  Testbed& testbed_;
  ControlLink& control_;
  Fabric& fabric_;
};

std::map<std::string, uint64_t> count_real_work(Testbed& testbed) {
  std::map<std::string, uint64_t> counters{{"ovs_frames", testbed.trunk().frames_forwarded()}};
  for (const std::unique_ptr<HostNic>& nic : testbed.nics()) {
    if (!nic) continue;
    const weir_counters host = nic->counters();
    counters["ebpf_classified"] += host.classified;
    counters["ebpf_marks_received"] += host.marks_received;
    counters["ebpf_cnps_sent"] += host.cnps_sent;
    counters["ebpf_cnps_received"] += host.cnps_received;
  }
  return counters;
}

}  // namespace

LabOutcome run_lab(const Scenario& scenario, const LabOptions& options) {
  allow_many_descriptors();
  const TrafficPlan plan(scenario);
  Testbed testbed(scenario, plan);
  LabOutcome outcome;
  outcome.versions = {{"ovs", testbed.ovs().version()}, {"libbpf", agent::libbpf_version()}};
  ControlLink control(scenario, options.scenario_file, testbed, options.restart_after);
  Engine engine(testbed.context(), testbed.trunk(), testbed.nics());
  if (options.capture_folder) engine.capture_into(*options.capture_folder);

  Run run(scenario, plan, engine, control);
  control.follow_thresholds(Time(), run.fabric(), true);
  std::deque<InterventionEvent> interventions;
  for (const Intervention& what : options.interventions) {
    engine.scheduler().schedule(what.at,
                                interventions.emplace_back(what, testbed, control, run.fabric()));
  }
  run.start(options.on_progress);
  for (Job& job : run.jobs()) {
    if (!job.spec().after) job.start_at(job.spec().start);
  }
  try {
    engine.run(run.fabric());
  } catch (const RunError& error) {
    run.fail(engine.now(), error.what());
  }

  outcome.result = run.result();
  std::vector<std::string>& warnings = outcome.result.warnings;
  warnings.insert(warnings.end(), control.warnings().begin(), control.warnings().end());
  for (const Intervention& what : options.interventions) {
    if (what.at > engine.now()) {
      warnings.push_back(
          fmt::format("the run ended before the command at {}", approximately(what.at)));
    }
  }
  outcome.counters = count_real_work(testbed);
  return outcome;
}

}  // namespace weir::lab
