#include "weir/formats/scenario_file.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/formats/keys/scenario.h"
#include "weir/formats/scenario/parts.h"
#include "weir/formats/scenario/rate_control.h"
#include "weir/formats/scenario/recording.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/scenario/variants.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace fs = std::filesystem;
namespace {

void sort_sections(Node& root) {
  const Words& order = keys::of<keys::ScenarioFile>().allowed;
  const auto rank = [&](const Node& node) { return std::ranges::find(order, node.key); };
  root.children.sort([&](const Node& a, const Node& b) { return rank(a) < rank(b); });
}

void remove_nulls(Node& node) {
  node.children.remove_if([](const Node& child) { return child.is(Node::Kind::null); });
  for (Node& child : node.children) remove_nulls(child);
}

}  // namespace

LoadedScenario parse_scenario(std::string_view text, const fs::path& path,
                              std::span<const std::string> overrides, Workloads workloads) {
  Node root = parse_with_overrides(text, path, overrides);
  Scenario scenario = read_scenario(Setting(root), workloads);
  Setting(root).remove(keys::of<keys::ScenarioFile>().variants);  // which are no part of this run
  sort_sections(root);
  return {std::move(scenario), std::string(kResolvedMarker) + emit_yaml(root)};
}

LoadedScenario load_scenario(const fs::path& path, std::span<const std::string> overrides,
                             Workloads workloads) {
  return parse_scenario(read_text_file(path), path, overrides, workloads);
}

LoadedScenario load_fabric(const fs::path& path, std::span<const std::string> overrides) {
  Node root = parse_with_overrides(read_text_file(path), path, overrides);
  Scenario fabric = read_fabric(Setting(root));
  return {std::move(fabric), emit_yaml(root)};
}

std::vector<LoadedVariant> load_variants(const fs::path& path,
                                         std::span<const std::string> overrides) {
  const SourceFile file = SourceFile::read(path);
  std::vector<LoadedVariant> loaded;
  for_each_variant(file, overrides, [&](const std::string& name, std::span<const std::string> own) {
    loaded.push_back({name, parse_scenario(file.text, path, own)});
  });
  return loaded;
}

std::string with_seed(std::string resolved, uint64_t seed) {
  constexpr std::string_view kKey = "\nseed: ";
  const size_t start = resolved.find(kKey) + kKey.size();
  return resolved.replace(start, resolved.find('\n', start) - start, std::to_string(seed));
}

std::string with_recordings(const LoadedScenario& loaded,
                            const std::map<size_t, Recording>& by_workload) {
  const Scenario& scenario = loaded.scenario;
  Node root = parse_scenario_file(loaded.resolved, "scenario.yaml");
  for (Node& workload : root.child(keys::of<keys::ScenarioFile>().workloads.name).children) {
    const std::string& name = workload.child(keys::of<keys::Workload>().name.name).text;
    for (const auto& [index, recording] : by_workload) {
      if (scenario.workloads[index].name == name)
        put_recording(recording, scenario.topology, workload);
    }
  }
  return emit_yaml(root);
}

std::string policy_file_of(const LoadedScenario& loaded) {
  Node root = parse_scenario_file(loaded.resolved, "scenario.yaml");
  Node& policy = root.child("policy");
  policy.children.remove_if([](const Node& child) { return child.key == "version"; });
  remove_nulls(policy);
  return fmt::format("version: {}\n{}", kScenarioVersion, emit_yaml(policy));
}

Policy parse_policy(std::string_view text, const fs::path& path) {
  Node root = parse_policy_file(text, path);
  return read_policy(Setting(root), nullptr);
}

Policy parse_host_policy(std::string_view text, const fs::path& path) {
  Node root = parse_policy_file(text, path);
  refuse_lab_rate_controls(Setting(root));
  return read_policy(Setting(root), nullptr);
}

}  // namespace weir::formats
