#include "weir/lab/lab.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include "weir/core/ip_address.h"
#include "weir/core/topology/addresses.h"
#include "weir/lab/clock/slowdown.h"

namespace weir::lab {
namespace {

// For an all-reduce's values. To fill more would make the wall clock late.
constexpr Bytes kMostValues = 2048_MiB;
constexpr Bytes kMostValuesOnWallClock = 32_MiB;
// That a program on the wall clock is made to wait, for virtual time to pass.
constexpr Time kLongestRealWait = 100_ms;

// Programs on the hosts, such as MPI's, may spin on every core. It is no error if this is refused:
// lateness is measured either way.
void put_ahead_of_guests(pid_t process) {
  ::setpriority(PRIO_PROCESS, static_cast<id_t>(process), PRIO_MIN);
}

std::string hosts_table(const Topology& topology) {
  std::string table = "127.0.0.1 localhost\n";
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    for (const PortId nic : topology.node(host).ports) {
      const uint32_t index = topology.port(nic).index;
      table += fmt::format("{} {}{}\n", address_text(topology, nic), topology.node(host).name,
                           index == 0 ? "" : fmt::format(".eth{}", index));
    }
  }
  return table;
}

Guests guests_of(const LabOptions& options) {
  if (options.on_wall_clock) return Guests::on_wall_clock;
  return options.containers ? Guests::in_lockstep : Guests::none;
}

TrafficPlan plan_of(const Scenario& scenario, const LabOptions& options) {
  TrafficPlan plan(scenario);
  if (options.containers) plan.add_spare_connections(scenario.topology, kProgramConnections);
  return plan;
}

}  // namespace

std::string address_text(const Topology& topology, PortId nic) {
  return to_string(IpAddress::v4(ip_address(topology, nic)));
}

Lab::Lab(Scenario given, const LabFolder& own_folder, const LabOptions& chosen)
    : folder(own_folder),
      options(chosen),
      scenario(std::move(given)),
      plan(plan_of(scenario, options)),
      reductions(scenario, plan, options.on_wall_clock ? kMostValuesOnWallClock : kMostValues),
      context{scenario, plan.queue_pairs, largest_lab_frame(scenario.transport),
              PacketCodec(scenario, plan.queue_pairs), reductions},
      testbed(folder.path(), context, {options.data_path, guests_of(options), options.joined}),
      control(scenario, testbed, options.restart_after, guests_of(options)),
      engine(testbed),
      run(scenario, plan, engine.backend(), control),
      changes(options.logs_changes ? ChangeLog::kWrittenInResults : ChangeLog::kShownInStatus) {
  engine.drive(run.fabric());
  if (options.capture_folder) engine.capture_into(*options.capture_folder);
  run.listen_to_transfers(reductions);
  control.follow_thresholds(Time(), run.fabric(), true);
  if (options.on_wall_clock) {
    reductions.fill_first_iterations();
    for (const pid_t process : {::getpid(), testbed.ovs().switch_pid()})
      put_ahead_of_guests(process);
    const double slowdown =
        options.slowdown ? *options.slowdown : pick_slowdown(scenario, measure_hop(testbed));

    wall_clock.emplace(testbed, engine.events(), run.fabric(), slowdown);
  }
  if (options.stays_up) run.keep_open();
  if (options.containers) start_hosts();
}

void Lab::start_hosts() {
  std::vector<Containers::Place> places;
  for (NodeId node = 0; node < scenario.topology.host_count(); ++node) {
    const Host& host = testbed.hosts()[node];
    if (!host.is_joined())
      places.push_back({scenario.topology.node(node).name, host.network().path()});
  }
  containers.emplace(folder.path(), *options.containers, places, hosts_table(scenario.topology));
  run.expect_guests(now());
  const Time longest_wait =
      wall_clock ? kLongestRealWait.scaled(1 / wall_clock->slowdown()) : kNever;
  programs.emplace(Programs::Parts{
      plan, testbed, run, engine.events(), *containers, !options.containers->root, longest_wait,
      options.command_output_file, [this] { control.follow_connections(); }});
  if (wall_clock) {
    wall_clock->serve(*programs);
  } else {
    program_lockstep.emplace(testbed, engine.events(), run.fabric(), *programs);
  }
}

const GuestFeed* Lab::guests() {
  if (wall_clock) return &wall_clock->guests();
  return program_lockstep ? &program_lockstep->guests() : nullptr;
}

std::string Lab::failure() const {
  return run.failure().empty() && wall_clock ? wall_clock->failure() : run.failure();
}

}  // namespace weir::lab
