#include "support/any_scenario.h"

#include <fmt/format.h>
#include <rapidcheck.h>

#include "weir/core/config/calibration.h"
#include "weir/core/config/nic_profile.h"

namespace weir::test {
namespace {

// Four hosts, each with a link to each switch named.
std::string on_planes(const std::vector<std::string>& switches, const std::string& more) {
  std::string links;
  for (int host = 0; host < 4; ++host) {
    for (const std::string& plane : switches) links += fmt::format("[h{}, {}],", host, plane);
  }
  return fmt::format("{{kind: custom, hosts: 4, switches: [a, b], links: [{}]{}}}", links, more);
}

std::string any_fabric(bool is_scheduled, bool is_for_lab) {
  const std::string unlike_links =
      "{kind: custom, hosts: 4, switches: [a, b], links: [[a, b], [h0, a], [h3, b], "
      "{link: [h1, b], rate: 400Gbps}, {link: [h2, a], rate: 40Gbps}]}";
  const std::string dragonfly =
      "{kind: dragonfly-plus, groups: 4, leaves_per_group: 1, spines_per_group: 2, "
      "hosts_per_leaf: 2, links_between_groups: 1}";
  std::vector<std::string> fabrics{
      "{kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 2}",
      "{kind: fat-tree, k: 4, hosts_per_leaf: 1}",
      "{kind: leaf-spine, leaves: 4, spines: 1, hosts_per_leaf: 2, nics_per_host: 2}",
      "{kind: rail-optimised, hosts: 4, rails: 2, hosts_per_leaf: 2}",
      "{kind: rail-optimised, hosts: 3, rails: 4, spines: 1}",
      "{kind: chassis, cards: 2, hosts_per_card: 2}"};
  if (is_scheduled) return any_of(fabrics);
  fabrics.insert(
      fabrics.end(),
      {on_planes({"a", "b"}, ""), on_planes({"a", "b"}, ", fast_domain: {}"),
       on_planes({"a", "b", "a", "b"}, ", fast_domain: {}, gpus_per_host: 2"), unlike_links,
       is_for_lab ? "{kind: torus, size: [3, 2]}" : "{kind: torus, size: [5, 2]}", dragonfly});
  return any_of(fabrics);
}

// The default, the bare algorithms or any preset, about as often as each other.
std::string any_calibration() {
  std::vector<std::string> presets;
  for (const CalibrationPreset& preset : calibration_presets()) presets.emplace_back(preset.name);
  return "calibration=" + any_of({presets.front(), "ideal", any_of(presets)});
}

// Left out, it is the calibration's.
std::string any_nic() {
  std::vector<std::string> models;
  for (const NicModel& model : nic_models()) models.emplace_back(model.name);
  return "nic=" + any_of({"null", any_of(models)});
}

// Each of these gives keys that `fabric` accepts, if any, with a comma before each.
std::string any_protocol(const Scenario& fabric) {
  if (!fabric.calibration) return "";
  return ", protocol: " + any_of({"auto", "ll", "ll128", "simple", "[ll, simple]"});
}

std::string any_nccl_algorithm(const Scenario& fabric, bool has_all_ranks) {
  const bool may_use_nvls = has_all_ranks && fabric.calibration && fabric.calibration->has_nvls &&
                            fabric.topology.ranks().most() > 2;
  if (may_use_nvls && *rc::gen::element(false, true)) return ", algorithm: nvls";
  return ", algorithm: " + any_of({"auto", "ring", "tree", "[tree, ring]"}) + any_protocol(fabric);
}

std::string any_pxn(const Topology& topology) {
  if (!topology.has_fast_domain() || topology.layout().has_planes) return "";
  return any_of({"", ", pxn: off"});
}

std::string any_ib_timeout(const Scenario& fabric, const std::vector<std::string>& exponents) {
  if (!fabric.transport.is_reliable_connection()) return "";
  return any_of({"", ", ib_timeout: " + any_of(exponents)});
}

std::string any_traffic(const Scenario& fabric, bool may_reduce_in_network) {
  const Topology& topology = fabric.topology;
  const std::string size = ", start: " + any_of({"0", "300us"}) +
                           ", size: " + any_of({"1B", "3KB", "33KB", "777KB"}) + "}";
  const std::string first = topology.rank_name(0);
  const std::string last = topology.rank_name(topology.rank_count() - 1);
  std::string fanning_out;
  for (RankId rank = 1; rank < topology.rank_count(); ++rank)
    fanning_out += fmt::format("{{src: {}, dst: {}{},", first, topology.rank_name(rank), size);
  const std::string who = any_of({"", "", fmt::format(", hosts: [{}, {}]", first, last)});
  const std::string protocol = any_protocol(fabric);
  std::string paths = any_pxn(topology);
  paths += any_ib_timeout(fabric, {"10", "12"});
  const std::string method = any_nccl_algorithm(fabric, who.empty()) + paths;
  return any_of(
      {"{kind: all-reduce, iterations: 2" +
           any_of({method, method, may_reduce_in_network ? ", algorithm: in-network" : method}) +
           who + size,
       "{kind: " +
           any_of({"all-to-all", "all-to-all, channels: 2", "broadcast" + protocol, "scatter",
                   "reduce" + protocol}) +
           paths + who + size,
       "{kind: incast, receiver: h1" + size, "{kind: flows, flows: [" + fanning_out + "]}",
       "{kind: poisson, sizes: rpc, load: 50%, duration: 5us}",
       fmt::format("{{kind: inference, clients: [{}], servers: [h1, h2], duration: 10us, "
                   "requests_per_second: 1e6, request: 1KB, reply: 200KB}}",
                   first)});
}

// `kind` is a transport, or "scheduled". That runs under any of `scheduled_transports`.
Overrides any_crossing_of(const std::string& kind,
                          const std::vector<std::string>& scheduled_transports,
                          bool is_for_lab = false) {
  const bool is_scheduled = kind == "scheduled";
  const std::string fabric = any_fabric(is_scheduled, is_for_lab);
  const std::string calibration = any_calibration();
  const std::string transport =
      "transport.kind=" + (is_scheduled ? any_of(scheduled_transports) : kind);
  const Scenario idle = scenario_of(kOneFlow, {"topology=" + fabric, calibration, transport});
  const bool may_reduce = !is_scheduled && !is_for_lab;
  const std::string first = any_traffic(idle, may_reduce);
  Overrides setup{"topology=" + fabric,
                  "workloads=[" + first + ", " + any_traffic(idle, may_reduce) + "]",
                  calibration,
                  "seed=" + std::to_string(*rc::gen::inRange(0, 1000)),
                  "topology.rate=" + any_of({"25Gbps", "100Gbps", "800Gbps"}),
                  "topology.delay=" + any_of({"0", "100ns", "1us"}),
                  "topology.mtu=" + any_of({is_for_lab ? "9000" : "1024", "4096"}),
                  transport,
                  "transport.ack_every=" + any_of({"auto", "1", "3"})};
  const bool has_a_choice =
      !fabric.starts_with("{kind: torus") && !fabric.starts_with("{kind: custom");
  if (is_scheduled) {
    setup.emplace_back("switching=scheduled");
  } else if (has_a_choice && !is_for_lab) {
    setup.push_back("load_balancing=" +
                    any_of({"auto", "ecmp", "spray", "adaptive", "{gap: 2us}"}));
  }
  if (kind == "roce") setup.push_back(any_nic());
  if (kind == "tcp") setup.push_back("transport.cc=" + any_of({"cubic", "dctcp"}));
  if (kind == "uec") setup.push_back("transport.trimming=" + any_of({"on", "off"}));
  return setup;
}

// Its steps wait for other hosts in ways that no message tells. It needs three hosts.
std::string any_waiting_workload(const Scenario& fabric) {
  const std::string size = any_of({"1B", "9KB", "200KB"});
  const std::string pause = any_of({"1ns", "700ns", "15us"});
  const std::string iterations = any_of({"1", "3"});
  // Short, so that it fires before the stop.
  const std::string timeout = any_ib_timeout(fabric, {"5", "8"});
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): each pattern takes several lines.
  const std::string pattern = any_of(
      {"kind: program, iterations: {2}, ranks: {{"
       "h0: [{{compute: {1}}}, {{send: h2, size: {0}}}, {{receive: h1}}], "
       "h1: [{{receive: h2}}, {{compute: {1}}}, {{send: h0, size: {0}}}], "
       "h2: [{{receive: h0}}, {{send: h1, size: {0}}}, {{compute: {1}}}]}}",
       "kind: program, ranks: {{h0: [{{compute: {1}}}, {{send: h1, size: {0}}}, {{receive: h1}}], "
       "h1: [{{send: h0, size: {0}}}, {{receive: h0}}]}}",  // both send at once
       "kind: flows, iterations: {2}, flows: [{{name: a, src: h0, dst: h1, size: {0}}}, "
       "{{name: b, src: h2, dst: h0, size: 5KB, after: [a]}}, "
       "{{src: h1, dst: h2, size: {0}, after: [a, b], start: {1}}}]",
       "kind: training, iterations: {2}{3}, jitter: 30%, stragglers: {{h1: 2}}, steps: ["
       "{{compute: {1}}}, {{collective: broadcast, size: {0}}}, "
       "{{collective: all-reduce, size: 20KB, overlap: true}}, {{compute: {1}}}, "
       "{{collective: reduce, size: {0}}}]",
       "kind: all-gather, iterations: {2}{3}, size: [1KB, 8KB, 64KB]",
       "kind: all-reduce, window: 64KiB, size: 300KB{3}",
       "kind: inference, servers: [h1, h2], requests_per_second: 1e6, duration: 20us, "
       "request: rpc, reply: {0}, service: {1}"});
  // NOLINTEND(bugprone-suspicious-missing-comma)
  return fmt::format(fmt::runtime(pattern), size, pause, iterations, timeout);
}

void add_events(Overrides& setup) {
  const Scenario healthy = scenario_of(kOneFlow, setup);
  const std::string last = any_waiting_workload(healthy);
  std::string& workloads = setup[1];
  workloads.insert(workloads.find('{') + 1, "name: first, ");
  workloads.insert(workloads.size() - 1,
                   ", {name: last, " +
                       any_of({"", "after: first, ", "after: first, start: 2us, "}) + last + "}");
  std::vector<std::string> faults;
  for (int count = *rc::gen::element(0, 1, 2); count > 0; --count) {
    std::string fault = any_fault(healthy.topology);
    if (healthy.transport.is_reliable_connection() || fault.find("storm") == std::string::npos)
      faults.push_back(std::move(fault));
  }
  if (healthy.policy.controller.kind == ControllerKind::adaptive)
    faults.push_back("{kind: bad-telemetry, missing: " + any_of({"0.3", "0.1, lag: 30us"}) + "}");
  if (!faults.empty()) setup.push_back(fmt::format("faults=[{}]", fmt::join(faults, ", ")));
  // Short, so that a queue pair that is cut off soon fails.
  setup.insert(setup.end(), {"transport.timeout=" + any_of({"100us", "1ms"}), "transport.retries=3",
                             "stop=" + any_of({"7us", "60us", "10ms", "10ms", "10ms", "10ms"})});
}

}  // namespace

std::string any_of(const std::vector<std::string>& values) { return *rc::gen::elementOf(values); }

Overrides any_lossless_setup() {
  const std::vector<std::string> rates{"10Gbps", "25Gbps", "100Gbps", "400Gbps", "1600Gbps"};
  const std::string uplinks = ", uplink_rate: " + any_of(rates) + "}";
  const std::string rails = any_of({"2", "4"});
  const std::string topology =
      "topology=" +
      any_of(
          {"{kind: star, hosts: 4}", "{kind: chassis, cards: 2, hosts_per_card: 2}",
           "{kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 2" + uplinks,
           "{kind: leaf-spine, leaves: 4, spines: 1, hosts_per_leaf: 2, nics_per_host: 2" + uplinks,
           "{kind: fat-tree, k: 4, hosts_per_leaf: 1" + uplinks,
           "{kind: rail-optimised, hosts: 4, hosts_per_leaf: 2, rails: " + rails + uplinks});
  const std::string calibration = any_calibration();
  const Scenario idle = scenario_of(kOneFlow, {topology, calibration});
  const auto any_workload = [&] {
    const std::string method = any_nccl_algorithm(idle, true);
    const std::string pxn = any_pxn(idle.topology);
    const std::string size = ", size: " + any_of({"1B", "33KB", "777KB"}) + "}";
    const std::string inference =
        "{kind: inference, servers: h2, requests_per_second: 1e6, duration: 20us, request: rpc, "
        "reply: 9KB}";
    return any_of(
        {"{kind: all-reduce, iterations: 2" +
             any_of(
                 {method, method, ", algorithm: halving-doubling", ", algorithm: hierarchical"}) +
             pxn + size,
         "{kind: " + any_of({"all-gather", "all-to-all", "broadcast", "send-receive"}) +
             ", channels: 2, queue_pairs: 2, placement: random" + pxn + size,
         "{kind: incast, receiver: h1" + pxn + size,
         "{kind: poisson, sizes: rpc, load: 50%, duration: 20us}",
         "{kind: training, jitter: 50%, steps: [{compute: 5us}, {collective: reduce-scatter" +
             size + "]}",
         inference});
  };
  return {topology,
          "workloads=[" + any_workload() + ", " + any_workload() + "]",
          calibration,
          "seed=" + std::to_string(*rc::gen::inRange(0, 1000)),
          any_nic(),
          "topology.buffer=6MB",
          "topology.rate=" + any_of(rates),
          "topology.delay=" + any_of({"0", "100ns", "1us"}),
          "topology.switch_latency=" + any_of({"0", "400ns"}),
          "topology.mtu=" + any_of({"1024", "4096", "9000"}),
          "transport.ack_every=" + any_of({"1", "8", "20"}),
          "policy.flow_control=" + any_of({"pfc", "802.3x"}),
          "policy.classes.training.cc=" + any_of({"none", "dcqcn"}),
          "policy.classes.training.pfc=" +
              any_of({"{alpha: 0.00390625}", "{}", "{alpha: 8}", "{threshold: 20KB}"}),
          "policy.controller.kind=" + any_of({"static", "adaptive", "stepper", "free-buffer"}),
          "policy.controller.interval=" + any_of({"5us", "100us"}),
          "policy.controller.placement=" + any_of({"on", "off"}),
          "policy.controller.pacing=" + any_of({"on", "off"})};
}

Overrides any_crossing() {
  return any_crossing_of(any_of({"roce", "infiniband", "uec", "tcp", "scheduled"}),
                         {"roce", "tcp"});
}

std::string any_fault(const Topology& topology, bool ends) {
  const PortId port = *rc::gen::resize(100, rc::gen::inRange<PortId>(0, topology.port_count()));
  const std::string link =
      "link: [" + topology.owner_name(port) + ", " + topology.owner_name(far_port(port)) + "]";
  const NodeId any_switch =
      *rc::gen::resize(100, rc::gen::inRange(topology.host_count(), topology.node_count()));
  return "{kind: " +
         any_of({"link-down, " + link,
                 "switch-down, reroute_after: 9us, switch: " + topology.node(any_switch).name,
                 "loss, probability: 0.05, " + link, "crc-errors, bit_error_rate: 1e-6, " + link,
                 "slow-receiver, host: h1, drain: 10%", "pause-storm, host: h1"}) +
         ", at: " + any_of({"0", "3us", "20us"}) +
         ", duration: " + any_of({ends ? "100us" : "null", "10us", "2ms"}) + "}";
}

Overrides any_eventful_roce() {
  Overrides setup = any_lossless_setup();
  setup.push_back("policy.watchdog=" +
                  any_of({"off", "{detect: 20us}", "{detect: 20us, action: forward}"}));
  if (const std::string control = any_of({"", "", "timely", "swift", "hpcc"}); !control.empty()) {
    // These act on ACKs, and leave the controller no marks to tune.
    std::erase_if(setup, [](const std::string& each) {
      return each.starts_with("transport.ack_every") || each.starts_with("policy.controller.kind");
    });
    setup.push_back("policy.classes.training.cc=" + control);
  }
  add_events(setup);
  return setup;
}

Overrides any_eventful_crossing() {
  Overrides setup = any_crossing_of(any_of({"roce", "infiniband", "uec", "scheduled"}), {"roce"});
  add_events(setup);
  return setup;
}

Overrides lab_setup(int seed) {
  const auto any_setup = rc::gen::exec([] {
    Overrides setup = any_crossing_of("roce", {}, true);
    setup.push_back("faults=[" + any_fault(scenario_of(kOneFlow, setup).topology, true) + "]");
    setup.emplace_back(kShortTimeout);
    setup.push_back("policy.controller=" +
                    any_of({"{}", "{kind: adaptive, interval: 20us, placement: on, pacing: on}"}));
    return setup;
  });
  return any_setup(rc::Random(seed), rc::kNominalSize).value();
}

}  // namespace weir::test
