#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/core/random.h"
#include "weir/core/units.h"

namespace weir {

// A cumulative distribution of sizes, linear between its points.
class SizeDistribution {
 public:
  struct Point {
    Bytes size;
    double share;  // of draws at or below it
  };

  // Both columns rise, and the last share is 1.
  explicit SizeDistribution(std::vector<Point> points) : points_(std::move(points)) {}

  Bytes draw(RandomStream& draws) const;
  double mean_bytes() const;

 private:
  std::vector<Point> points_;
};

struct NamedDistribution {
  std::string_view name;
  SizeDistribution sizes;
};

const std::vector<NamedDistribution>& named_distributions();

}  // namespace weir
