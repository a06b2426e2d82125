#include "weir/core/run/carrier_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "weir/core/fluid/fluid_network.h"

namespace weir {
namespace {

// Packets have this long to fill the queues before a fault, and to recover after it.
constexpr Time kBeforeFault = 2_ms;
constexpr Time kAfterFault = 5_ms;
constexpr Time kFirstRetry = 1_ms;
constexpr Time kLongestRetry = 1_s;

}  // namespace

std::optional<std::string> find_obstacle_to_fluid(const Scenario& scenario,
                                                  const TrafficPlan& plan) {
  if (!scenario.transport.is_reliable_connection())
    return fmt::format("the transport is {}", name_of(scenario.transport.kind));
  for (const TrafficClass& traffic_class : scenario.policy.classes) {
    if (traffic_class.acts_on_acks())
      return fmt::format("{} acts on each ACK", traffic_class.cc_name());
  }
  if (scenario.transport.window != 0_B) return "the transport has a window";
  if (scenario.transport.framing.tick != Time()) return "the framing rounds each frame's time";
  if (scenario.switching.scheduled) return "the fabric is a scheduled one";
  if (scenario.switching.balancing == LoadBalancing::flowlet) return "switches move flowlets";
  if (!scenario.keeps_paths() && scenario.topology.layout().is_dragonfly())
    return "packets may take detours";
  for (const WorkloadSpec& spec : scenario.workloads) {
    if (!spec.pattern->traits().only_writes) return "some messages are not plain WRITEs";
  }
  if (!plan.trees.empty()) return "switches add up packets";
  return std::nullopt;
}

CarrierChoice::CarrierChoice(const Scenario& scenario, Fabric& fabric, Scheduler& coordinator,
                             Time packets_until)
    : scenario_(scenario),
      fabric_(fabric),
      timer_(coordinator, *this),
      packet_periods_{{Time(), packets_until}},
      slowest_rate_(scenario.topology.slowest_rate()),
      retry_after_(kFirstRetry) {
  for (const Fault& fault : scenario.faults) {
    const Time end = fault.duration ? fault.at + *fault.duration : kNever;
    if (fault.kind == Fault::Kind::down) {
      // Once the routes avoid a link, it only takes capacity away.
      for (const Time change : {fault.at, end}) {
        if (change == kNever) continue;
        packet_periods_.push_back(
            {change - kBeforeFault, change + fault.reroute_after + kAfterFault});
      }
    } else if (fault.kind != Fault::Kind::telemetry) {
      packet_periods_.push_back({fault.at - kBeforeFault, end == kNever ? end : end + kAfterFault});
    }
  }
}

bool CarrierChoice::stays_fluid_for(Time now, Bytes size) const {
  constexpr int64_t kMostSharers = 100;
  return fabric_.fluid()->is_fluid() &&
         (next_change_ == kNever ||
          (next_change_ - now) / kMostSharers > time_to_send(size, slowest_rate_));
}

void CarrierChoice::keep_to_packets(Time now, std::string_view why) {
  if (!note_.empty()) return;
  note_ = why;
  packet_periods_.push_back({now, kNever});
  fabric_.fluid()->use_packets(now);
}

void CarrierChoice::on_timer(Time now) {
  FluidNetwork& network = *fabric_.fluid();
  bool needs_packets = false;
  Time next = kNever;
  for (const auto& [from, until] : packet_periods_) {
    if (until <= now) continue;
    needs_packets |= from <= now;
    next = std::min(next, from <= now ? until : from);
  }
  if (needs_packets) {
    if (network.is_fluid()) network.use_packets(now);
    may_be_stuck_ = !scenario_.faults.empty();
    retry_after_ = kFirstRetry;
  } else if (!network.is_fluid() &&
             !((!may_be_stuck_ || is_flowing(now)) && network.use_fluid(now))) {
    next = std::min(next, now + retry_after_);
    retry_after_ = std::min(retry_after_ * 2, kLongestRetry);
  }
  timer_.expire_by(next_change_ = next);
}

bool CarrierChoice::is_flowing(Time now) {
  const Time span = now - std::exchange(looked_at_, now);
  // A first look, or one after a long time, has nothing recent to compare with.
  bool flows = !paused_.empty() && retry_after_ > kFirstRetry;
  const std::vector<TrafficClass>& classes = scenario_.policy.classes;
  paused_.resize(scenario_.topology.port_count() * classes.size());
  for (size_t lane = 0; lane < paused_.size(); ++lane) {
    const auto port = static_cast<PortId>(lane / classes.size());
    const Priority priority = classes[lane % classes.size()].priority;
    const Time paused = fabric_.port(port).flow_control().counters(now, priority).paused;
    flows &= paused - std::exchange(paused_[lane], paused) < span &&
             (scenario_.topology.is_nic(port) || !fabric_.switch_port(port).discards(priority));
  }
  return flows;
}

}  // namespace weir
