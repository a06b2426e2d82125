#include "weir/experiments/explain/advice.h"

#include "weir/core/error.h"
#include "weir/core/packet.h"
#include "weir/core/results/figure_name.h"
#include "weir/core/topology/port_classes.h"
#include "weir/experiments/wording.h"
#include "weir/formats/text/text.h"

namespace weir::experiments {
namespace {

// A class that has less of a congested link than this lost the rest to something.
constexpr double kNearlyAll = 0.85;

class Advisor {
 public:
  Advisor(const IncidentFacts& incident, const Scenario& scenario, const formats::Metrics& run)
      : incident_(incident),
        scenario_(scenario),
        topology_(scenario.topology),
        transport_(scenario.transport),
        run_(run),
        port_(find_port()),
        class_(find_class()) {}

  Diagnosis diagnosis() const {
    const std::string& peer = incident_.peer;
    switch (incident_.cause) {
      case Cause::deadlock:
        return {"Queues pause each other in a circle, and none can drain.",
                "Mend the routes that closed the circle." + about_the_watchdog("break it")};
      case Cause::storm:
        return {peer + " pauses this port without a break, and takes nothing.",
                fmt::format("Look at {}'s NIC; no threshold will help.{}", peer,
                            about_the_watchdog("contain it"))};
      case Cause::slow_receiver:
        return {fmt::format(
                    "{} paused this port {:.0f}% of the time, and took {:.0f}% of the link's rate.",
                    peer, 100 * incident_.paused_share, 100 * incident_.utilisation),
                fmt::format("Look at how fast {} drains its NIC{}.", peer,
                            class_.marks ? "; the ECN thresholds are not the cause" : "")};
      case Cause::link_failure:
        return {"The link was down, and routes still led into it.", for_a_failed_link()};
      case Cause::incast:
        return {fmt::format("Up to {} at once converge on one host.", flows()), for_an_incast()};
      case Cause::hash_collision:
        return {
            incident_.most_flows < 2
                ? "One flow of the class was hashed to this link, while an equal path had room."
                : fmt::format(
                      "Up to {} at once were hashed to this link, while an equal path had room.",
                      flows()),
            for_a_collision()};
      case Cause::oversubscription:
        break;
    }
    return of_a_full_link();
  }

 private:
  PortId find_port() const {
    if (const std::optional<NodeId> peer = topology_.find_node(incident_.peer)) {
      for (const PortId back : topology_.node(*peer).ports) {
        if (topology_.port_name(far_port(back)) == incident_.port) return far_port(back);
      }
    }
    throw foreign("port", incident_.port);
  }

  const TrafficClass& find_class() const {
    for (const TrafficClass& each : scenario_.policy.classes) {
      if (each.name == incident_.traffic_class) return each;
    }
    throw foreign("class", incident_.traffic_class);
  }

  static InputError foreign(std::string_view kind, const std::string& name) {
    return InputError(fmt::format(
        "the run's incidents name the {} {}, which its scenario.yaml lacks; run the scenario again",
        kind, formats::in_quotes(name)));
  }

  std::string flows() const { return counted(incident_.most_flows, "flow"); }
  Rate rate() const { return topology_.port(port_).link.rate; }
  bool is_roce() const { return transport_.kind == TransportKind::roce; }
  const ControllerSettings& controller() const { return scenario_.policy.controller; }
  // The watchdog and a controller that acts are RoCE's, on one lane.
  bool takes_roce_tools() const { return is_roce() && !scenario_.switching.has_second_lanes(); }
  bool can_place() const { return takes_roce_tools() && scenario_.keeps_paths(); }
  std::string reaction_time() const {
    return approximately(controller().interval + controller().delay);
  }

  // Why the controller's changes did not reach the fabric, if they did not.
  std::string about_its_mode() const {
    if (controller().shadow) return "policy.controller.mode is shadow, so it changes nothing.";
    return controller().canaries.empty()
               ? ""
               : "policy.controller.mode is canary, so it changes only some switches.";
  }

  std::string about_the_watchdog(std::string_view effect) const {
    const std::optional<WatchdogSettings>& watchdog = scenario_.policy.watchdog;
    if (!takes_roce_tools()) return "";
    if (!watchdog) return fmt::format(" policy.watchdog is off, and would {}.", effect);
    if (watchdog->action == WatchdogSettings::Action::alert)
      return fmt::format(" The watchdog only alerts; `action: drop` would {}.", effect);
    const std::string wait = approximately(watchdog->detect);
    return run_.value("fabric.watchdog_storms"_figure) == 0.0
               ? fmt::format(" The watchdog did not act, since it waits for {} of pause.", wait)
               : fmt::format(
                     " The watchdog acted after {} of pause; a shorter `detect` loses less time.",
                     wait);
  }

  std::string for_a_failed_link() const {
    if (!topology_.joins_switches(port_)) {
      return topology_.has_bonded_nics()
                 ? fmt::format(
                       "{}'s other NIC takes over when routes change, so a shorter `reroute_after` "
                       "loses less.",
                       incident_.peer)
                 : fmt::format("No other link reaches this NIC of {}, so only mending it helps.",
                               incident_.peer);
    }
    std::string sooner =
        "Routes change only after the fault's `reroute_after`, so a shorter one loses less.";
    if (!can_place()) return sooner;
    if (controller().reads_switches()) return sooner;
    return sooner + (controller().placement
                         ? fmt::format(" Placement is on, and takes up to {} to move a flow.",
                                       reaction_time())
                         : " policy.controller.placement moves flows to another path, if there is "
                           "one, without waiting for that.");
  }

  std::string for_a_collision() const {
    std::string spread = "`load_balancing: adaptive` spreads each flow over all the paths.";
    if (topology_.layout().is_torus())
      return "A torus has one route for each pair, so place the ranks to share fewer links.";
    if (scenario_.switching.balancing == LoadBalancing::flowlet)
      return "A flow changes its path only after a gap. " + spread;
    if (!can_place()) return spread;
    if (!controller().placement)
      return "policy.controller.placement moves long flows apart. " + spread;
    const std::string mode = about_its_mode();
    if (mode.empty() && controller().learns_paths())
      return "Placement is on, and pins flows apart once it has measured the job. In its place, " +
             spread;
    return mode.empty() ? fmt::format(
                              "Placement is on, but moves only long flows, and not in their first "
                              "{}. In its place, {}",
                              reaction_time(), spread)
                        : "Placement is on, but " + mode;
  }

  // Of each flow, with the key that sets it; 0 if there is none.
  std::pair<Bytes, std::string_view> least_window() const {
    Bytes of_workloads;
    for (const WorkloadSpec& spec : scenario_.workloads) {
      if (std::ranges::count(incident_.workloads, spec.name) == 0) continue;
      const std::optional<Bytes> own = spec.pattern->traits().window;
      if (!own) return {transport_.window, "transport.window"};
      of_workloads = std::max(of_workloads, *own);
    }
    if (of_workloads == 0_B || (transport_.window != 0_B && transport_.window <= of_workloads))
      return {transport_.window, "transport.window"};
    return {of_workloads, "`window` in the workload"};
  }

  // The senders have all that they may in this one queue, and a rate cut takes none of it out.
  bool is_held_by_windows() const {
    const double most = least_window().first.over(1_B) * static_cast<double>(incident_.most_flows);
    return most > 0 && incident_.peak_bytes >= 0.75 * most && incident_.drops == 0;
  }

  bool is_harmless() const {
    return incident_.peak_bytes <=
               bytes_sent_in(class_.bounds().queue_delay_p99, rate()).over(1_B) &&
           !incident_.has_paused_others && incident_.drops == 0 &&
           run_.value("fabric.trims"_figure).value_or(0) == 0;
  }

  std::string nothing_to_change() const {
    return fmt::format(
        "It lost nothing, paused nothing and stayed within {} of delay, so nothing needs to "
        "change.",
        approximately(class_.bounds().queue_delay_p99));
  }

  std::string for_an_incast() const {
    if (is_held_by_windows()) {
      const auto [window, key] = least_window();
      return fmt::format(
          "The senders' windows hold the queue at this depth: {} of {} come to {}. A smaller "
          "{} shortens it{}.",
          counted(incident_.most_flows, "window"), approximately(window),
          in_words(static_cast<double>(incident_.most_flows), window), key,
          window == transport_.window && class_.lossless && !incident_.has_paused_others &&
                  is_roce()
              ? "; senders without one would fill it further, towards PFC's threshold"
              : "");
    }
    if (is_harmless()) return nothing_to_change();
    return to_shorten_the_queue() + " Staggered senders avoid it.";
  }

  std::string to_shorten_the_queue() const {
    switch (transport_.kind) {
      case TransportKind::infiniband:
        return "Only credits hold the senders back, so transport.window or a smaller "
               "transport.lane_buffer shortens the queue.";
      case TransportKind::uec:
        return "Each sender starts with a full window, and NSCC shortens the queue only after that "
               "first burst.";
      case TransportKind::tcp:
        return transport_.tcp.control == TcpSettings::Control::cubic
                   ? "Cubic slows only for a loss; `transport.cc: dctcp` keeps the queue short."
                   : "A lower transport.ecn.kmin or transport.initial_window shortens the queue.";
      case TransportKind::roce:
        break;
    }
    if (class_.cc == RateControl::none) {
      return fmt::format(
          "The class has no rate control, so {}; `cc: dcqcn` shortens the queue.",
          class_.lossless ? "only PFC holds the senders back" : "nothing holds the senders back");
    }
    if (!class_.hears_of_marks())
      return fmt::format(
          "{} takes no notice of marks; transport.window bounds what each sender has in the queue.",
          class_.cc_name());
    if (!class_.marks)
      return "The class has `ecn: off`, so its senders never hear of the queue; turn it on.";
    if (incident_.marks == 0) {
      return fmt::format(
          "The queue {} before any packet was marked; set ecn.kmin and ecn.kmax below {}.",
          incident_.drops > 0           ? "overflowed"
          : incident_.has_paused_others ? "paused its senders"
                                        : "grew this deep",
          in_words(incident_.peak_bytes, 1_B));
    }
    if (controller().kind != ControllerKind::fixed && !controller().learns_thresholds() &&
        about_its_mode().empty()) {
      return fmt::format(
          "The tuner cannot act in a burst's first {}; until then, only a lower ecn.kmin and "
          "ecn.kmax or a transport.window shortens the queue.",
          reaction_time());
    }
    // Far above Kmax every packet is marked already, and the depth is what was sent before the
    // cuts.
    const Bytes kmax = initial_thresholds(scenario_.policy, class_, topology_, find_port()).kmax;
    if (incident_.peak_bytes > 4 * kmax.over(1_B)) {
      return fmt::format(
          "That is far above Kmax, {}, since senders start at line rate; transport.window bounds "
          "their first burst.",
          approximately(kmax));
    }
    return "Earlier marks, from a lower ecn.kmin and ecn.kmax, shorten the queue.";
  }

  Diagnosis of_a_full_link() const {
    if (scenario_.policy.classes.size() > 1 && incident_.utilisation < kNearlyAll) {
      const bool yields_to_strict =
          std::ranges::any_of(scenario_.policy.classes, [&](const TrafficClass& other) {
            return other.strict && (!class_.strict || other.priority > class_.priority);
          });
      return {
          fmt::format("Its class had {:.0f}% of this link, and offered more.",
                      100 * incident_.utilisation),
          fmt::format("If other classes took the rest, {} would help.",
                      class_.strict ? yields_to_strict ? "a `max_rate` on the higher strict class"
                                                       : "only a faster link"
                      : yields_to_strict ? "a larger `share`, or a `max_rate` on the strict class,"
                                         : "a larger `share`")};
    }
    if (scenario_.switching.scheduled && incident_.most_flows < 2) {
      return {"Its packets waited at their first switch, for the links between the switches.",
              "Cells add their headers to each frame, so the uplinks need a little more capacity "
              "than the hosts' links have."};
    }
    if (incident_.utilisation < kNearlyAll) {
      return {fmt::format("Bursts queued here, though the link was only {:.0f}% busy.",
                          100 * incident_.utilisation),
              is_harmless() ? nothing_to_change()
                            : "It has capacity to spare, so a faster link would gain little; "
                              "senders that start apart would queue less."};
    }
    const std::string what =
        topology_.joins_switches(port_) && !scenario_.keeps_paths()
            ? "Traffic was spread over the paths, and this one's part filled it."
        : incident_.most_flows < 2 || !topology_.joins_switches(port_)
            ? fmt::format("Traffic arrived faster than this link's {}.", approximately(rate()))
            : fmt::format(
                  "Up to {} at once offered more than this link carries, and no equal path had "
                  "room.",
                  flows());
    const std::string_view about_depth =
        is_held_by_windows()                    ? "; the senders' windows set the queue's depth"
        : is_roce() && class_.reacts_to_marks() ? "; thresholds can only trade delay for throughput"
                                                : "";
    return {what, fmt::format("More capacity here, or less traffic across it, would help{}.",
                              about_depth)};
  }

  const IncidentFacts& incident_;
  const Scenario& scenario_;
  const Topology& topology_;
  const TransportSettings& transport_;
  const formats::Metrics& run_;
  PortId port_;
  const TrafficClass& class_;
};

std::string describe_drops_by_reason(const formats::Metrics& run) {
  std::vector<std::string> parts;
  for (const std::string_view reason : kDropReasonNames) {
    const double count =
        run.value(fmt::format("{}.{}", std::string("fabric.drops_by_reason"_figure), reason))
            .value_or(0);
    if (count > 0) parts.push_back(fmt::format("{:.0f} for {}", count, reason));
  }
  return parts.empty()
             ? ""
             : fmt::format("Packets dropped: {}. ports.csv says where.\n\n", in_a_list(parts));
}

// Against the shortest round trip that the fabric has, so that it never overstates.
std::string describe_small_window(const Scenario& scenario, const formats::Metrics& run) {
  const Topology& topology = scenario.topology;
  const Bytes window = scenario.transport.window;
  if (window == 0_B || run.value("fabric.data_packet_hops"_figure) == 0.0) return "";
  Bytes least(INT64_MAX);
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    for (const PortId nic : topology.node(host).ports) {
      const int64_t links = topology.is_nic(far_port(nic)) ? 1 : 2;
      least = std::min(
          least, bytes_sent_in(topology.round_trip(nic) * links, topology.port(nic).link.rate));
    }
  }
  if (window >= least) return "";
  return fmt::format(
      "transport.window is {}, and even the shortest path holds {}. So one queue pair can use at "
      "most {:.0f}% of its link.\n\n",
      approximately(window), approximately(least), 100 * window.over(least));
}

}  // namespace

Diagnosis diagnose(const IncidentFacts& incident, const Scenario& scenario,
                   const formats::Metrics& run) {
  return Advisor(incident, scenario, run).diagnosis();
}

std::string explain_losses(const Scenario& scenario, const formats::Metrics& run) {
  return describe_drops_by_reason(run) + describe_small_window(scenario, run);
}

}  // namespace weir::experiments
