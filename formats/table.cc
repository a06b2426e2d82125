#include "weir/formats/table.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <locale>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/text/encoding.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

bool is_blank(const CsvRow& row) { return std::ranges::all_of(row, &std::string::empty); }

}  // namespace

Table::Table(std::filesystem::path file, const std::function<void(Table&, size_t, CsvRow&)>& take)
    : file_(std::move(file)) {
  const std::string text = read_text_file(file_, kLargestResultFile) + '\n';
  require_decoded(text, Location::start_of(file_));
  size_t lines = 0;
  for_each_csv_row(text, [&](CsvRow& cells) {
    const size_t index = lines++;
    for (std::string& cell : cells) boost::trim(cell, std::locale::classic());
    if (is_blank(cells)) return;
    if (!header_.empty()) return take(*this, index, cells);
    header_ = std::move(cells);
    header_index_ = index;
  });
  if (header_.empty()) fail(0, "the file is empty");
}

Table::Table(std::filesystem::path file)
    : Table(std::move(file), [](Table& table, size_t index, CsvRow& cells) {
        table.lines_.emplace_back(index, std::move(cells));
      }) {}

void Table::scan(std::filesystem::path file, const std::function<void(const Row&)>& visit) {
  const Table scanned(std::move(file), [&](Table& table, size_t index, CsvRow& cells) {
    visit(Row(table, index, cells));
  });
}

void Table::fail(size_t index, std::string_view problem) const {
  throw InputError(fmt::format("{}:{}: {}; restore the file, or run the scenario again",
                               file_.string(), index + 1, problem));
}

std::vector<Table::Row> Table::rows() const {
  std::vector<Row> rows;
  rows.reserve(lines_.size());
  for (const auto& [index, cells] : lines_) rows.emplace_back(*this, index, cells);
  return rows;
}

const std::string& Table::Row::text(std::string_view column) const {
  const CsvRow& header = table_->header_;
  const CsvRow& cells = *cells_;
  const auto position = static_cast<size_t>(std::ranges::find(header, column) - header.begin());
  if (position == header.size())
    table_->fail(table_->header_index_, fmt::format("there is no column '{}'", column));
  if (position >= cells.size())
    table_->fail(index_, fmt::format("the row ends before '{}'", column));
  return cells[position];
}

double Table::Row::number(std::string_view column) const {
  const std::string& cell = text(column);
  const std::optional<double> value = parse_number<double>(cell);
  if (!value)
    table_->fail(index_, fmt::format("{} is {}, which is not a number", column, in_quotes(cell)));
  return *value;
}

}  // namespace weir::formats
