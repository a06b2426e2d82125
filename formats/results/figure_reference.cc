#include "weir/formats/results/figure_reference.h"

#include <fmt/format.h>

#include <array>

#include "weir/core/results/figure_table.h"

namespace weir::formats {

std::string figure_reference() {
  constexpr auto kUnits = std::to_array<std::string_view>(
      {"count", "ratio", "us", "bytes", "GB/s", "true or false", "text"});
  static_assert(kUnits.size() == static_cast<size_t>(FigureUnit::text) + 1);
  std::string table = "| Figure | Unit | Definition |\n|---|---|---|\n";
  for (const FigureRow& row : kFigureTable) {
    std::string help(row.help);
    if (!row.members.empty()) help += fmt::format(". It has `{}`", fmt::join(row.members, "`, `"));
    if (!row.groups.empty())
      help += fmt::format(" under each of `{}`", fmt::join(row.groups, "`, `"));
    table +=
        fmt::format("| `{}` | {} | {} |\n", row.name, kUnits[static_cast<size_t>(row.unit)], help);
  }
  return table;
}

}  // namespace weir::formats
