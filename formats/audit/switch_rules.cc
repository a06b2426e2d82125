#include "weir/formats/audit/switch_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include "weir/formats/convert/cable.h"

namespace weir::formats {
namespace {

class SwitchAudit {
 public:
  SwitchAudit(const SwitchSettings& device, const HostTraffic& hosts, Vocabulary vocabulary,
              bool is_simulated, Findings& out)
      : device_(device),
        hosts_(hosts),
        is_sonic_(vocabulary == Vocabulary::sonic),
        is_simulated_(is_simulated),
        out_(out) {}

  void run() {
    for (const PortSettings* each : device_.fabric_ports()) {
      const PortSettings& port = *(port_ = each);
      if (device_.has_dscp_map) check_classes();
      for (Priority priority = 0; priority < kPriorities; ++priority) {
        const QueueSettings& queue = port.queues[priority];
        if (!queue.lossless.value) continue;
        if (device_.has_ecn && queue.needs_marks && carries_roce(priority))
          check_marking(priority, queue);
        if (queue.buffer.value) check_headroom(priority, *queue.buffer.value, queue.buffer.where);
      }
      if (port.has_pfc() && device_.has_pfc && !port.watchdog.value) report_no_watchdog();
    }
    check_static_thresholds();
  }

 private:
  void add(Finding finding) { out_.add(std::move(finding), port_->name); }
  std::string words(std::string of_policy, std::string of_sonic) const {
    return is_sonic_ ? std::move(of_sonic) : std::move(of_policy);
  }
  Priority priority_of(uint8_t dscp) const { return port_->priority_of[dscp].value.value_or(0); }

  // SONiC's lossless priorities are for RoCE, whichever DSCP the hosts turn out to use.
  bool carries_roce(Priority priority) const {
    return is_sonic_ ? port_->has_dscp_for(priority)
                     : std::ranges::any_of(hosts_.roce_dscps, [&](uint8_t dscp) {
                         return priority_of(dscp) == priority;
                       });
  }

  void check_classes() {
    for (const uint8_t dscp : hosts_.roce_dscps) {
      const QueueSettings& queue = port_->queue_of_dscp(dscp);
      if (!queue.lossless.value && device_.has_pfc) report_lossy(dscp);
      check_pause_map(dscp);
      const Priority pause = port_->pause_of[priority_of(dscp)];
      if (port_->watchdog.value && (port_->unwatched.value & mask_of(pause)) != 0) {
        add({Rule::watchdog, Severity::warning, port_->unwatched.where,
             "the watchdog leaves out RoCE's priority",
             fmt::format(
                 "DSCP {} leads to priority {}, which is in pfc_enable and not in pfcwd_sw_enable",
                 dscp, pause),
             "add it to pfcwd_sw_enable"});
      }
      const QueueSettings& of_cnps = port_->queue_of_dscp(hosts_.cnp_dscp);
      if (of_cnps.queue != queue.queue || !queue.ecn.value) continue;
      const Bytes depth = queue.ecn.value->kmax;
      const Rate rate = port_->rate.value_or(100_Gbps);
      add({Rule::cnp_queue, Severity::error, port_->priority_of[hosts_.cnp_dscp].where,
           fmt::format("CNPs (DSCP {}) share queue {} with RoCE's data (DSCP {})", hosts_.cnp_dscp,
                       queue.queue, dscp),
           fmt::format("behind a queue at Kmax a CNP waits {} / {} = {} a hop, and it is paused "
                       "with the data",
                       approximately(depth), approximately(rate),
                       approximately(time_to_send(depth, rate))),
           words("give cnp a dscp and a priority of its own, such as 48 and 6",
                 priority_of(hosts_.cnp_dscp) == priority_of(dscp)
                     ? fmt::format(
                           "map DSCP {} to a traffic class of its own, with a STRICT scheduler",
                           hosts_.cnp_dscp)
                     : fmt::format("in TC_TO_QUEUE_MAP, give traffic class {} a queue of its own, "
                                   "with a STRICT scheduler",
                                   priority_of(hosts_.cnp_dscp)))});
    }
  }

  void check_pause_map(uint8_t dscp) {
    const Priority priority = priority_of(dscp);
    const QueueSettings& queue = port_->queues[priority];
    const Placed<Priority>& stopped = port_->stopped_queue[priority];
    if (!is_sonic_ || !queue.lossless.value || stopped.value == queue.queue) return;
    add({Rule::lossy_roce, Severity::error, stopped.where,
         fmt::format("pauses do not stop RoCE's DSCP {}", dscp),
         fmt::format("it waits in queue {}, and a pause of priority {} stops queue {}", queue.queue,
                     port_->pause_of[priority], stopped.value),
         fmt::format("in MAP_PFC_PRIORITY_TO_QUEUE, map {} to {}", port_->pause_of[priority],
                     queue.queue)});
  }

  struct Remedy {
    Location where;
    std::string fix;
  };

  // The DSCP map is shared by many ports, so it is blamed only if nothing of this port's own is.
  Remedy remedy_for_lossy(uint8_t dscp, const std::vector<int>& protected_dscps) const {
    const Priority priority = priority_of(dscp);
    const QueueSettings& queue = port_->queues[priority];
    const Location& at_port = queue.lossless.where;
    if (!is_sonic_)
      return {at_port,
              "set lossless: true; or if lossy RoCE is meant, check with --ignore lossy-roce"};
    const auto sound = std::ranges::find_if(device_.ports, [&](const PortSettings& other) {
      return other.queue_of_dscp(dscp).lossless.value;
    });
    const bool has_model = sound != device_.ports.end();
    if (!port_->has_maps)
      return {at_port,
              "enable PFC on the port: give it a row of PORT_QOS_MAP with its maps and pfc_enable" +
                  (has_model ? ", like that of " + sound->name : "")};
    if (!port_->has_dscps()) return {at_port, "give the port a dscp_to_tc_map in PORT_QOS_MAP"};
    if (has_model && sound->priority_of[dscp].value.value_or(0) != priority)
      return {at_port,
              fmt::format("give the port the dscp_to_tc_map of {}, where DSCP {} is lossless",
                          sound->name, dscp)};
    const bool is_meant_to_pause = has_model || protected_dscps.empty() ||
                                   (port_->pfc_enabled & mask_of(priority)) != 0 ||
                                   (port_->buffered_groups & mask_of(queue.group)) != 0 ||
                                   (queue.group != 0 && queue.ecn.value);
    if (is_meant_to_pause && port_->priority_of[dscp].value)
      return {at_port, how_to_pause(priority)};
    if (protected_dscps.empty())
      return {port_->priority_of[dscp].where,
              fmt::format("map DSCP {} to a traffic class of its own, and add that to pfc_enable",
                          dscp)};
    const auto first = static_cast<uint8_t>(
        std::ranges::count(protected_dscps, 3) != 0 ? 3 : protected_dscps.front());
    return {port_->priority_of[dscp].where,
            fmt::format(
                "map DSCP {} to traffic class {}; or {}", dscp, priority_of(first),
                hosts_.is_of_policy
                    ? fmt::format("give the policy's class `dscp: {}`", first)
                    : fmt::format("if the hosts send RoCE with DSCP {}, say so with --roce-dscp",
                                  first))};
  }

  std::string how_to_pause(Priority priority) const {
    const Priority group = port_->queues[priority].group;
    // Lossy classes share group 0.
    if (group == priority || group != 0)
      return fmt::format("enable PFC on the port: add {} to its pfc_enable", group);
    return fmt::format(
        "in the port's tc_to_pg_map, map traffic class {0} to group {0}{1}", priority,
        (port_->pfc_enabled & mask_of(priority)) != 0 ? "" : ", and add that to its pfc_enable");
  }

  void report_lossy(uint8_t dscp) {
    std::vector<int> protected_dscps;
    for (uint8_t other = 0; other <= kHighestDscp; ++other) {
      if (port_->priority_of[other].value && port_->queue_of_dscp(other).lossless.value)
        protected_dscps.push_back(other);
    }
    const auto [where, fix] = remedy_for_lossy(dscp, protected_dscps);
    // A further class has to be asked for by its DSCP, so its users may know.
    add({Rule::lossy_roce, dscp == hosts_.roce_dscps.front() ? Severity::error : Severity::warning,
         where, fmt::format("RoCE's DSCP {} is in a lossy class", dscp),
         fmt::format("DSCP {} leads to priority {}, and PFC protects {}", dscp, priority_of(dscp),
                     protected_dscps.empty()
                         ? "no DSCP"
                         : fmt::format("only DSCP {}", fmt::join(protected_dscps, ", "))),
         fix});
  }

  // ECN looks at an egress queue and PFC at each ingress, so the least congestion is the test: two
  // ports that send to one.
  void check_marking(Priority priority, const QueueSettings& queue) {
    const Advice& advice = port_->advice[priority];
    if (!queue.ecn.value) {
      return add({Rule::pause_before_mark, Severity::warning, queue.ecn.where,
                  fmt::format("priority {} pauses and never marks", priority),
                  advice.why_unmarked + ", so senders never slow down", advice.to_mark});
    }
    if (!queue.buffer.value) return;
    const PfcSettings& pfc = *queue.buffer.value;
    const Bytes pool = device_.pool ? device_.pool->value : 0_B;
    if (!pfc.threshold && pool <= 0_B) return;
    const Bytes depth =
        pfc.threshold ? *pfc.threshold * 2 : pool.scaled(2 * pfc.alpha / (1 + 2 * pfc.alpha));
    const Marking& ecn = *queue.ecn.value;
    if (ecn.kmax <= depth) return;
    const bool is_silent = ecn.kmin >= depth;
    const std::string sum = pfc.threshold ? fmt::format("2 x {}", approximately(*pfc.threshold))
                                          : fmt::format("2 x {0} x {1} / (1 + 2 x {0})", pfc.alpha,
                                                        approximately(pool));
    std::string otherwise = ", or raise " + words("pfc.alpha", "dynamic_th");
    if (pfc.threshold) otherwise = ", or raise " + words("pfc.threshold", "static_th");
    // No alpha lets a queue outgrow the pool.
    if (!pfc.threshold && ecn.kmax > pool.scaled(2 * kMaxPfcAlpha / (1 + 2 * kMaxPfcAlpha)))
      otherwise = "";
    add({Rule::pause_before_mark,
         is_silent && !queue.is_ecn_left_to_weir ? Severity::error : Severity::warning,
         queue.ecn.where,
         fmt::format("priority {} pauses before it marks{}", priority,
                     is_silent ? "" : " every packet"),
         fmt::format("two senders are paused at a queue of {} = {}, and {} is {}", sum,
                     approximately(depth), is_silent ? "Kmin" : "Kmax",
                     approximately(is_silent ? ecn.kmin : ecn.kmax)),
         fmt::format("bring {} below {}{}", advice.thresholds, approximately(depth), otherwise)});
  }

  void check_headroom(Priority priority, const PfcSettings& pfc, const Location& where) {
    constexpr Rate kSlowestFabric = 10_Gbps;
    if (!pfc.headroom) return;
    const Rate rate = port_->rate.value_or(kSlowestFabric);
    const Time round_trip = port_->round_trip.value_or(Time());
    const Bytes frame = port_->largest_frame;
    const Bytes needed = least_headroom(rate, round_trip, frame);
    const Bytes in_model = is_simulated_ ? required_headroom(rate, round_trip, frame) : needed;
    if (*pfc.headroom >= std::max(needed, in_model)) return;
    const bool drops = *pfc.headroom < in_model;
    const std::string cable = fmt::format("{} in {} m of cable both ways at {}",
                                          approximately(bytes_sent_in(round_trip, rate)),
                                          metres_of(round_trip / 2), approximately(rate));
    const std::string sum = is_simulated_ && drops
                                ? fmt::format("{} + 3 frames of {} = {}", cable,
                                              approximately(frame), approximately(in_model))
                                : fmt::format("{} + {} while the peer reacts + 2 frames of {} = {}",
                                              cable, approximately(pause_response(rate)),
                                              approximately(frame), approximately(needed));
    const std::string& other_profile = port_->advice[priority].for_headroom;
    add({Rule::headroom, drops ? Severity::error : Severity::warning, where,
         fmt::format("{} of headroom is too little for {}", approximately(*pfc.headroom),
                     !drops        ? "real NICs, though enough for the model's"
                     : port_->rate ? "the link"
                                   : "any link"),
         "after a pause there may still come " + sum,
         words(fmt::format("raise pfc.headroom of priority {} to {}B, or use auto", priority,
                           std::max(needed, in_model).count()),
               other_profile.empty()
                   ? fmt::format("raise xoff to the figure in the platform's "
                                 "pg_profile_lookup.ini, and to {} at least",
                                 needed.count())
                   : fmt::format("{}, whose xoff is {} or more", other_profile, needed.count()))});
  }

  void report_no_watchdog() {
    add({Rule::watchdog, Severity::warning, port_->watchdog.where, "PFC has no watchdog",
         "one NIC that never stops pausing holds its link for good, and then every link that leads "
         "to it",
         words("add `watchdog: on` to the policy",
               port_->has_watchdog_row
                   ? "add the priorities of the port's pfc_enable to its pfcwd_sw_enable"
                   : "add PFC_WD rows and pfcwd_sw_enable, as `pfcwd start_default` does")});
  }

  void check_static_thresholds() {
    if (!device_.pool) return;
    const Bytes pool = device_.pool->value;
    double promised = 0;
    uint32_t users = 0;
    for (const PortSettings& port : device_.ports) {
      for (const QueueSettings& queue : port.queues) {
        if (!queue.lossless.value || !queue.buffer.value || !queue.buffer.value->threshold)
          continue;
        promised += queue.buffer.value->threshold->over(1_B) * port.count;
        users += port.count;
      }
    }
    if (pool <= 0_B || promised <= pool.over(1_B)) return;
    out_.add({Rule::pools, Severity::warning, device_.pool->where,
              "the static PFC thresholds do not fit the pool",
              fmt::format("{} lossless ingresses may hold {:.3g} MB in all, and the pool is {}",
                          users, promised / 1e6, approximately(pool)),
              fmt::format("lower each to {}, or use {}", approximately(pool / users),
                          words("pfc.alpha", "dynamic_th"))});
  }

  const SwitchSettings& device_;
  const HostTraffic& hosts_;
  bool is_sonic_;
  bool is_simulated_;
  Findings& out_;
  const PortSettings* port_ = nullptr;
};

}  // namespace

HostTraffic host_traffic_of(const Policy& policy) {
  HostTraffic hosts{{}, policy.cnp_dscp};
  for (ClassId id = 0; id < policy.class_count(); ++id) {
    if (policy.classes[id].is_for_roce() || policy.class_of_roce() == id)
      hosts.roce_dscps.push_back(policy.classes[id].dscp);
  }
  return hosts;
}

void audit_switch(const SwitchSettings& device, const HostTraffic& hosts, Vocabulary vocabulary,
                  bool is_simulated, Findings& out) {
  SwitchAudit(device, hosts, vocabulary, is_simulated, out).run();
}

}  // namespace weir::formats
