// Which engine makes a simulation, and how its program is started.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weir/core/scenario/scenario.h"
#include "weir/formats/engine_kind.h"

namespace weir::experiments {

// What the user has asked for.
struct EngineRequest {
  std::optional<formats::EngineKind> engine{};
  std::optional<int> threads{};
};

struct Simulator {
  formats::EngineKind engine = formats::EngineKind::native;
  std::optional<int> threads{};  // left out: as many of its cores as pay for themselves

  // Throws MissingFeature.
  std::filesystem::path program() const;
  // To simulate the scenario in `folder`, with `cores` to itself.
  std::vector<std::string> command(const std::filesystem::path& folder, int cores) const;
};

// Unless one is named, the engine is the native one if that can run the scenario. Throws InputError
// for a request that cannot be met.
Simulator simulator_for(const Scenario& scenario, const EngineRequest& request);

}  // namespace weir::experiments
