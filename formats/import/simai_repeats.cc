#include "weir/formats/import/simai_repeats.h"

#include <algorithm>
#include <array>

namespace weir::formats::simai {
namespace {

// AICB has under 20 rows around its repeats.
constexpr size_t kMostRowsAround = 64;
constexpr std::array kPassesOfRow{&Layer::forward, &Layer::input_gradient, &Layer::weight_gradient};

bool send_the_same(const Layer& a, const Layer& b) {
  return a.name == b.name && a.update == b.update &&
         std::ranges::all_of(kPassesOfRow, [&](const auto pass) {
           return (a.*pass).collective == (b.*pass).collective &&
                  (a.*pass).group == (b.*pass).group && (a.*pass).size == (b.*pass).size;
         });
}

void take_mean_times(std::span<const Layer> run, Repeats& out) {
  const size_t period = out.once.size();
  for (size_t i = 0; i < period; ++i) {
    for (const auto pass : kPassesOfRow) {
      Time& compute = (out.once[i].*pass).compute;
      Time sum;
      for (size_t at = i; at < run.size(); at += period) {
        sum += (run[at].*pass).compute;
        out.is_averaged |= (run[at].*pass).compute != compute;
      }
      compute = 1_ns * static_cast<int64_t>(to_ns(sum) / (run.size() / period));
    }
  }
}

}  // namespace

std::optional<Repeats> find_repeats(std::span<const Layer> rows, uint32_t count) {
  for (size_t period = rows.size() / count; period > 0; --period) {
    const size_t length = period * count;
    if (rows.size() - length > kMostRowsAround) break;
    for (size_t first = 0; first + length <= rows.size(); ++first) {
      const std::span<const Layer> run = rows.subspan(first, length);
      if (!std::ranges::equal(run.subspan(period), run.first(length - period), send_the_same))
        continue;
      const auto copy = [](std::span<const Layer> part) {
        return std::vector<Layer>(part.begin(), part.end());
      };
      Repeats found{copy(rows.first(first)), copy(run.first(period)),
                    copy(rows.subspan(first + length))};
      take_mean_times(run, found);
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace weir::formats::simai
