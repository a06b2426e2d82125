// A cumulative distribution of flow sizes: a size, and a share that ends at 1 or at 100.
#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <optional>
#include <vector>

#include "weir/formats/convert/rows.h"
#include "weir/formats/import/distribution_heading.h"
#include "weir/formats/import/importers.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

constexpr size_t kMostPoints = 100'000;

// A comma separates only where nothing else does, so that a decimal comma is refused as one.
Row cells_of(const Row& row) {
  const std::string_view line = row.line().substr(0, row.line().find('#'));
  const Row by_semicolon = row.part(line, " \t;\"");
  const bool has_commas = by_semicolon.size() == 1 || by_semicolon.word(0).ends_with(',') ||
                          by_semicolon.word(1) == ",";
  return has_commas ? row.part(line, " \t,\"") : by_semicolon;
}

// Also ".5" and "-1", so that a point is never taken for a heading.
bool looks_like_a_number(std::string_view cell) {
  const size_t first = cell.find_first_not_of("+-.,<>=~'");
  return first != std::string_view::npos && boost::is_digit()(cell[first]);
}

// A spreadsheet writes "#REF!", "#N/A" or "####" for a value that it lacks, in its own language.
void refuse_failed_cell(const Row& line) {
  const Row cells = line.part(line.line(), " \t,;\"");
  const std::string_view first = cells.word(0);
  if (first.size() < 2 || !first.starts_with('#') || looks_like_a_number(first.substr(1)) ||
      std::ranges::any_of(first, boost::is_lower()))
    return;
  const bool is_error = first.ends_with('!') || first.ends_with('?') || first == "#N/A";
  const bool has_share = looks_like_a_number(cells.word(1)) || cells.word(1).starts_with('#');
  const bool has_columns = line.part(line.line(), "\t,;").size() > 1;
  if ((has_share && has_columns) || (is_error && (has_share || cells.size() == 1)))
    line.where().fail(fmt::format(
        "{} is a spreadsheet's error where a size should be; write the size, or remove the line",
        in_quotes(first)));
}

// The rows of the points. The other lines go to `heading`.
std::vector<Row> read_point_rows(const SourceFile& file, Ledger& ledger,
                                 DistributionHeading& heading) {
  Rows rows(file, ledger, Rows::Comments::kept);
  std::vector<Row> points;
  while (const std::optional<Row> line = rows.next()) {
    refuse_failed_cell(*line);
    const Row row = cells_of(*line);
    const Row bare = line->part(line->line(), "# \t,;\"");
    if (row.size() == 0 && bare.size() == 2 && looks_like_a_number(bare.word(0)) &&
        looks_like_a_number(bare.word(1))) {
      line->ignore("points that are commented out");
    } else if (points.empty() && !looks_like_a_number(row.word(0)) &&
               !looks_like_a_number(row.word(1))) {
      heading.read(*line);
      if (row.size() > 0) line->ignore("a heading, but for the unit and order of the columns");
    } else if (row.size() == 0) {
      heading.read_footnote(*line);
    } else {
      if (points.size() == kMostPoints)
        row.where().fail("the limit is 100,000 points; thin them out");
      points.push_back(row);
    }
    line->take(line->line());  // its separators, and any remark
  }
  return points;
}

}  // namespace

void import_distribution(SourceFiles files, Flags& flags, Ledger& ledger, Draft& out) {
  const SourceFile& file = only_file(files);
  DistributionHeading heading;
  std::optional<Bytes> unit;
  const auto read_size = [&](const Field& size) {
    if (size.text().ends_with('B')) return size.quantity(0_B, kLargestSize);
    if (!unit) unit = heading.unit(flags, out);
    return Bytes(std::llround(size.number(0, kLargestSize.over(*unit)) * unit->over(1_B)));
  };
  std::vector<std::pair<Bytes, double>> points;
  Location last = start_of(file);
  bool has_percent_signs = false;
  for (const Row& row : read_point_rows(file, ledger, heading)) {
    last = row.where();
    if (row.size() != 2)
      last.fail(
          "a point is a size and a cumulative share; keep only those two columns, and give "
          "--size-unit if the sizes are packets");
    const size_t size_at = heading.has_share_first() ? 1 : 0;
    const std::string_view share = row.word(1 - size_at);
    has_percent_signs |= share.ends_with('%');
    const Bytes size = read_size(row.at(size_at, "the size"));
    const std::pair point(size,
                          row.field(share.substr(0, share.find_last_not_of('%') + 1), "the share")
                              .number(0, 100.0001));
    if (!points.empty() &&
        (point.first < points.back().first || point.second < points.back().second))
      last.fail("this point is below the one before; list them by size, with cumulative shares");
    points.push_back(point);
  }
  const double whole = points.empty() ? 0 : points.back().second;
  if (std::abs(whole - 100) > 1e-4 && (std::abs(whole - 1) > 1e-6 || has_percent_signs))
    last.fail("a distribution ends at a share of 1 or of 100; add the point for the largest size");
  out.line("sizes:");
  for (const auto& [size, share] : points)
    out.line("  - [{}, {:.10g}%]", size == 0_B ? "0" : to_string(size), share * 100 / whole);
  out.assumed("sizes are spread evenly between two points");
}

}  // namespace weir::formats
