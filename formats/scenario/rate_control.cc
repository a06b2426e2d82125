#include "weir/formats/scenario/rate_control.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "weir/bpf/cc/algorithm.h"
#include "weir/formats/scenario/own_algorithm.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr double kLeastSwiftWindow = 0.001;
constexpr double kLargestSwiftWindow = 50'000;

void update_number(const Field& section, std::string_view key, double& value, double least,
                   double most) {
  if (const std::optional<Field> field = section.optional(key)) value = field->number(least, most);
}

void update_step(const Field& section, std::optional<Rate>& step) {
  const std::optional<Field> field = section.optional("additive_step");
  if (field && !field->is_word("auto")) step = field->quantity(Rate(), kFastestLink);
}

void require_order(const Field& section, bool holds, std::string_view low, std::string_view high) {
  if (holds) return;
  section.optional(high)
      .value_or(section.optional(low).value_or(section))
      .fail(fmt::format("{0} must be below {1}; lower {0} or raise {1}", low, high));
}

TimelySettings read_timely(const Field& section, Rate fastest) {
  section.allow_keys({"t_low", "t_high", "min_rtt", "alpha", "beta", "additive_step", "min_rate"});
  TimelySettings out;
  section.update("t_low", out.t_low, Time(), 1_s);
  section.update("t_high", out.t_high, 1_us, 1_s);
  require_order(section, out.t_low < out.t_high, "t_low", "t_high");
  section.update("min_rtt", out.min_rtt, 100_ns, 1_s);
  update_number(section, "alpha", out.alpha, 0.001, 1);
  update_number(section, "beta", out.beta, 0.001, 1);
  update_step(section, out.additive_step);
  section.update("min_rate", out.min_rate, 1_Mbps, fastest);
  return out;
}

SwiftSettings read_swift(const Field& section) {
  section.allow_keys({"base_target", "per_hop", "scaling_range", "scaling_min_window",
                      "scaling_max_window", "additive_step", "beta", "max_decrease", "min_window",
                      "max_window"});
  SwiftSettings out;
  section.update("base_target", out.base_target, Time(), 1_s);
  section.update("per_hop", out.per_hop, Time(), 1_s);
  section.update("scaling_range", out.scaling_range, Time(), 100_ms);
  for (const auto& [key, window] :
       {std::pair("scaling_min_window", &out.scaling_min_window),
        std::pair("scaling_max_window", &out.scaling_max_window),
        std::pair("min_window", &out.min_window), std::pair("max_window", &out.max_window)}) {
    if (out.scaling_range == Time() && std::string_view(key).starts_with("scaling"))
      section.refuse(key, section.required("scaling_range", ""), "with a scaling_range of 0");
    update_number(section, key, *window, kLeastSwiftWindow, kLargestSwiftWindow);
  }
  // Closer than this, the slope between them would overflow.
  require_order(section, out.scaling_min_window * 1.01 < out.scaling_max_window,
                "scaling_min_window", "scaling_max_window");
  require_order(section, out.min_window <= out.max_window, "min_window", "max_window");
  update_number(section, "additive_step", out.additive_step, 0.001, 100);
  update_number(section, "beta", out.beta, 0.001, 1);
  update_number(section, "max_decrease", out.max_decrease, 0.001, 1);
  return out;
}

HpccSettings read_hpcc(const Field& section, Rate fastest) {
  section.allow_keys({"target", "max_stage", "additive_step", "min_rate"});
  HpccSettings out;
  update_number(section, "target", out.target, 0.01, 1);
  if (const auto stages = section.optional("max_stage")) out.max_stage = stages->count(0, 1000);
  update_step(section, out.additive_step);
  section.update("min_rate", out.min_rate, 1_Mbps, fastest);
  return out;
}

bool names_own_algorithm(const Field& cc) {
  return cc.is(Node::Kind::mapping) || cc.text().ends_with(".c");
}

RateControl built_in_named(const Field& cc) {
  const auto found = std::ranges::find(kRateControlNames, cc.text());
  if (found != kRateControlNames.end())
    return static_cast<RateControl>(found - kRateControlNames.begin());
  if (cc.is_word("dctcp") || cc.is_word("cubic")) {
    cc.fail(fmt::format("this is one of TCP's; write `transport: {{kind: tcp, cc: {}}}` instead",
                        cc.text()));
  }
  const bool is_typo = nearest_word(cc.text(), kRateControlNames).has_value();
  cc.fail(fmt::format("unknown value {}; {}{}", in_quotes(cc.text()),
                      suggest(cc.text(), kRateControlNames),
                      is_typo ? "" : ", or a file that ends in .c"));
}

std::vector<NodeId> switches_beside(const Topology& topology, NodeId node) {
  std::vector<NodeId> found;
  for (const PortId port : topology.node(node).ports) {
    if (topology.joins_switches(port)) found.push_back(topology.neighbour(port));
  }
  return found;
}

// The most on any shortest path between two hosts, or the first count found that is over `limit`.
uint32_t most_switches_between_hosts(const Topology& topology, uint32_t limit) {
  std::vector<bool> has_hosts(topology.node_count());
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    for (const PortId nic : topology.node(host).ports) has_hosts[topology.neighbour(nic)] = true;
  }
  uint32_t most = 0;
  // Leaves under the same spines are as far from the rest, so one search serves a whole pod.
  std::set<std::vector<NodeId>> searched;
  for (NodeId first = topology.host_count(); first < topology.node_count() && most <= limit;
       ++first) {
    if (!has_hosts[first] || !searched.insert(switches_beside(topology, first)).second) continue;
    std::vector<uint32_t> passed(topology.switch_count());
    passed[first - topology.host_count()] = 1;
    std::vector<NodeId> reached{first};
    for (size_t next = 0; next < reached.size(); ++next) {
      const uint32_t so_far = passed[reached[next] - topology.host_count()];
      if (has_hosts[reached[next]]) most = std::max(most, so_far);
      for (const PortId port : topology.node(reached[next]).ports) {
        const NodeId other = topology.neighbour(port);
        if (topology.is_host(other) || passed[other - topology.host_count()] != 0) continue;
        passed[other - topology.host_count()] = so_far + 1;
        reached.push_back(other);
      }
    }
  }
  return most;
}

}  // namespace

void read_rate_control(const Field& section, const Field& cc, Rate fastest, TrafficClass& out) {
  out.cc = names_own_algorithm(cc) ? RateControl::own : built_in_named(cc);
  for (const RateControl other : {RateControl::timely, RateControl::swift, RateControl::hpcc}) {
    const std::string_view name = kRateControlNames[static_cast<size_t>(other)];
    if (other != out.cc) section.refuse(name, cc, fmt::format("unless cc is {}", name));
  }
  if (out.cc == RateControl::own) {
    out.own_algorithm = std::make_shared<OwnAlgorithm>(read_own_algorithm(section, cc));
    return;
  }
  for (const std::string_view key : {"parameters", "telemetry"})
    section.refuse(key, cc, "unless cc is a C file");
  if (out.cc == RateControl::timely) out.timely = read_timely(section.section("timely"), fastest);
  if (out.cc == RateControl::swift) out.swift = read_swift(section.section("swift"));
  if (out.cc == RateControl::hpcc) out.hpcc = read_hpcc(section.section("hpcc"), fastest);
}

void check_rate_control(const Field& section, const TrafficClass& added, const Policy& policy,
                        const Topology* topology) {
  const Field cc = section.required("cc", "");
  const OwnAlgorithm* earlier = policy.own_algorithm();
  if (added.own_algorithm && earlier != nullptr && !earlier->is_built_like(*added.own_algorithm)) {
    cc.fail(fmt::format(
        "a policy has one C file with one set of parameters, and an earlier class has {}; give "
        "both classes the same",
        earlier->file));
  }
  if (topology == nullptr || !added.uses_telemetry() || policy.uses_telemetry()) return;
  if (const uint32_t most = most_switches_between_hosts(*topology, WEIR_MOST_HOPS);
      most > WEIR_MOST_HOPS) {
    cc.fail(fmt::format(
        "telemetry has room for {} switches, and a path of this fabric has {}; use a fabric with "
        "fewer tiers, or a rate control without telemetry",
        WEIR_MOST_HOPS, most));
  }
}

void refuse_lab_rate_controls(const Field& policy) {
  const std::optional<Field> classes = policy.optional("classes");
  if (!classes) return;
  for (const Field& item : classes->items()) {
    const std::optional<Field> cc = item.optional("cc");
    if (cc && (names_own_algorithm(*cc) || built_in_named(*cc) > RateControl::dcqcn))
      cc->fail("only the simulator and the lab run this rate control; on a host use dcqcn or none");
  }
}

}  // namespace weir::formats
