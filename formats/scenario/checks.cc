#include "weir/formats/scenario/checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/core/topology/buffer_sizes.h"

namespace weir::formats {
namespace {

void check_shared_pool(const Field& buffer, const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  const Bytes least_pool = scenario.transport.largest_frame() * 2;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    const Bytes pool = shared_pool_size(scenario, node);
    if (pool >= least_pool) continue;
    const Bytes set_aside = scenario.memory_of(node).size - pool;
    buffer.fail(fmt::format(
        "{} needs {} for the PFC headroom of its {} ports, which leaves no pool; raise the buffer "
        "to more than {}, or lower the delay or the headroom",
        topology.node(node).name, approximately(set_aside), topology.node(node).ports.size(),
        approximately(set_aside + least_pool)));
  }
}

void check_lane_buffers(const Field& buffer, const Scenario& scenario) {
  const Topology& topology = scenario.topology;
  const Bytes least =
      scenario.transport.infiniband.lane_buffer.value_or(scenario.transport.largest_frame() * 2);
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    const int64_t lanes = std::ssize(topology.node(node).ports) * lane_count(scenario);
    if (least * lanes <= scenario.memory_of(node).size) continue;
    buffer.fail(fmt::format(
        "{} needs {} for each of the {} virtual lanes of its ports; raise the buffer to {}",
        topology.node(node).name, approximately(least), lanes, to_string(least * lanes)));
  }
}

// Under a transport that gives all classes the same queues.
void warn_of_marks_beyond_queue(Scenario& scenario) {
  const TrafficClass& first = scenario.policy.classes.front();
  if (!first.marks) return;
  for (const PortId port : scenario.topology.switch_ports()) {
    const Rate rate = scenario.topology.port(port).link.rate;
    const std::optional<Bytes> queue = first.tuning_at(rate).queue_limit;
    const Bytes kmin = initial_thresholds(first, rate).kmin;
    if (!queue || kmin < *queue) continue;
    scenario.warnings.push_back(
        fmt::format("ports of {} never mark, since marks start at {} and a queue holds {}; lower "
                    "transport.ecn.kmin or raise transport.queue",
                    approximately(rate), approximately(kmin), approximately(*queue)));
    return;
  }
}

}  // namespace

void check_buffer(const Field& buffer, const Scenario& scenario) {
  const bool has_credits = scenario.transport.kind == TransportKind::infiniband;
  (has_credits ? check_lane_buffers : check_shared_pool)(buffer, scenario);
}

void warn_of_idle_marking(Scenario& scenario) {
  if (scenario.transport.kind != TransportKind::roce) return warn_of_marks_beyond_queue(scenario);
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    const bool hears_of_losses =
        !traffic_class.lossless && traffic_class.sends_cnps() && scenario.transport.nic.cnp_on_loss;
    if (traffic_class.cc == RateControl::dcqcn && !traffic_class.marks && !hears_of_losses) {
      scenario.warnings.push_back(fmt::format(
          "class '{}' has ECN off, so its rate control never acts", traffic_class.name));
    }
  }
}

void warn_of_unreachable_classes(Scenario& scenario) {
  const TrafficClass* takes_all = nullptr;
  for (ClassId id = 0; id < scenario.policy.class_count(); ++id) {
    const TrafficClass& one = scenario.policy.classes[id];
    // A workload goes by a class's name, and RoCE that bears a class's DSCP by that.
    if (takes_all != nullptr && !one.is_for_roce() &&
        std::ranges::count(scenario.workloads, id, &WorkloadSpec::traffic_class) == 0) {
      scenario.warnings.push_back(
          fmt::format("no packet matches class '{}', since '{}' comes first and matches any; list "
                      "that one last",
                      one.name, takes_all->name));
    }
    if (takes_all == nullptr && std::ranges::count(one.rules, Match{}) != 0) takes_all = &one;
  }
}

void warn_of_idle_faults(Scenario& scenario) {
  const auto warn_of_loss = [&](PacketKind kind, std::string_view frames) {
    if (std::ranges::none_of(scenario.faults,
                             [&](const Fault& fault) { return fault.frames == kind; }))
      return;
    scenario.warnings.push_back(fmt::format(
        "a fault loses {}, and this fabric sends none; give it other `frames`", frames));
  };
  const bool has_cnps = std::ranges::any_of(scenario.policy.classes, [](const TrafficClass& one) {
    return one.cc == RateControl::dcqcn && one.feedback() == Feedback::cnp;
  });
  if (!has_cnps) warn_of_loss(PacketKind::cnp, "CNPs");
  if (scenario.policy.lossless_priorities() == 0)
    warn_of_loss(PacketKind::flow_control, "pause frames");
}

}  // namespace weir::formats
