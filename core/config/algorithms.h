// The settings of the rate controls that act on ACKs. A rate that is left out follows the link's.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "weir/core/units.h"

namespace weir {

// The defaults are those of HPCC's simulator.
struct TimelySettings {
  Time t_low = 50_us;
  Time t_high = 500_us;
  Time min_rtt = 20_us;
  double alpha = 0.875;
  double beta = 0.8;
  std::optional<Rate> additive_step;  // left out: 1/1000 of the line rate
  Rate min_rate = 100_Mbps;
};

// The defaults are htsim's, but for the least window. Windows are in packets.
struct SwiftSettings {
  Time base_target = 20_us;
  Time per_hop = 3053_ns;
  Time scaling_range = 100_us;
  double scaling_min_window = 0.1;
  double scaling_max_window = 100;
  double additive_step = 1;
  double beta = 0.8;
  double max_decrease = 0.5;
  double min_window = 0.01;
  double max_window = 1000;
};

// The defaults are those of HPCC's simulator.
struct HpccSettings {
  double target = 0.95;
  uint32_t max_stage = 5;
  std::optional<Rate> additive_step;  // left out: 1/2500 of the line rate
  Rate min_rate = 100_Mbps;
};

// A user's own, in C.
struct OwnAlgorithm {
  std::string file;  // for messages
  std::string source;
  std::map<std::string, int64_t> parameters{};  // macros
  bool has_telemetry = false;

  bool is_built_like(const OwnAlgorithm& other) const {
    return source == other.source && parameters == other.parameters;
  }
};

}  // namespace weir
