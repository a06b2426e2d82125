#include "weir/formats/text/csv.h"

#include <boost/algorithm/string/replace.hpp>
#include <utility>

namespace weir::formats {
namespace {

bool needs_guard(std::string_view text) {
  return !text.empty() &&
         std::string_view("=+-@'\t\r").find(text.front()) != std::string_view::npos;
}

}  // namespace

std::string csv_text(std::string_view text) {
  std::string cell = (needs_guard(text) ? "'" : "") + std::string(text);
  if (cell.find_first_of(",\"\n\r") == std::string::npos) return cell;
  return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

std::vector<CsvRow> parse_csv(std::string_view text) {
  std::vector<CsvRow> rows;
  for_each_csv_row(text, [&](CsvRow& row) { rows.push_back(std::move(row)); });
  return rows;
}

void for_each_csv_row(std::string_view text, const std::function<void(CsvRow&)>& visit) {
  CsvRow row;
  std::string cell;
  bool inside_quotes = false;
  char previous = 0;
  for (const char c : text) {
    if (c == '"') {
      if (!inside_quotes && previous == '"') cell += c;
      inside_quotes = !inside_quotes;
    } else if (inside_quotes || (c != ',' && c != '\n')) {
      cell += c;
    } else {
      if (cell.starts_with('\'')) cell.erase(0, 1);
      row.push_back(std::exchange(cell, {}));
      if (c == '\n') {
        visit(row);
        row.clear();
      }
    }
    previous = c;
  }
}

}  // namespace weir::formats
