#pragma once

#include <memory>
#include <string>

#include "weir/experiments/runs/simulator.h"
#include "weir/formats/scenario_file.h"

namespace weir::experiments {

// One run to be made. Runs with the same key give the same result.
struct RunRequest {
  std::string key;
  bool in_lab = false;
  uint64_t seed = 0;
  std::shared_ptr<const std::string> resolved;  // with any seed
  Simulator simulator{};                        // unless it is in the lab

  std::string scenario() const { return formats::with_seed(*resolved, seed); }
  // A hash of the program that makes it.
  const std::string& build() const;
};

// Makes the orders for one scenario's seeds.
class RunSource {
 public:
  // Throws InputError if the request does not suit the scenario.
  RunSource(const formats::LoadedScenario& loaded, const EngineRequest& request);
  // Its key is a hash of the resolved scenario, any tuner's files that it names, and the build.
  // So each engine makes its own runs, and any number of threads gives the same one.
  RunRequest order(uint64_t seed, bool in_lab) const;

 private:
  std::shared_ptr<const std::string> resolved_;
  std::string input_hash_;
  Simulator simulator_;
};

}  // namespace weir::experiments
