#include "weir/formats/convert/rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/formats/text/encoding.h"

namespace weir::formats {
namespace {
constexpr size_t kMostWords = 100'000;
}

Row::Row(Location where, std::string_view line, std::string_view separators, Ledger* ledger)
    : where_(std::move(where)), line_(line), ledger_(ledger) {
  for (size_t start = line.find_first_not_of(separators); start != std::string_view::npos;) {
    if (words_.size() == kMostWords)
      where_.fail("this line has over 100,000 words; check that it is the right file");
    const size_t end = line.find_first_of(separators, start);
    words_.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(separators, end);
  }
}

size_t Row::find(std::string_view wanted) const {
  return static_cast<size_t>(std::ranges::find(words_, wanted) - words_.begin());
}

bool Row::is_number(size_t index) const { return word(index).find_first_of("0123456789") == 0; }

Field Row::at(size_t index, const std::string& what) const {
  if (index >= size()) where_.fail(fmt::format("{} is missing; add it to this line", what));
  return field(words_[index], what);
}

Field Row::field(std::string_view text, const std::string& what) const {
  require_decoded(text, where_);
  take(text);
  read_.push_back({.kind = Node::Kind::scalar, .where = where_, .text = std::string(text)});
  return {read_.back(), what};
}

bool Row::accept(size_t index, std::string_view keyword) const {
  if (word(index) == keyword) take(word(index));
  return word(index) == keyword;
}

void Row::take(std::string_view text) const {
  if (ledger_ != nullptr) ledger_->take(text);
}

void Row::ignore(std::string_view text, const std::string& what) const {
  if (ledger_ != nullptr) ledger_->ignore(text, where_, what);
}

Rows::Rows(const SourceFile& file, Comments comments)
    : rest_(file.text),
      where_{std::make_shared<std::string>(file.path.string()), 0},
      comments_(comments) {}

Rows::Rows(const SourceFile& file, Ledger& ledger, Comments comments) : Rows(file, comments) {
  ledger_ = &ledger;
}

std::optional<Row> Rows::next() {
  while (!rest_.empty()) {
    std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    ++where_.line;
    if (const size_t hash = line.find('#');
        comments_ == Comments::skipped && hash != std::string_view::npos) {
      if (ledger_ != nullptr) ledger_->take(line.substr(hash));
      line = line.substr(0, hash);
    }
    if (line.find_first_not_of(" \t") != std::string_view::npos)
      return Row(where_, line, " \t", ledger_);
  }
  return std::nullopt;
}

Row Rows::expect(std::string_view what) {
  if (std::optional<Row> row = next()) return std::move(*row);
  where_.line = std::max(1, where_.line);
  where_.fail(fmt::format(
      "the file ends where {} should be; check that it is whole, and that its counts are right",
      what));
}

size_t Rows::count_rest() {
  size_t count = 0;
  while (next()) ++count;
  return count;
}

}  // namespace weir::formats
