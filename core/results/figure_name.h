// Names of figures that the compiler checks against the table:
//
//   metrics.value("fabric.drops"_figure)
//   metrics.value("workloads[].fct_us.p99"_figure.of(workload.name))
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "weir/core/results/figure_table.h"

namespace weir {

// The row that has this figure, or group of figures; or null. Lists are written with "[]".
constexpr const FigureRow* find_figure(std::string_view name) {
  for (const FigureRow& row : kFigureTable) {
    if (!name.starts_with(row.name)) continue;
    std::string_view rest = name.substr(row.name.size());
    for (const auto& words : {row.groups, row.members}) {
      const std::string_view part = rest.substr(0, rest.find('.', 1));
      if (part.starts_with('.') &&
          std::find(words.begin(), words.end(), part.substr(1)) != words.end())
        rest.remove_prefix(part.size());
    }
    if (rest.empty()) return &row;
  }
  return nullptr;
}

// A path is a name as result.json's readers and users write it, with a workload's or a class's own
// name in place of "[]": "workloads.job.fct_us.p99".
class FigureName {
 public:
  consteval explicit FigureName(std::string_view name) : name_(name) {
    if (find_figure(name) == nullptr) throw std::logic_error("figure_table.h has no such figure");
  }

  // Its path, if it is not in a list.
  operator std::string() const { return of(""); }
  // Its path for this workload or class. A figure that is not in a list has only the one.
  std::string of(std::string_view item) const;
  // Whether the path is this figure's or one of its members': of any item, or of that one.
  bool covers(std::string_view path) const;
  bool covers(std::string_view path, std::string_view item) const;

 private:
  std::string_view name_;
};

consteval FigureName operator""_figure(const char* name, size_t length) {
  return FigureName({name, length});
}

// Whether the path is that of a figure in this unit.
bool has_unit(std::string_view path, FigureUnit unit);

}  // namespace weir
