#include "weir/core/config/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "weir/core/packet.h"

namespace weir {
namespace {

template <class Q>
uint64_t unsigned_count(Q quantity) {
  return static_cast<uint64_t>(quantity.count());
}

}  // namespace

DcqcnSettings DcqcnSettings::paper() {
  return {
      .cnp_interval = 50_us,
      .cut_period = Time(),
      .alpha_period = 55_us,
      .gain = 1.0 / 256,
      .increase_period = 55_us,
      .byte_counter = 10_MB,
      .fast_recovery_rounds = 5,
      .additive_step = 40_Mbps,
      .hyper_step = 400_Mbps,  // the paper gives none; this is NVIDIA's ratio to the additive one
      .clamp_target = true};
}

bool TrafficClass::is_for_roce() const { return std::ranges::any_of(rules, &Match::is_for_roce); }

std::string TrafficClass::cc_name() const {
  return own_algorithm ? own_algorithm->file
                       : std::string(kRateControlNames.at(static_cast<size_t>(cc)));
}

const PortException* Policy::exception_at(std::string_view class_name, PortException::Part part,
                                          const PortPlace& place) const {
  const auto found = std::find_if(by_port.rbegin(), by_port.rend(), [&](const PortException& each) {
    return each.parts.contains(part) && each.changed.name == class_name && each.covers(place);
  });
  return found == by_port.rend() ? nullptr : &*found;
}

TrafficClass Policy::variant_at(const TrafficClass& traffic_class, const PortPlace& place) const {
  using enum PortException::Part;
  TrafficClass own = traffic_class;
  const auto take_tuning = [&](const TrafficClass& from, auto member) {
    own.tuning.*member = from.tuning.*member;
    for (auto& [rate, tuning] : own.tuning_by_rate) tuning.*member = from.tuning_at(rate).*member;
  };
  if (const PortException* found = exception_at(own.name, priority, place))
    own.priority = found->changed.priority;
  if (const PortException* found = exception_at(own.name, lossless, place))
    own.lossless = found->changed.lossless;
  if (const PortException* found = exception_at(own.name, pfc, place))
    take_tuning(found->changed, &PortTuning::pfc);
  if (const PortException* found = exception_at(own.name, ecn, place)) {
    own.marks = found->changed.marks;
    take_tuning(found->changed, &PortTuning::ecn);
  }
  return own;
}

TrafficClass Policy::class_at(const TrafficClass& traffic_class, const PortPlace& place) const {
  TrafficClass own = variant_at(traffic_class, place);
  const Priority priority = own.priority;
  if (priority == traffic_class.priority) return own;
  if (const auto host = std::ranges::find(classes, priority, &TrafficClass::priority);
      host != classes.end()) {
    own = variant_at(*host, place);
    own.priority = priority;
    return own;
  }
  own.lossless = own.marks = false;
  own.tuning = {};
  own.tuning_by_rate.clear();
  return own;
}

Priority Policy::cnp_priority_at(const PortPlace& place) const {
  const PortException* found = exception_at("", PortException::Part::priority, place);
  return found == nullptr ? cnp_priority : found->changed.priority;
}

bool Policy::acts_on_acks() const {
  return std::ranges::any_of(classes, &TrafficClass::acts_on_acks);
}

bool Policy::uses_telemetry() const {
  return std::ranges::any_of(classes, &TrafficClass::uses_telemetry);
}

const OwnAlgorithm* Policy::own_algorithm() const {
  const auto found = std::ranges::find(classes, RateControl::own, &TrafficClass::cc);
  return found == classes.end() ? nullptr : found->own_algorithm.get();
}

PriorityMask Policy::lossless_priorities() const {
  PriorityMask priorities = 0;
  for (const TrafficClass& traffic_class : classes) {
    if (traffic_class.lossless) priorities |= mask_of(traffic_class.priority);
  }
  return priorities;
}

PriorityMask Policy::strict_priorities() const {
  PriorityMask priorities = cnp_is_strict ? mask_of(cnp_priority) : PriorityMask{0};
  for (const TrafficClass& traffic_class : classes) {
    if (traffic_class.strict) priorities |= mask_of(traffic_class.priority);
  }
  return priorities;
}

Priority Policy::priority_of_dscp(uint8_t dscp) const {
  if (dscp == cnp_dscp) return cnp_priority;
  for (const TrafficClass& traffic_class : classes) {
    if (traffic_class.dscp == dscp) return traffic_class.priority;
  }
  return 0;
}

std::optional<ClassId> Policy::class_of_roce() const {
  for (ClassId id = 0; id < class_count(); ++id) {
    const std::vector<Match>& rules = classes[id].rules;
    if (std::ranges::count(rules, Match::roce()) != 0) return id;
    // Any UDP port may be a queue pair's source port.
    for (const Match& rule : rules) {
      if (rule.protocol.value_or(IpProtocol::udp) == IpProtocol::udp) return std::nullopt;
    }
  }
  return std::nullopt;
}

EcnProfile starting_profile(const Objective& objective) {
  // A job's first burst is over before any controller can react. Early marks keep it within the
  // bound, and spare its flows the deep cuts that DCQCN takes so long to undo.
  const Depth shallow{.of_link = objective.queue_delay_p99 / 25};
  return {.kmin = shallow, .kmax = shallow};
}

std::map<Priority, int64_t> as_percentages(const std::map<Priority, double>& weights) {
  double total = 0;
  std::map<Priority, int64_t> parts;
  for (const auto& [priority, weight] : weights) {
    total += weight;
    parts[priority] = 1;
  }
  const auto shortfall = [&](const auto& part) {
    return 100 * weights.at(part.first) / total - static_cast<double>(part.second);
  };
  for (size_t given = parts.size(); !parts.empty() && given < 100; ++given)
    ++std::ranges::max_element(parts, {}, shortfall)->second;
  return parts;
}

std::map<Priority, int64_t> link_percentages(const Policy& policy, Unclassed unclassed) {
  constexpr double kLeastShare = 0.001;
  std::map<Priority, std::optional<double>> shares{{policy.cnp_priority, std::nullopt}};
  if (unclassed == Unclassed::given_a_share) shares[0];
  for (const TrafficClass& traffic_class : policy.classes)
    shares[traffic_class.priority] = traffic_class.share;
  std::erase_if(
      shares, [&](const auto& share) { return policy.strict_priorities() & mask_of(share.first); });
  double left = 1;
  int sharing = 0;
  for (const auto& [priority, share] : shares) {
    left -= share.value_or(0);
    sharing += share ? 0 : 1;
  }
  std::map<Priority, double> weights;
  for (const auto& [priority, share] : shares)
    weights[priority] = share.value_or(std::max(kLeastShare, left / std::max(1, sharing)));
  return as_percentages(weights);
}

std::optional<std::string> find_fixed_difference(const Policy& running, const Policy& wanted,
                                                 const PortPlace& place, Rate link_rate) {
  if (!std::ranges::equal(running.classes, wanted.classes, {}, &TrafficClass::name,
                          &TrafficClass::name)) {
    return "the list of classes";
  }
  if (running.cnp_dscp != wanted.cnp_dscp || running.cnp_priority != wanted.cnp_priority ||
      running.cnp_priority_at(place) != wanted.cnp_priority_at(place))
    return "cnp";

  if (running.class_of_roce() != wanted.class_of_roce()) return "the class that matches RoCE";
  if (running.pause_scope != wanted.pause_scope) return "flow_control";
  if (running.watchdog != wanted.watchdog) return "watchdog";
  if (running.controller.telemetry != wanted.controller.telemetry) return "controller.telemetry";
  if (running.controller.nic_tuning != wanted.controller.nic_tuning) return "controller.nic_tuning";
  for (ClassId id = 0; id < running.class_count(); ++id) {
    const TrafficClass a = running.variant_at(running.classes[id], place);
    const TrafficClass b = wanted.variant_at(wanted.classes[id], place);
    const bool is_rebuilt =
        a.own_algorithm && b.own_algorithm && !a.own_algorithm->is_built_like(*b.own_algorithm);
    for (const auto& [key, differs] :
         {std::pair("dscp", a.dscp != b.dscp), std::pair("priority", a.priority != b.priority),
          std::pair("lossless", a.lossless != b.lossless), std::pair("cc", a.cc != b.cc),
          std::pair("the source or parameters of cc", is_rebuilt),
          std::pair("telemetry", a.uses_telemetry() != b.uses_telemetry()),
          std::pair("the use of ECN", a.marks != b.marks),
          std::pair("pfc.headroom",
                    a.tuning_at(link_rate).pfc.headroom != b.tuning_at(link_rate).pfc.headroom)}) {
      if (differs) return fmt::format("{} of class '{}'", key, a.name);
    }
  }
  return std::nullopt;
}

Thresholds initial_thresholds(const TrafficClass& traffic_class, Rate link_rate) {
  const auto& [ecn, pfc, queue_limit] = traffic_class.tuning_at(link_rate);
  return {.kmin = ecn.kmin.value_or(ecn.automatic.kmin).at(link_rate),
          .kmax = ecn.kmax.value_or(ecn.automatic.kmax).at(link_rate),
          .pmax = ecn.pmax,
          .pfc_alpha = pfc.alpha};
}

std::optional<std::string> find_defect(const Thresholds& thresholds) {
  if (thresholds.kmin > thresholds.kmax) {
    return fmt::format("kmin ({}) is above kmax ({}); lower kmin or raise kmax",
                       to_string(thresholds.kmin), to_string(thresholds.kmax));
  }
  if (!(thresholds.pmax >= 0 && thresholds.pmax <= 1)) {
    return fmt::format("pmax is {}; use a probability from 0 to 1", thresholds.pmax);
  }
  if (!(thresholds.pfc_alpha >= kMinPfcAlpha && thresholds.pfc_alpha <= kMaxPfcAlpha)) {
    return fmt::format("the PFC alpha is {}; use a value from {} to {}", thresholds.pfc_alpha,
                       kMinPfcAlpha, kMaxPfcAlpha);
  }
  return std::nullopt;
}

Bytes required_headroom(Rate link_rate, Time round_trip, Bytes largest_frame) {
  // The cable both ways and the pause frame; then the frame that crossed the threshold, one that
  // holds up the pause frame, and one that the peer has just begun.
  return bytes_sent_in(round_trip, link_rate) + kMinimumFrame + kPreambleAndGap +
         (largest_frame + kPreambleAndGap) * 3;
}

Policy as_run_by(const NicProfile& nic, Policy policy) {
  for (TrafficClass& traffic_class : policy.classes)
    traffic_class.dcqcn.hyper_step = traffic_class.dcqcn.hyper_step.scaled(nic.hyper_scale);
  return policy;
}

weir_cc_params rate_control_params(const TrafficClass& traffic_class, Rate line_rate) {
  const DcqcnSettings& dcqcn = traffic_class.dcqcn;
  return {.kind = traffic_class.cc == RateControl::dcqcn ? WEIR_CC_DCQCN : WEIR_CC_NONE,
          .line_rate_bps =
              unsigned_count(std::min(line_rate, traffic_class.max_flow_rate.value_or(line_rate))),
          .cnp_interval_ns = to_ns(dcqcn.cnp_interval),
          .dcqcn = {.min_rate_bps = unsigned_count(dcqcn.min_rate),
                    .additive_step_bps = unsigned_count(dcqcn.additive_step),
                    .hyper_step_bps = unsigned_count(dcqcn.hyper_step),
                    .byte_counter_bytes = unsigned_count(dcqcn.byte_counter),
                    .alpha_period_ns = to_ns(dcqcn.alpha_period),
                    .cut_period_ns = to_ns(dcqcn.cut_period),
                    .increase_period_ns = to_ns(dcqcn.increase_period),
                    .gain = static_cast<uint64_t>(dcqcn.gain * WEIR_DCQCN_ONE),
                    .fast_recovery_rounds = static_cast<uint32_t>(dcqcn.fast_recovery_rounds),
                    .clamp_target = dcqcn.clamp_target ? 1U : 0U}};
}

}  // namespace weir
