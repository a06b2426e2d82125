#include "weir/core/workload/size_distribution.h"

#include <algorithm>

namespace weir {

Bytes SizeDistribution::draw(RandomStream& draws) const {
  const double share = draws.uniform();
  const auto above = std::ranges::upper_bound(points_, share, {}, &Point::share);
  if (above == points_.begin()) return std::max(1_B, above->size);
  const Point& below = *(above - 1);
  const double along = (share - below.share) / (above->share - below.share);
  return std::max(1_B, below.size + (above->size - below.size).scaled(along));
}

double SizeDistribution::mean_bytes() const {
  Point below{points_.front().size, 0};
  double mean = 0;
  for (const Point& point : points_) {
    mean += (point.size + below.size).over(2_B) * (point.share - below.share);
    below = point;
  }
  return std::max(1.0, mean);
}

// Published measurements, as the HPCC project tabulates them: a web search cluster (the DCTCP
// paper), Alibaba's storage in 2019, and Google's RPCs in 2008, of which these are 26 quantiles.
const std::vector<NamedDistribution>& named_distributions() {
  // clang-format off
  static const std::vector<NamedDistribution> distributions{
      {"web-search", SizeDistribution({
          {0_B, 0}, {10_KB, 0.15}, {20_KB, 0.2}, {30_KB, 0.3}, {50_KB, 0.4}, {80_KB, 0.53},
          {200_KB, 0.6}, {1_MB, 0.7}, {2_MB, 0.8}, {5_MB, 0.9}, {10_MB, 0.97}, {30_MB, 1}})},
      {"storage", SizeDistribution({
          {0_B, 0}, {4_KB, 0.2293}, {8_KB, 0.6921}, {16_KB, 0.8061}, {32_KB, 0.9047},
          {64_KB, 0.9353}, {128_KB, 0.9677}, {256_KB, 0.9753}, {2_MB, 1}})},
      {"rpc", SizeDistribution({
          {3_B, 0.0649}, {36_B, 0.1089}, {77_B, 0.2207}, {110_B, 0.3189}, {158_B, 0.4064},
          {268_B, 0.524}, {313_B, 0.6023}, {402_B, 0.7066}, {573_B, 0.8017}, {1755_B, 0.9013},
          {5521_B, 0.9501}, {9596_B, 0.9703}, {13435_B, 0.9802}, {16861_B, 0.985},
          {31013_B, 0.9901}, {51977_B, 0.9925}, {84867_B, 0.995}, {126844_B, 0.997},
          {195778_B, 0.998}, {354938_B, 0.999}, {526844_B, 0.9995}, {1254752_B, 0.9998},
          {2342777_B, 0.9999}, {4672430_B, 0.99996}, {9710291_B, 0.99999}, {15158197_B, 1}})},
  };
  // clang-format on
  return distributions;
}

}  // namespace weir
