#include <fmt/format.h>

#include <algorithm>

#include "weir/benchmarks/commands.h"
#include "weir/benchmarks/ovs_alone.h"
#include "weir/cli/run/backends.h"
#include "weir/lab/session/run_lab.h"
#include "weir/lab/testbed/machine.h"
#include "weir/lab/testbed/requirements.h"

namespace weir::bench {
namespace {

using PortType = lab::OvsDevice::Type;

constexpr int kHostsPerLeaf = 8;
constexpr int kSwitchesOnPath = 3;
constexpr std::chrono::seconds kFloodTime{2};
constexpr Bytes kMemoryOfXdpPort = 80_MB;

// Each host sends to the one in its place on the next leaf, so every frame makes three hops. ACKs
// are few, and are not counted, since OVS alone gets only full frames.
formats::LoadedScenario permutation(int leaves, int mtu, int packets) {
  const int hosts = leaves * kHostsPerLeaf;
  std::vector<std::string> flows;
  flows.reserve(static_cast<size_t>(hosts));
  for (int host = 0; host < hosts; ++host) {
    flows.push_back(fmt::format("{{src: h{}, dst: h{}, size: {}B}}", host,
                                (host + kHostsPerLeaf) % hosts, int64_t{mtu} * (packets / hosts)));
  }
  return formats::parse_scenario(
      fmt::format("topology: {{kind: leaf-spine, leaves: {}, spines: 2, "
                  "hosts_per_leaf: {}, uplink_rate: 800Gbps, mtu: {}}}\n"
                  "transport: {{ack_every: 256}}\nworkloads: [{{kind: flows, flows: [{}]}}]",
                  leaves, kHostsPerLeaf, mtu, fmt::join(flows, ", ")),
      "the benchmark");
}

struct TimedPath {
  std::string title;
  bool is_lockstep;
  std::function<OvsSpeed()> measure;
  std::vector<OvsSpeed> speeds{};
  std::string obstacle{};

  OvsSpeed median() const {
    std::vector sorted = speeds;
    std::ranges::sort(sorted, {}, &OvsSpeed::frames_per_second);
    return sorted.empty() ? OvsSpeed{} : sorted[sorted.size() / 2];
  }
};

void add_lockstep(const formats::LoadedScenario& loaded, std::vector<TimedPath>& paths) {
  for (const lab::OvsPorts ovs : {lab::OvsPorts::tap, lab::OvsPorts::af_xdp}) {
    for (const lab::EngineIo engine : {lab::EngineIo::socket, lab::EngineIo::af_xdp}) {
      const lab::DataPath path{engine, ovs};
      if (lab::scenario_obstacle(loaded.scenario, path)) continue;
      paths.push_back(
          {fmt::format("lockstep: engine on {}, OVS on {}", path.engine_name(), path.ovs_name()),
           true, [&loaded, path] {
             const lab::LabOutcome outcome =
                 lab::run_lab(loaded.scenario, loaded.resolved, {cli::name_for_a_run(), false},
                              {.data_path = path});
             if (!outcome.result.valid()) throw RunError(outcome.result.failure);
             return OvsSpeed{static_cast<double>(outcome.result.data_packet_hops) *
                                 kSwitchesOnPath / (kSwitchesOnPath + 1) / outcome.running_seconds,
                             0};
           }});
    }
  }
}

void add_ovs_alone(const Scenario& scenario, std::vector<TimedPath>& paths) {
  const auto ports = static_cast<uint32_t>(scenario.topology.switch_ports().size());
  const auto payload = static_cast<size_t>(scenario.transport.mtu.count());
  for (const auto& [type, name] :
       {std::pair(PortType::system, "system"), std::pair(PortType::tap, "tap"),
        std::pair(PortType::af_xdp, "afxdp-nonpmd"),
        std::pair(PortType::af_xdp_polling, "afxdp")}) {
    if (type >= PortType::af_xdp &&
        lab::scenario_obstacle(scenario, {.ovs = lab::OvsPorts::af_xdp}))
      continue;
    paths.push_back(
        {fmt::format("OVS alone: {} ports", name), false, [type = type, ports, payload] {
           const Bytes memory = Bytes(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
           if (type >= PortType::af_xdp && kMemoryOfXdpPort * ports > memory / 2)
             throw MissingFeature("they would take over half of the memory");
           const lab::LabFolder folder(cli::name_for_a_run(), false);
           return measure_ovs_alone(folder.path(), type, ports, payload, kFloodTime);
         }});
  }
  paths.push_back({"OVS alone: patch ports on the lab's trunk", false, [&scenario] {
                     const lab::LabFolder folder(cli::name_for_a_run(), false);
                     return measure_trunk_alone(folder.path(), scenario,
                                                lab::fastest_engine_io(scenario), kFloodTime);
                   }});
}

void print_table(const std::vector<TimedPath>& paths) {
  double fastest_alone = 0;
  for (const TimedPath& timed : paths) {
    if (!timed.is_lockstep)
      fastest_alone = std::max(fastest_alone, timed.median().frames_per_second);
  }
  fmt::print("{:<44}{:>10}{:>16}{:>12}\n", "", "hops/s", "of OVS's best", "OVS's CPU");
  for (const TimedPath& timed : paths) {
    const auto [speed, busy_share] = timed.median();
    if (!timed.obstacle.empty()) {
      fmt::print("{:<44}not run: {}\n", timed.title, timed.obstacle);
    } else {
      fmt::print("{:<44}{:>10.0f}{:>15.0f}%{}\n", timed.title, speed, 100 * speed / fastest_alone,
                 timed.is_lockstep ? "" : fmt::format("{:>11.0f}%", 100 * busy_share));
    }
  }
}

}  // namespace

ExitStatus lab_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  auto add = options.add_options();
  add("hosts", po::value<int>()->default_value(32)->value_name("N"),
      "rounded up to a multiple of 8");
  add("mtu", po::value<int>()->default_value(4096)->value_name("N"), "the payload of a frame");
  add("packets", po::value<int>()->default_value(100'000)->value_name("N"),
      "that the hosts send in all");
  add("repeats", po::value<int>()->default_value(3)->value_name("N"),
      "take the median of this many");
  const std::optional<Parsed> parsed = cli::parse(self, arguments, options, 0);
  if (!parsed) return ExitStatus::done;
  const formats::LoadedScenario loaded =
      permutation((parsed->number("hosts", 9, 256) + kHostsPerLeaf - 1) / kHostsPerLeaf,
                  parsed->number("mtu", 256, 9000), parsed->number("packets", 1000, 10'000'000));
  const int repeats = parsed->number("repeats", 1, 100);
  cli::require_lab_machine();
  fmt::print("{} hosts, {} switch ports, and payloads of {} bytes\n\n",
             loaded.scenario.topology.host_count(), loaded.scenario.topology.switch_ports().size(),
             loaded.scenario.transport.mtu.count());
  std::fflush(stdout);

  std::vector<TimedPath> paths;
  add_lockstep(loaded, paths);
  add_ovs_alone(loaded.scenario, paths);
  // In turns, so that a change in the machine's load falls on all alike.
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (TimedPath& timed : paths) {
      try {
        if (timed.obstacle.empty()) timed.speeds.push_back(timed.measure());
      } catch (const Error& error) {
        // Only AF_XDP may be missing from a machine that runs labs.
        if (timed.title.find("xdp") == std::string::npos) throw;
        timed.obstacle = error.what();
      }
    }
  }
  print_table(paths);
  return ExitStatus::done;
}

}  // namespace weir::bench
