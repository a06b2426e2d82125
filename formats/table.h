#pragma once

#include <filesystem>

#include "weir/formats/csv.h"

namespace weir::formats {

// A CSV file with a header, read by column name. Every error is an InputError with file and line.
class Table {
 public:
  class Row {
   public:
    Row(const Table& table, size_t index) : table_(&table), index_(index) {}
    const std::string& text(std::string_view column) const;
    double number(std::string_view column) const;

   private:
    const Table* table_;
    size_t index_;
  };

  explicit Table(std::filesystem::path file);

  // They last as long as the table.
  std::vector<Row> rows() const;

 private:
  [[noreturn]] void fail(size_t index, std::string_view problem) const;

  std::filesystem::path file_;
  std::vector<CsvRow> lines_;
  size_t header_ = 0;
};

}  // namespace weir::formats
