#include "weir/experiments/counters/counter_words.h"

#include <set>

#include "weir/core/error.h"
#include "weir/experiments/wording.h"

namespace weir::experiments {
namespace {

using formats::counters::PortDescription;
using formats::dumps::SavedSwitch;

constexpr size_t kMostInList = 5;
constexpr size_t kMostSourcesListed = 12;

// What counters cannot tell without the port's neighbour is not said.
std::string cause_in_words(const Incident& incident, const PortDescription& port) {
  if (port.neighbour.empty() && incident.cause == Cause::slow_receiver) return "Pauses";
  if (port.neighbour.empty() && incident.cause == Cause::incast) return "Congestion";
  if (incident.cause == Cause::storm) return "Pause storm";
  std::string name(kCauseNames[static_cast<size_t>(incident.cause)]);
  name.front() = static_cast<char>(std::toupper(name.front()));
  return name;
}

std::string remedy_for(const Incident& incident, const PortDescription& port) {
  const std::string& peer = port.neighbour;
  if (peer.empty() && incident.cause == Cause::slow_receiver)
    return "If its neighbour is a host, that takes data too slowly. If it is a switch, the cause "
           "lies beyond it.";
  if (peer.empty() && incident.cause == Cause::incast)
    return "More came for this port than its link carries.";
  switch (incident.cause) {
    case Cause::deadlock:
      return "Queues pause each other in a circle. Look for a routing loop, and turn on the PFC "
             "watchdog.";
    case Cause::storm:
      return fmt::format(
          "{} pauses it without a break. Reset that NIC; the PFC watchdog limits "
          "the harm meanwhile.",
          peer.empty() ? "Its neighbour" : peer);
    case Cause::slow_receiver:
      return fmt::format(
          "Look at how fast {} drains its NIC; the ECN thresholds are not the cause.", peer);
    case Cause::link_failure:
      return "Its link is down, and routes still lead to it.";
    case Cause::incast:
      return "Several senders outrun one host's link. Mark earlier, or stagger the senders.";
    case Cause::hash_collision:
      return "An equal link carries at most three quarters as much. Pin the flows apart, as the "
             "controller's `placement` does, or give each connection more queue pairs.";
    case Cause::oversubscription:
      break;
  }
  return "No equal link is known to be emptier, so other paths would not help.";
}

std::string counts_in_words(const Incident& incident) {
  std::vector<std::string> counts;
  if (incident.marks > 0) counts.push_back("marked " + counted(incident.marks, "packet"));
  if (incident.drops > 0) counts.push_back("dropped " + counted(incident.drops, "packet"));
  if (incident.pauses_received > 0)
    counts.push_back("got " + counted(incident.pauses_received, "pause frame"));
  if (incident.peak > 0_B) counts.push_back("reached " + approximately(incident.peak));
  return counts.empty() ? "" : fmt::format("The queue {}.", in_a_list(counts));
}

bool had_a_part(const ObservedFabric& fabric, const Incident& incident, const std::string& port) {
  return fabric.is_called(incident.port, port) ||
         std::ranges::any_of(incident.pauses, [&](const auto& pause) {
           return fabric.is_called(pause.first, port);
         });
}

std::string under_title(std::string_view title, const std::vector<std::string>& lines) {
  return lines.empty() ? "" : fmt::format("\n{}:\n  {}\n", title, fmt::join(lines, "\n  "));
}

std::vector<std::string> names_of_files(const std::vector<std::filesystem::path>& files) {
  return {files.begin(), files.end()};
}

}  // namespace

CounterFinding describe(const CounterAnalysis& analysis, const Incident& incident) {
  const ObservedFabric& fabric = analysis.fabric();
  const PortDescription& port = *fabric.description_of(incident.port);
  CounterFinding finding{fmt::format("{} at {}, queue {}", cause_in_words(incident, port),
                                     fabric.name_of(incident.port), incident.traffic_class),
                         {counts_in_words(incident)}};
  if (!analysis.has_only_totals()) {
    finding.heading +=
        fmt::format(": for {}, between {} and {}", approximately(incident.duration),
                    approximately(std::max(Time(), incident.from)), approximately(incident.until));
    if (port.speed > Rate() && incident.sent > 0_B) {
      finding.sentences.push_back(
          fmt::format("It carried {:.0f}% of its link's rate.",
                      100 * time_to_send(incident.sent, port.speed).over(incident.duration)));
    }
    if (incident.root_paused > Time()) {
      finding.sentences.push_back(fmt::format("It was paused for {:.0f}% of that time.",
                                              100 * incident.root_paused.over(incident.duration)));
    }
  }
  std::vector<std::string> paused;
  for (const auto& [other, pause] : incident.pauses) {
    if (other != far_port(incident.port)) paused.push_back(fabric.name_of(other));
  }
  if (!paused.empty())
    finding.sentences.push_back(
        fmt::format("Its pauses spread to {}.", in_a_list(paused, kMostInList)));
  finding.sentences.push_back(remedy_for(incident, port));
  std::erase(finding.sentences, "");
  return finding;
}

std::string headline_of(const CounterAnalysis& analysis) {
  const formats::dumps::SavedCounters& saved = analysis.saved();
  if (saved.switches.empty()) return "No switch's counters were given, so no port can be named.";
  if (!analysis.has_only_totals() && analysis.rounds().size() < 2)
    return "The recording has too few readings to show anything; record for longer.";
  const std::vector<Incident>& incidents = analysis.incidents();
  if (incidents.empty())
    return "No queue marked, was paused or dropped, as far as these counters show.";
  return fmt::format("The counters show {}{}. The worst: {}.",
                     incidents.size() == kIncidentsKept ? "at least " : "",
                     counted(incidents.size(), "incident"),
                     describe(analysis, incidents.front()).heading);
}

std::vector<std::string> describe_sources(const CounterAnalysis& analysis) {
  const formats::dumps::SavedCounters& saved = analysis.saved();
  std::vector<std::string> lines;
  for (const SavedSwitch& each : saved.switches) {
    const std::string span =
        analysis.has_only_totals() || each.readings.empty()
            ? ""
            : fmt::format(", {} over {}", counted(each.readings.size(), "reading"),
                          approximately(each.readings.back().at - each.readings.front().at));
    lines.push_back(fmt::format("{}: {}{}, from {}", each.description.name,
                                counted(each.description.ports.size(), "port"), span,
                                in_a_list(names_of_files(each.files), kMostInList)));
  }
  if (lines.size() > kMostSourcesListed) {
    lines.resize(kMostSourcesListed - 1);
    lines.push_back(fmt::format("and {} more switches", saved.switches.size() - lines.size()));
  }
  if (!saved.nics.empty()) lines.push_back("the counters of " + counted(saved.nics.size(), "NIC"));
  std::set<std::string> devices;
  for (const formats::Cable& cable : saved.cables) devices.insert({cable.device, cable.far_device});
  if (!devices.empty()) {
    lines.push_back(fmt::format("a cabling list of {} between {}",
                                counted(saved.cables.size(), "link"),
                                counted(devices.size(), "device")));
  }
  if (!saved.unread.empty())
    lines.push_back("no counters were found in " +
                    in_a_list(names_of_files(saved.unread), kMostInList));
  if (analysis.has_only_totals() && !saved.switches.empty()) {
    lines.emplace_back(
        "These are totals since the counters were cleared, so they do not say when. `weir observe` "
        "does.");
  }
  return lines;
}

std::vector<std::string> describe_nics(const CounterAnalysis& analysis) {
  std::vector<std::string> lines;
  for (const auto& [name, counts] : analysis.saved().nics) {
    const size_t before = lines.size();
    bool has_lost = false;
    for (const formats::counters::NicCounter& counter : formats::counters::kNicCounters) {
      const auto count = counts.find(counter.name);
      if (count == counts.end() || count->second == 0) continue;
      lines.push_back(
          fmt::format("{}: {} is {}: {}", name, counter.name, count->second, counter.meaning));
      has_lost |= counter.is_of_loss;
    }
    if (has_lost)
      lines.push_back(
          name + " has lost or reordered packets. Check that its class is lossless on every hop.");
    if (lines.size() == before) lines.push_back(name + " counted no congestion and no loss.");
  }
  return lines;
}

std::vector<std::string> describe_gaps(const CounterAnalysis& analysis) {
  // By what is to be said of them.
  std::map<std::string, std::vector<std::string>> lacking;
  for (const SavedSwitch& each : analysis.saved().switches) {
    const std::string& name = each.description.name;
    if (each.readings.empty()) {
      lacking["no reading at all. See whether its agent runs"].push_back(name);
      continue;
    }
    for (const formats::counters::Gap& gap : formats::counters::find_gaps(each.readings.front())) {
      const bool can_be_shown = each.form == SavedSwitch::Form::show;
      lacking[fmt::format("without {}, {}. {}", gap.what, gap.cost,
                          !can_be_shown ? fmt::format("To turn on: {}", gap.to_turn_on)
                          : gap.shown_by.empty()
                              ? "A dump of COUNTERS_DB may have it"
                              : fmt::format("Add the output of `{}`", gap.shown_by))]
          .push_back(name);
    }
    if (std::ranges::all_of(each.description.ports, &std::string::empty,
                            &PortDescription::neighbour)) {
      lacking
          ["without its ports' neighbours, an incast cannot be told from a hash collision. Add "
           "its CONFIG_DB, or a cabling list that names it"]
              .push_back(name);
    }
    if (each.form == SavedSwitch::Form::recording &&
        each.description.queue_interval >
            analysis.fabric().config().policy.controller.interval * 2) {
      lacking[fmt::format("it polls its queues only every {}. To poll faster: counterpoll queue "
                          "interval 100",
                          approximately(each.description.queue_interval))]
          .push_back(name);
    }
  }
  for (const auto& [name, counts] : analysis.saved().nics) {
    if (!counts.contains(formats::counters::kCnpsHandled)) {
      lacking
          ["without the counters of CNPs, DCQCN cannot be seen at work. mlx5 has rp_cnp_handled "
           "and np_cnp_sent in hw_counters, on a port in Ethernet mode"]
              .push_back(name);
    }
  }
  std::vector<std::string> lines;
  lines.reserve(lacking.size());
  for (const auto& [gap, names] : lacking)
    lines.push_back(fmt::format("{}: {}.", in_a_list(names, kMostInList), gap));
  std::ranges::sort(lines);
  return lines;
}

std::string explain_counters(const CounterAnalysis& analysis, size_t most,
                             const std::optional<std::string>& port) {
  const ObservedFabric& fabric = analysis.fabric();
  bool is_known = !port;
  for (PortId id = 0; !is_known && id < fabric.config().topology.port_count(); ++id)
    is_known = fabric.is_called(id, *port);
  if (!is_known) {
    throw InputError(
        fmt::format("--port: the counters have no port {}; name one like Ethernet0 or "
                    "leaf0:Ethernet0",
                    formats::in_quotes(*port)));
  }
  std::string text = port ? "" : headline_of(analysis) + '\n';
  size_t count = 0;
  for (const Incident& incident : analysis.incidents()) {
    if ((port && !had_a_part(fabric, incident, *port)) || ++count > most) continue;
    const auto [heading, sentences] = describe(analysis, incident);
    text += fmt::format("\n{}. {}\n   {}\n", count, heading, fmt::join(sentences, "\n   "));
  }
  if (port && count == 0) text += fmt::format("No incident involves {}.\n", *port);
  if (count > most)
    text += fmt::format("\n--all shows {}.\n", counted(count - most, "milder incident"));
  return text + under_title("NICs", describe_nics(analysis)) +
         under_title("Missing", describe_gaps(analysis)) +
         under_title("Read", describe_sources(analysis));
}

}  // namespace weir::experiments
