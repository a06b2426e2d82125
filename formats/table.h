#pragma once

#include <filesystem>
#include <functional>
#include <utility>

#include "weir/formats/text/csv.h"

namespace weir::formats {

// A CSV file with a header, read by column name. Every error is an InputError with file and line.
class Table {
 public:
  class Row {
   public:
    Row(const Table& table, size_t index, const CsvRow& cells)
        : table_(&table), index_(index), cells_(&cells) {}
    const std::string& text(std::string_view column) const;
    double number(std::string_view column) const;

   private:
    const Table* table_;
    size_t index_;
    const CsvRow* cells_;
  };

  explicit Table(std::filesystem::path file);
  // For a file that may have millions of rows: it keeps none.
  static void scan(std::filesystem::path file, const std::function<void(const Row&)>& visit);

  // They last as long as the table.
  std::vector<Row> rows() const;

 private:
  // `take` is given each line after the header, with its index.
  Table(std::filesystem::path file, const std::function<void(Table&, size_t, CsvRow&)>& take);
  [[noreturn]] void fail(size_t index, std::string_view problem) const;

  std::filesystem::path file_;
  CsvRow header_;
  size_t header_index_ = 0;
  std::vector<std::pair<size_t, CsvRow>> lines_;
};

}  // namespace weir::formats
