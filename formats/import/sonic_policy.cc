#include "weir/formats/import/sonic_policy.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "weir/core/config/link.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/sonic/typical_port.h"

namespace weir::formats {
namespace {

constexpr Priority kUsualRocePriority = 3;

PfcSettings buffer_of(const PortSettings& port, Priority priority) {
  return port.queues[priority].buffer.value.value_or(PfcSettings());
}

// All of them, with long runs as "9-25".
std::string dscps_text(const std::vector<int>& dscps) {
  constexpr size_t kShortestRun = 6;
  std::vector<std::string> parts;
  for (size_t first = 0; first < dscps.size();) {
    size_t end = first + 1;
    while (end < dscps.size() && dscps[end] == dscps[end - 1] + 1) ++end;
    const bool is_run = end - first >= kShortestRun;
    parts.push_back(is_run ? fmt::format("{}-{}", dscps[first], dscps[end - 1])
                           : std::to_string(dscps[first]));
    first = is_run ? end : first + 1;
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class SonicPolicy {
 public:
  SonicPolicy(const SwitchSettings& device, Flags& flags, Draft& out)
      : device_(device), port_(*sonic::typical_port(device_)), out_(out) {
    roce_dscp_ = flags.dscp("roce-dscp", kUsualRoceDscp);
    cnp_dscp_ = flags.dscp("cnp-dscp", kUsualCnpDscp);
    if (!flags.optional("cnp-dscp")) out.assumed("CNPs carry DSCP 48; --cnp-dscp says otherwise");
    if (!device_.has_dscp_map) assume_dscp_map();
    if (!device_.has_ecn)
      out.assumed("Weir's own ECN thresholds for 100G, since there is no QUEUE table");
    if (!device_.has_pfc)
      out.assumed("which priorities are lossless, since there is no PORT_QOS_MAP");
    choose_classes(flags.optional("roce-dscp").has_value());
  }

  void write() {
    const Priority cnp_priority = priority_of(cnp_dscp_);
    const bool is_strict = port_.queues[cnp_priority].strict || !device_.has_ecn;
    out_.line("cnp: {{dscp: {}, priority: {}{}}}", cnp_dscp_, cnp_priority,
              is_strict ? "" : ", scheduling: ets");
    if (const auto& watchdog = port_.watchdog.value;
        watchdog && port_.queues[order_.front()].lossless.value) {
      const auto& key = keys::of<keys::Watchdog>();
      out_.line("watchdog: {{{}, {}, {}, {}}}", key.detect.with(watchdog->detect),
                key.restore.with(watchdog->restore), key.poll.with(watchdog->poll),
                key.action.with(watchdog->action));
    } else if (port_.has_watchdog_row) {
      out_.ignored("PFC_WD, since it does not watch RoCE's class");
    }
    out_.line("classes:");
    const std::map<Priority, int64_t> shares = choose_shares();
    for (const Priority priority : order_) {
      write_class(priority);
      if (shares.contains(priority)) out_.line("    share: {}%", shares.at(priority));
    }
    note_dropped_dscps();
    for (Priority priority = 0; priority < kPriorities; ++priority) note_queue(priority);
  }

 private:
  Priority priority_of(uint8_t dscp) const { return port_.priority_of[dscp].value.value_or(0); }

  void assume_dscp_map() {
    out_.assumed("each lossless priority has the DSCP of its own number, as is usual in SONiC");
    Priority spare = Policy().cnp_priority;
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if (port_.queues[priority].lossless.value) port_.priority_of[priority].value = priority;
      if (priority == spare && port_.queues[priority].lossless.value && spare + 1 < kPriorities)
        ++spare;
    }
    port_.priority_of[cnp_dscp_].value = spare;
  }

  void choose_classes(bool is_roce_given) {
    for (uint8_t dscp = 0; dscp <= kHighestDscp; ++dscp) {
      const std::optional<Priority> priority = port_.priority_of[dscp].value;
      // The CNPs' queue needs a class only to hold its weight.
      const bool is_bare = dscp == cnp_dscp_ && (!priority || !port_.queues[*priority].weight);
      if (priority && !is_bare) dscps_.emplace(*priority, dscp);
    }
    const auto is_lossless = [&](Priority priority) {
      return port_.queues[priority].lossless.value;
    };
    for (const auto& [priority, dscp] : dscps_) order_.push_back(priority);
    if (is_roce_given || is_lossless(priority_of(roce_dscp_)) ||
        std::ranges::none_of(order_, is_lossless)) {
      if (!dscps_.contains(priority_of(roce_dscp_))) order_.push_back(priority_of(roce_dscp_));
      dscps_[priority_of(roce_dscp_)] = roce_dscp_;
    }
    std::ranges::sort(order_, {}, [&](Priority priority) {
      return std::tuple(dscps_[priority] != roce_dscp_, !is_lossless(priority),
                        priority != kUsualRocePriority || !is_lossless(priority), priority);
    });
    if (const uint8_t chosen = dscps_[order_.front()];
        chosen != roce_dscp_ && device_.has_dscp_map) {
      out_.assumed(fmt::format(
          "RoCE carries DSCP {}, since the usual 26 is lossy here; --roce-dscp says otherwise",
          chosen));
    }
  }

  // None where all are equal.
  std::map<Priority, int64_t> choose_shares() const {
    std::map<Priority, double> weights;
    for (const Priority priority : order_) {
      if (!port_.queues[priority].strict)
        weights[priority] = static_cast<double>(port_.queues[priority].weight.value_or(1));
    }
    const std::map<Priority, int64_t> shares = as_percentages(weights);
    const auto are_equal = [](const auto& values) {
      return std::ranges::all_of(
          values, [&](const auto& value) { return value.second == values.begin()->second; });
    };
    return are_equal(weights) || are_equal(shares) ? std::map<Priority, int64_t>() : shares;
  }

  void write_class(Priority priority) {
    const QueueSettings& queue = port_.queues[priority];
    const bool is_first = priority == order_.front();
    const bool is_roce = is_first || queue.lossless.value;
    out_.line("  - name: {}\n    dscp: {}\n    priority: {}",
              is_first ? "training" : fmt::format("tc{}", priority), dscps_[priority], priority);
    if (!is_roce) out_.line("    match: {{dscp: {}}}", dscps_[priority]);
    if (is_roce && !queue.lossless.value) out_.line("    lossless: false");
    const Thresholds usual = initial_thresholds(TrafficClass(), LinkSpec().rate);
    const std::optional<Marking> ecn =
        device_.has_ecn ? queue.ecn.value : Marking{usual.kmin, usual.kmax, usual.pmax};
    if (ecn || is_roce) out_.line("    {}", ecn_text(ecn));
    if (const std::string pfc = pfc_text(buffer_of(port_, priority), {}); !pfc.empty())
      out_.line("    {}", pfc);
    if (queue.lossless.value && !queue.buffer.value)
      out_.assumed(
          "Weir's own PFC alpha and headroom, for want of a lossless profile; add "
          "pg_profile_lookup.ini");
    if (queue.lossless.value && queue.buffer.value && !queue.buffer.value->headroom)
      out_.assumed("Weir's own headroom, where the switch works out its own");
    write_other_rates(priority);
    if (queue.strict) out_.line("    scheduling: strict");
  }

  void write_other_rates(Priority priority) {
    const QueueSettings& usual = port_.queues[priority];
    std::set<Rate> rates;
    for (const PortSettings& port : device_.ports) {
      if (port.rate && port.rate != port_.rate && *port.rate >= kSlowestLink &&
          *port.rate <= kFastestLink)
        rates.insert(*port.rate);
    }
    bool is_first = true;
    for (const Rate rate : rates) {
      const PortSettings& port = *sonic::typical_port(device_, rate);
      const QueueSettings& own = port.queues[priority];
      if (own.lossless != usual.lossless) continue;
      std::vector<std::string> keys;
      if (own.ecn.value && usual.ecn.value && own.ecn != usual.ecn)
        keys.push_back(ecn_text(own.ecn.value));
      if (own.buffer.value)
        keys.push_back(pfc_text(buffer_of(port, priority), buffer_of(port_, priority)));
      std::erase(keys, "");
      if (keys.empty()) continue;
      if (std::exchange(is_first, false)) out_.line("    by_rate:");
      out_.line("      - {{rate: {}, {}}}", to_string(rate), fmt::join(keys, ", "));
    }
  }

  void note_dropped_dscps() {
    std::map<Priority, std::vector<int>> dropped;
    for (uint8_t dscp = 0; dscp <= kHighestDscp; ++dscp) {
      const std::optional<Priority> priority = port_.priority_of[dscp].value;
      if (priority && dscp != cnp_dscp_ && dscp != dscps_.at(*priority))
        dropped[*priority].push_back(dscp);
    }
    for (const auto& [priority, dscps] : dropped)
      out_.ignored(fmt::format("DSCP {} of priority {}, since a class has one DSCP",
                               dscps_text(dscps), priority));
  }

  // What the switch does with a priority, and a policy cannot say.
  void note_queue(Priority priority) {
    const QueueSettings& queue = port_.queues[priority];
    if (!dscps_.contains(priority)) {
      const bool is_own_queue = queue.queue == priority;
      if (queue.lossless.value || (is_own_queue && (queue.ecn.value || queue.weight)))
        out_.ignored(fmt::format(
            "the {} of priority {}, since {} leads to it",
            queue.lossless.value ? "PFC and queue"
            : queue.ecn.value    ? "ECN and scheduler"
                                 : "weight",
            priority, priority == priority_of(cnp_dscp_) ? "only the CNPs' DSCP" : "no DSCP"));
      return;
    }
    for (const auto& [other, dscp] : dscps_) {
      const QueueSettings& theirs = port_.queues[other];
      const bool shares_pauses = queue.lossless.value && theirs.group == queue.group;
      if (other < priority && (theirs.queue == queue.queue || shares_pauses))
        out_.ignored(fmt::format("that priorities {} and {} share a {}: each class has its own",
                                 other, priority, shares_pauses ? "priority group" : "queue"));
    }
    const auto has_weight = [&](Priority other) { return port_.queues[other].weight.has_value(); };
    if (!queue.strict && !queue.weight && std::ranges::any_of(order_, has_weight))
      out_.assumed("a queue with no scheduler has a weight of 1");
    if (!queue.lossless.value || !device_.has_pfc) return;
    const Priority pause = port_.pause_of[priority];
    if (pause != priority)
      out_.ignored(fmt::format("that priority {} is {} in pause frames", priority, pause));
    if (const Placed<Priority>& stopped = port_.stopped_queue[priority];
        stopped.value != queue.queue)
      out_.ignored(
          fmt::format("{}: that by MAP_PFC_PRIORITY_TO_QUEUE a pause stops queue {}, while "
                      "priority {} is in queue {}",
                      stopped.where.text(), stopped.value, priority, queue.queue));
    if (port_.watchdog.value && (port_.unwatched.value & mask_of(pause)) != 0)
      out_.ignored(fmt::format("that pfcwd_sw_enable leaves out priority {}", pause));
  }

  const SwitchSettings& device_;
  PortSettings port_;
  Draft& out_;
  uint8_t roce_dscp_;
  uint8_t cnp_dscp_;
  std::map<Priority, uint8_t> dscps_;
  std::vector<Priority> order_;  // RoCE's class, the other lossless ones, and then the rest
};

}  // namespace

std::string ecn_text(const std::optional<Marking>& ecn) {
  if (!ecn) return "ecn: off";
  return fmt::format("ecn: {{kmin: {}, kmax: {}, pmax: {}}}", to_string(ecn->kmin),
                     to_string(ecn->kmax), ecn->pmax);
}

std::string pfc_text(const PfcSettings& pfc, const PfcSettings& usual) {
  const auto& key = keys::of<keys::Pfc>();
  std::vector<std::string> parts;
  if (pfc != usual && !pfc.threshold && (usual == PfcSettings() || pfc.alpha != usual.alpha))
    parts.push_back(key.alpha.with(pfc.alpha));
  if (pfc.threshold != usual.threshold) parts.push_back(key.threshold.with(pfc.threshold));
  if (pfc.headroom != usual.headroom) parts.push_back(key.headroom.with(pfc.headroom));
  if (pfc.resume_gap != usual.resume_gap) parts.push_back(key.resume_gap.with(pfc.resume_gap));
  return parts.empty() ? "" : fmt::format("pfc: {{{}}}", fmt::join(parts, ", "));
}

void write_sonic_policy(const SwitchSettings& device, Flags& flags, Draft& out) {
  SonicPolicy(device, flags, out).write();
}

}  // namespace weir::formats
