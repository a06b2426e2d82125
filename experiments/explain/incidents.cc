#include "weir/experiments/explain/incidents.h"

#include <nlohmann/json.hpp>
#include <set>

#include "weir/core/error.h"
#include "weir/core/telemetry/incident_log.h"
#include "weir/experiments/explain/advice.h"
#include "weir/experiments/wording.h"
#include "weir/formats/results/result_json.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/text/text.h"

namespace weir::experiments {
namespace {

using Json = nlohmann::json;

constexpr size_t kMostNamed = 5;
constexpr size_t kDeepestShown = 8;

std::string text(const Json& object, const char* key) { return object.at(key); }
double number(const Json& object, const char* key) { return object.at(key); }
std::string duration(const Json& object, const char* key) {
  return in_words(number(object, key), 1_us);
}

// No switch times the pauses that it sends to a host, and there the file has 0.
std::string held_for(const Json& object) {
  return number(object, "paused_us") == 0 ? "" : " for " + duration(object, "paused_us");
}

std::string flow_name(const Json& flow) {
  return fmt::format("{} to {} in '{}'", text(flow, "src"), text(flow, "dst"),
                     text(flow, "workload"));
}

std::string victim_name(const Json& flow) {
  return fmt::format("{}, held{}", flow_name(flow), held_for(flow));
}

// Two GPUs may have several queue pairs between them. The first stands for all, as the file has
// the largest first. It keeps only `most_kept`.
std::string list_flows(const Json& flows, std::string (*name_of)(const Json&),
                       std::string_view separator, size_t most_kept) {
  std::set<std::string> seen;
  std::vector<std::string> names;
  for (const Json& flow : flows) {
    if (seen.insert(flow_name(flow)).second) names.push_back(name_of(flow));
  }
  if (names.size() > kMostNamed) {
    names[kMostNamed - 1] =
        fmt::format("and {}{} more", flows.size() < most_kept ? "" : "at least ",
                    names.size() - kMostNamed + 1);
    names.resize(kMostNamed);
  }
  return fmt::format("{}", fmt::join(names, separator));
}

IncidentFacts facts_of(const Json& incident) {
  std::vector<std::string> workloads;
  for (const Json& flow : incident.at("flows")) workloads.push_back(text(flow, "workload"));
  return {static_cast<Cause>(std::ranges::find(kCauseNames, text(incident, "cause")) -
                             kCauseNames.begin()),
          text(incident, "port"),
          text(incident, "peer"),
          text(incident, "class"),
          incident.at("most_flows"),
          number(incident, "queue_peak_bytes"),
          number(incident, "utilisation"),
          number(incident, "paused_us") / number(incident, "duration_us"),
          incident.at("ecn_marks"),
          incident.at("drops"),
          !incident.at("pauses").empty(),
          workloads};
}

// The ports that were paused because of `behind`, and under each those that it paused in turn.
void add_pause_tree(const Json& pauses, const std::string& behind, size_t depth,
                    std::set<std::string>& shown, std::string& out) {
  std::vector<const Json*> paused;
  for (const Json& pause : pauses) {
    if (pause.at("behind") == behind && !shown.contains(text(pause, "port")))
      paused.push_back(&pause);
  }
  for (const Json* pause : paused) shown.insert(text(*pause, "port"));
  std::ranges::stable_sort(paused, std::greater<>(),
                           [](const Json* pause) { return number(*pause, "paused_us"); });
  const std::string indent(5 + 2 * std::min(depth, kDeepestShown), ' ');
  for (size_t i = 0; i < paused.size(); ++i) {
    std::string below;
    if (depth < 4 * kDeepestShown)
      add_pause_tree(pauses, text(*paused[i], "port"), depth + 1, shown, below);
    if (i < kMostNamed)
      out +=
          fmt::format("{}{}{}\n{}", indent, text(*paused[i], "port"), held_for(*paused[i]), below);
  }
  if (paused.size() > kMostNamed)
    out += fmt::format("{}and {} more\n", indent, paused.size() - kMostNamed);
}

std::string heading_of(const Json& incident) {
  std::string cause = text(incident, "cause");
  cause.front() = static_cast<char>(std::toupper(cause.front()));
  return fmt::format("{} at {}, class '{}': for {}, between {} and {}", cause,
                     text(incident, "port"), text(incident, "class"),
                     duration(incident, "duration_us"), duration(incident, "from_us"),
                     duration(incident, "until_us"));
}

std::string depth_of(const Json& incident) {
  return fmt::format(
      "The queue reached {}, with {} and {}.", in_words(number(incident, "queue_peak_bytes"), 1_B),
      counted(incident.at("ecn_marks"), "mark"), counted(incident.at("drops"), "drop"));
}

std::string list_victims(const Json& incident, std::string_view separator) {
  return list_flows(incident.at("victims"), victim_name, separator, kIncidentVictimsKept);
}

std::string describe(const Json& incident, const Diagnosis& diagnosis, size_t position) {
  const auto& [what, remedy] = diagnosis;
  std::string out = fmt::format("{}. {}\n   {}\n   {}\n", position, heading_of(incident), what,
                                depth_of(incident));
  const std::string flows = list_flows(incident.at("flows"), flow_name, ", ", kIncidentFlowsKept);
  if (!flows.empty()) out += fmt::format("   Through it: {}\n", flows);
  if (!incident.at("pauses").empty()) {
    out += "   It paused, back towards the senders:\n";
    std::set<std::string> shown;
    add_pause_tree(incident.at("pauses"), text(incident, "port"), 0, shown, out);
    const std::string victims = list_victims(incident, "\n     ");
    out += victims.empty() ? "   No flow that was bound elsewhere was held up.\n"
                           : fmt::format("   Victims:\n     {}\n", victims);
  }
  return out + fmt::format("   {}\n\n", remedy);
}

bool involves(const Json& incident, const std::string& port) {
  const Json& pauses = incident.at("pauses");
  return incident.at("port") == port ||
         std::any_of(pauses.begin(), pauses.end(),
                     [&](const Json& pause) { return pause.at("port") == port; });
}

// Calls `use` with the file's list.
template <class Use>
auto with_incidents(const std::filesystem::path& folder, const Use& use) {
  const std::filesystem::path file = folder / formats::kIncidentsFile;
  try {
    const Json json = Json::parse(formats::read_text_file(file));
    if (json.at("format").get<int>() > formats::kResultFormat)
      throw InputError(file.string() + " was written by a later release; upgrade Weir");
    for (const Json& incident : json.at("incidents")) {
      if (std::ranges::count(kCauseNames, text(incident, "cause")) == 0) {
        throw InputError(fmt::format("{} has the unknown cause {}; run the scenario again",
                                     file.string(), formats::in_quotes(text(incident, "cause"))));
      }
    }
    return use(json.at("incidents"));
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("{} is damaged ({}); run the scenario again", file.string(), error.what()));
  }
}

IncidentStory story_of(const Json& incident, const Diagnosis& diagnosis) {
  const auto& [what, remedy] = diagnosis;
  const std::string victims = list_victims(incident, "; ");
  IncidentStory story{
      text(incident, "port"),
      heading_of(incident),
      fmt::format("{} {} {}{}", what, depth_of(incident),
                  victims.empty() ? "" : fmt::format("Victims: {}. ", victims), remedy),
      {}};
  for (const Json& pause : incident.at("pauses"))
    story.pauses.push_back(
        {text(pause, "port"), text(pause, "behind"), number(pause, "paused_us")});
  const Cause cause = facts_of(incident).cause;
  story.is_caused_by_peer = cause == Cause::slow_receiver || cause == Cause::storm;
  for (const Json& flow : incident.at("victims"))
    story.victims.insert(story.victims.end(), {text(flow, "src"), text(flow, "dst")});
  return story;
}

}  // namespace

std::string explain_incidents(const std::filesystem::path& folder, const Scenario& scenario,
                              const formats::Metrics& run, size_t most,
                              const std::optional<std::string>& port) {
  return with_incidents(folder, [&](const Json& incidents) {
    std::string out;
    size_t count = 0;
    for (const Json& incident : incidents) {
      if (port && !involves(incident, *port)) continue;
      if (++count <= most)
        out += describe(incident, diagnose(facts_of(incident), scenario, run), count);
    }
    const bool was_cut = incidents.size() >= kIncidentsKept;
    if (was_cut && (port || count <= most))
      out += fmt::format("The run kept only its {} worst incidents.\n\n", kIncidentsKept);
    if (count == 0)
      return out + (port ? fmt::format("No incident involves {}.\n\n", *port)
                         : "No queue marked, paused, overflowed or passed its delay bound.\n\n");
    return count > most
               ? out + fmt::format("--all shows {}.\n\n", counted(count - most, "milder incident"))
               : out;
  });
}

std::vector<IncidentStory> read_incidents(const std::filesystem::path& folder,
                                          const Scenario& scenario, const formats::Metrics& run) {
  return with_incidents(folder, [&](const Json& incidents) {
    std::vector<IncidentStory> stories;
    for (const Json& incident : incidents)
      stories.push_back(story_of(incident, diagnose(facts_of(incident), scenario, run)));
    return stories;
  });
}

}  // namespace weir::experiments
