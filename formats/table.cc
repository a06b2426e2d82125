#include "weir/formats/table.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <charconv>

#include "weir/core/error.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/text/encoding.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

bool is_blank(const CsvRow& row) { return std::ranges::all_of(row, &std::string::empty); }

}  // namespace

Table::Table(std::filesystem::path file) : file_(std::move(file)) {
  const std::string text = read_text_file(file_, kLargestResultFile) + '\n';
  require_decoded(text, Location::start_of(file_));
  lines_ = parse_csv(text);
  for (CsvRow& row : lines_) {
    for (std::string& cell : row) boost::trim(cell);
  }
  header_ = static_cast<size_t>(std::ranges::find_if_not(lines_, is_blank) - lines_.begin());
  if (header_ == lines_.size()) fail(0, "the file is empty");
}

void Table::fail(size_t index, std::string_view problem) const {
  throw InputError(fmt::format("{}:{}: {}; restore the file, or run the scenario again",
                               file_.string(), index + 1, problem));
}

std::vector<Table::Row> Table::rows() const {
  std::vector<Row> rows;
  for (size_t index = header_ + 1; index < lines_.size(); ++index) {
    if (!is_blank(lines_[index])) rows.emplace_back(*this, index);
  }
  return rows;
}

const std::string& Table::Row::text(std::string_view column) const {
  const CsvRow& header = table_->lines_[table_->header_];
  const CsvRow& cells = table_->lines_[index_];
  const auto position = static_cast<size_t>(std::ranges::find(header, column) - header.begin());
  if (position == header.size())
    table_->fail(table_->header_, fmt::format("there is no column '{}'", column));
  if (position >= cells.size())
    table_->fail(index_, fmt::format("the row ends before '{}'", column));
  return cells[position];
}

double Table::Row::number(std::string_view column) const {
  const std::string& cell = text(column);
  double value = 0;
  const auto [stop, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || stop != cell.data() + cell.size())
    table_->fail(index_, fmt::format("{} is {}, which is not a number", column, in_quotes(cell)));
  return value;
}

}  // namespace weir::formats
