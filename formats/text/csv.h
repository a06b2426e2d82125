// CSV as RFC 4180 has it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::formats {

// A cell for text from a user. One that a spreadsheet would run as a formula gets a leading '.
std::string csv_text(std::string_view text);

using CsvRow = std::vector<std::string>;

// Undoes csv_text().
std::vector<CsvRow> parse_csv(std::string_view text);
void for_each_csv_row(std::string_view text, const std::function<void(CsvRow&)>& visit);

}  // namespace weir::formats
