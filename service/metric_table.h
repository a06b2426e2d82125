#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string_view>

namespace weir::service {

struct Metric {
  std::string_view name;    // without the table's prefix
  std::string_view labels;  // their names, with spaces between
  std::string_view help;

  constexpr bool is_counter() const { return name.ends_with("_total"); }
};

enum class MetricRow : size_t {};

// Every Prometheus metric of one daemon. A Scrape serves only its rows, and `./dev generate`
// writes them into docs/reference/metrics.md.
struct MetricTable {
  std::string_view prefix;
  std::span<const Metric> rows;

  // A name that is not listed does not compile.
  consteval MetricRow operator[](std::string_view name) const {
    for (size_t row = 0; row < rows.size(); ++row) {
      if (rows[row].name == name) return MetricRow{row};
    }
    throw std::logic_error("the table has no such metric");
  }
};

}  // namespace weir::service
