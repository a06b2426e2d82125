// AICB writes a stage's rows out once for each micro-batch, and those of a layer for each layer.
#pragma once

#include <optional>
#include <span>

#include "weir/formats/import/simai_layers.h"

namespace weir::formats::simai {

struct Repeats {
  std::vector<Layer> before{};
  std::vector<Layer> once{};  // with the mean compute times of its repeats
  std::vector<Layer> after{};
  bool is_averaged = false;
};

// The longest run of rows that comes `count` times on end, but for its compute times.
std::optional<Repeats> find_repeats(std::span<const Layer> rows, uint32_t count);

}  // namespace weir::formats::simai
