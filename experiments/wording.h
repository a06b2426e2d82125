// Figures from a run's files, for people.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "weir/core/counted.h"
#include "weir/core/units.h"

namespace weir::experiments {

template <class Q>
std::string in_words(double count, Q unit) {
  constexpr double kLargest = 9e18;
  return approximately(Q(static_cast<int64_t>(std::clamp(count * unit.over(Q(1)), 0.0, kLargest))));
}

using weir::counted;

// "a, b and c". Past `most`, the last ones are counted: "a, b and 5 more".
inline std::string in_a_list(std::vector<std::string> items, size_t most = SIZE_MAX) {
  if (const size_t all = items.size(); all > most) {
    items.resize(most - 1);
    items.push_back(fmt::format("{} more", all - items.size()));
  }
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

// "workload 'a'", or "workloads 'a' and 'b'".
inline std::string workloads_in_words(std::vector<std::string> names) {
  constexpr size_t kMostNamed = 4;
  for (std::string& name : names) name = fmt::format("'{}'", name);
  const std::string_view kind = names.size() == 1 ? "workload" : "workloads";
  return fmt::format("{} {}", kind, in_a_list(std::move(names), kMostNamed));
}

// To that many significant digits, but with all of its whole part and never an exponent.
inline std::string rounded(double value, int digits = 4) {
  if (value == 0 || !std::isfinite(value)) return value == 0 ? "0" : "-";
  const int decimals =
      std::clamp(digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value)))), 0, 9);
  std::string text = fmt::format("{:.{}f}", value, decimals);
  if (decimals != 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// Of fast runs: "skipped 91.2% to 97.5% of the bytes". Nearly all does not read as all.
inline std::string what_was_skipped(const std::vector<double>& shares) {
  if (shares.empty()) return "may have skipped packets";
  const auto in_percent = [](double share) {
    return rounded(std::floor(1000 * share + 1e-6) / 10) + '%';
  };
  const std::string least = in_percent(std::ranges::min(shares));
  const std::string most = in_percent(std::ranges::max(shares));
  return fmt::format("skipped {} of the bytes", least == most ? least : least + " to " + most);
}

}  // namespace weir::experiments
