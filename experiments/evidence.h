// What runs show, and what they do not. Unknown is not zero, and "cannot tell" is not "the same":
// every verdict, comparison and ranking gets both from here.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/experiments/figures.h"
#include "weir/experiments/statistics.h"

namespace weir::experiments {

// The workloads that had not ended when the run did.
std::vector<std::string> unfinished_workloads(const formats::Metrics& run);
// Whether it is a time that those workloads would have made longer. It then ranks nothing, since
// the run that did least would look fastest.
bool is_cut_short(std::string_view metric, std::span<const std::string> unfinished);
// Why no frame of the workloads was put on a link; nothing if one was, or if there are none.
std::optional<std::string> why_nothing_crossed(const formats::Metrics& run);
// Whether they are a simulation and its lab, with something that both worked out for themselves.
bool is_compared_pair(std::span<const formats::Metrics* const> runs);

enum class Finding : uint8_t {
  lower,  // by enough to matter, and beyond the noise
  higher,
  same,  // all of the interval is too small to matter
  too_few_seeds,
  no_figure,
};

struct Change {
  double value = 0;
  double low = 0;  // the ends of its interval
  double high = 0;
  bool is_percent = false;  // of the base; or else in the figure's unit

  bool is_alike_on_every_seed() const;
};

// Of another's figure, against a base's.
struct Difference {
  Figure figure;
  std::optional<double> base{};  // the two means
  std::optional<double> other{};
  Finding finding = Finding::no_figure;
  Change change{};  // unless there is no figure

  // -1 if it is lower, 1 if higher, and otherwise 0.
  int sign() const { return finding == Finding::lower ? -1 : finding == Finding::higher ? 1 : 0; }
  // False if the interval is so wide that its ends would tell a reader nothing.
  bool has_useful_interval() const;
};

enum class Seeds : uint8_t { shared, disjoint };

// The values go by seed, in the figure's unit. A side that lacks the figure has none.
Difference compare_means(const Figure& figure, std::span<const double> base,
                         std::span<const double> other, Seeds seeds = Seeds::shared,
                         double risk = kUsualRisk);

// Of the pairs of contenders that either judge tells apart, those that both put in the same order.
struct RankAgreement {
  int clear = 0;
  int alike = 0;
};

// Each judge gives each contender's values, by seed.
RankAgreement compare_ranks(const Figure& figure, const std::vector<std::vector<double>>& first,
                            const std::vector<std::vector<double>>& second);

}  // namespace weir::experiments
