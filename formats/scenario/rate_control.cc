#include "weir/formats/scenario/rate_control.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "weir/bpf/cc/algorithm.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/scenario/own_algorithm.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

void require_order(const Setting& section, bool holds, const keys::Row& low,
                   const keys::Row& high) {
  if (holds) return;
  section.optional(high)
      .value_or(section.optional(low).value_or(section))
      .fail(fmt::format("{0} must be below {1}; lower {0} or raise {1}", low.name, high.name));
}

TimelySettings read_timely(const Setting& section, Rate fastest) {
  const auto& key = section.allow<keys::Timely>();
  TimelySettings out;
  out.t_low = section.get(key.t_low);
  out.t_high = section.get(key.t_high);
  require_order(section, out.t_low < out.t_high, key.t_low, key.t_high);
  out.min_rtt = section.get(key.min_rtt);
  out.alpha = section.get(key.alpha);
  out.beta = section.get(key.beta);
  out.additive_step = section.get(key.additive_step);
  out.min_rate = section.get(key.min_rate.up_to(fastest));
  return out;
}

SwiftSettings read_swift(const Setting& section) {
  const auto& key = section.allow<keys::Swift>();
  SwiftSettings out;
  out.base_target = section.get(key.base_target);
  out.per_hop = section.get(key.per_hop);
  out.scaling_range = section.get(key.scaling_range);
  if (out.scaling_range == Time()) {
    section.refuse({&key.scaling_min_window, &key.scaling_max_window},
                   section.at(key.scaling_range), "with a scaling_range of 0");
  }
  out.scaling_min_window = section.get(key.scaling_min_window);
  out.scaling_max_window = section.get(key.scaling_max_window);
  out.min_window = section.get(key.min_window);
  out.max_window = section.get(key.max_window);
  // Closer than this, the slope between them would overflow.
  require_order(section, out.scaling_min_window * 1.01 < out.scaling_max_window,
                key.scaling_min_window, key.scaling_max_window);
  require_order(section, out.min_window <= out.max_window, key.min_window, key.max_window);
  out.additive_step = section.get(key.additive_step);
  out.beta = section.get(key.beta);
  out.max_decrease = section.get(key.max_decrease);
  return out;
}

HpccSettings read_hpcc(const Setting& section, Rate fastest) {
  const auto& key = section.allow<keys::Hpcc>();
  return {.target = section.get(key.target),
          .max_stage = section.get(key.max_stage),
          .additive_step = section.get(key.additive_step),
          .min_rate = section.get(key.min_rate.up_to(fastest))};
}

bool names_own_algorithm(const Setting& cc) {
  return cc.is(Node::Kind::mapping) || cc.text().ends_with(".c");
}

RateControl built_in_named(const Setting& cc) {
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

void read_rate_control(const Setting& section, const Setting& cc, Rate fastest, TrafficClass& out) {
  out.cc = names_own_algorithm(cc) ? RateControl::own : built_in_named(cc);
  const auto& key = keys::of<keys::Class>();
  for (const keys::Row* other : {&key.timely, &key.swift, &key.hpcc}) {
    if (!cc.is_word(other->name))
      section.refuse(*other, cc, fmt::format("unless cc is {}", other->name));
  }
  if (out.cc == RateControl::own) {
    out.own_algorithm = std::make_shared<OwnAlgorithm>(read_own_algorithm(section, cc));
    return;
  }
  section.refuse({&key.parameters, &key.telemetry}, cc, "unless cc is a C file");
  if (out.cc == RateControl::timely) out.timely = read_timely(section.at(key.timely), fastest);
  if (out.cc == RateControl::swift) out.swift = read_swift(section.at(key.swift));
  if (out.cc == RateControl::hpcc) out.hpcc = read_hpcc(section.at(key.hpcc), fastest);
}

void check_rate_control(const Setting& section, const TrafficClass& added, const Policy& policy,
                        const Topology* topology) {
  const Setting cc = section.at(keys::of<keys::Class>().cc);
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

void refuse_lab_rate_controls(const Setting& policy) {
  const std::optional<Setting> classes = policy.optional(keys::of<keys::PolicyFile>().classes);
  if (!classes) return;
  for (const Setting& item : classes->items()) {
    const std::optional<Setting> cc = item.optional(keys::of<keys::Class>().cc);
    if (cc && (names_own_algorithm(*cc) || built_in_named(*cc) > RateControl::dcqcn))
      cc->fail("only the simulator and the lab run this rate control; on a host use dcqcn or none");
  }
}

}  // namespace weir::formats
