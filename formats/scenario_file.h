// Scenario and policy files. docs/reference/keys.md is their reference.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "weir/core/scenario/scenario.h"
#include "weir/core/workload/recording.h"
#include "weir/formats/keys/format.h"

namespace weir::formats {

struct LoadedScenario {
  Scenario scenario;
  std::string resolved;  // as YAML, with the policy file, the overrides and every default filled in
};

// Each override is "KEY=VALUE". All of these throw InputError.
LoadedScenario load_scenario(const std::filesystem::path& path,
                             std::span<const std::string> overrides = {},
                             Workloads workloads = Workloads::needed);
// `path` names the text in messages, and a policy file is looked for beside it.
LoadedScenario parse_scenario(std::string_view text, const std::filesystem::path& path,
                              std::span<const std::string> overrides = {},
                              Workloads workloads = Workloads::needed);
// The topology, policy and transport of a scenario, which need have nothing else.
LoadedScenario load_fabric(const std::filesystem::path& path,
                           std::span<const std::string> overrides = {});
struct LoadedVariant {
  std::string name;
  LoadedScenario loaded;
};
// Each that the file lists under `variants`; the overrides come on top.
std::vector<LoadedVariant> load_variants(const std::filesystem::path& path,
                                         std::span<const std::string> overrides = {});
// A resolved scenario with another seed, which is all that a seed changes in it.
std::string with_seed(std::string resolved, uint64_t seed);
// The resolved scenario, with each workload of commands replaced by its recording.
std::string with_recordings(const LoadedScenario& loaded,
                            const std::map<size_t, Recording>& by_workload);
// Its resolved policy, as the text of a policy file.
std::string policy_file_of(const LoadedScenario& loaded);
Policy parse_policy(std::string_view text, const std::filesystem::path& path);
// For an agent, which has fewer rate controls.
Policy parse_host_policy(std::string_view text, const std::filesystem::path& path);

}  // namespace weir::formats
