// Files that are lines of words. With a Ledger they record what is read; without, they only look.
#pragma once

#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/formats/convert/ledger.h"
#include "weir/formats/text/text.h"
#include "weir/formats/yaml/field.h"

namespace weir::formats {

// It points into its file's text.
class Row {
 public:
  Row(Location where, std::string_view line, std::string_view separators = " \t",
      Ledger* ledger = nullptr);

  size_t size() const { return words_.size(); }
  const Location& where() const { return where_; }
  std::string_view line() const { return line_; }
  // Empty if the line is shorter.
  std::string_view word(size_t index) const { return index < size() ? words_[index] : ""; }
  // The place of a word, or else size().
  size_t find(std::string_view wanted) const;
  bool is_number(size_t index) const;
  // Some of the line, as a row of its own.
  Row part(std::string_view text, std::string_view separators = " \t") const {
    return {where_, text, separators, ledger_};
  }

  // The rest account for what they touch.

  // To read a word with Field's errors, in which `what` names it. It lasts as long as the row.
  Field at(size_t index, const std::string& what) const;
  Field field(std::string_view text, const std::string& what) const;
  // Whether the word is this keyword.
  bool accept(size_t index, std::string_view keyword) const;
  // For text that says nothing by itself, such as a heading or a separator.
  void take(std::string_view text) const;
  // Leaves out the whole line, or some of it. A note names `what`.
  void ignore(const std::string& what) const { ignore(line_, what); }
  void ignore(std::string_view text, const std::string& what) const;

 private:
  Location where_;
  std::string_view line_;
  Ledger* ledger_;
  std::vector<std::string_view> words_;
  mutable std::list<Node> read_;
};

// The lines of a file that are not empty.
class Rows {
 public:
  enum class Comments : uint8_t { skipped, kept };  // from '#' on

  explicit Rows(const SourceFile& file, Comments comments = Comments::skipped);
  Rows(const SourceFile& file, Ledger& ledger, Comments comments = Comments::skipped);

  std::optional<Row> next();
  Row expect(std::string_view what);
  size_t count_rest();

 private:
  std::string_view rest_;
  Location where_;
  Comments comments_;
  Ledger* ledger_ = nullptr;
};

}  // namespace weir::formats
