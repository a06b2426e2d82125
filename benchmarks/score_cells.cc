#include "weir/benchmarks/score_cells.h"

#include <fmt/format.h>

#include "weir/core/results/figure_name.h"

namespace weir::bench {

using experiments::Score;

std::string row(const Cells& cells) { return fmt::format("| {} |\n", fmt::join(cells, " | ")); }

std::string header(const Cells& titles) {
  std::string rule = "|";
  for (size_t i = 0; i < titles.size(); ++i) rule += "---|";
  return row(titles) + rule + '\n';
}

std::string mark(const Score& score) { return score.meets_objective() ? "" : " \u2717"; }

std::string absolute(const Score& score, std::string_view goal) {
  if (!score.failure.empty()) return "failed";
  const experiments::Estimate figure = experiments::estimate(score.goals);
  const bool is_time = has_unit(goal, FigureUnit::microseconds);
  const bool in_ms = is_time && figure.mean >= 10'000;
  const double unit = in_ms ? 1000 : 1;
  return fmt::format("{:.1f} \u00b1 {:.1f}{}{}", figure.mean / unit, figure.margin / unit,
                     in_ms     ? " ms"
                     : is_time ? " us"
                               : "",
                     mark(score));
}

std::string relative(const Score& score, const Score& base) {
  if (!score.failure.empty()) return "failed";
  if (!base.failure.empty()) return "-";
  const experiments::Estimate ratio = experiments::ratio_of_means(score.goals, base.goals);
  // A margin either side stands for a ratio's interval only while it is small beside the ratio.
  if (ratio.margin > ratio.mean / 2)
    return fmt::format("{:+.1f}%, on too few seeds{}", 100 * (ratio.mean - 1), mark(score));
  return fmt::format("{:+.1f} \u00b1 {:.1f}%{}", 100 * (ratio.mean - 1), 100 * ratio.margin,
                     mark(score));
}

}  // namespace weir::bench
