// Fits a calibration to logs of nccl-tests. See docs/reference/calibration.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/formats/import/nccl_measurements.h"

namespace weir::experiments {

struct Prediction {
  Bytes size;
  Time measured;
  Time predicted;
  Time uncalibrated;   // by the preset that the fit started from
  std::string method;  // "tree LL128"
  bool is_simulated;   // else estimated, since its packets would take too long
};

struct FittedParameter {
  std::string_view key;
  std::string_view meaning;
  std::string value;
  std::string preset_value;
  // One that is not may still have moved, where the logs fix only a sum or a bound of which it is a
  // part.
  bool is_determined;
};

struct Fit {
  Calibration calibration;
  std::vector<std::vector<Prediction>> tests;  // as Measurements::tests
  std::vector<FittedParameter> parameters;
};

// The packet hops of one round of simulations, of which a fit makes four.
inline constexpr double kUsualWork = 30e6;

// The preset for the hardware that the logs show.
Calibration preset_for(const formats::nccl::Measurements& measurements);

// The CPU, NVLS and LL128 decide what NCCL ran, and few logs name them. Their times do.
Calibration with_likeliest_features(const formats::nccl::Measurements& measurements,
                                    const Calibration& preset);

// The same logs always give the same fit.
Fit fit_calibration(const formats::nccl::Measurements& measurements, double work = kUsualWork);

}  // namespace weir::experiments
