// Typed reading of a YAML tree. Every error names the file, the line, the key and a remedy.
// Defaults are written into the tree as they are used, so the tree ends as the resolved input.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "weir/core/units.h"
#include "weir/formats/yaml/node.h"

namespace weir::formats {

using Words = std::vector<std::string_view>;

class Field {
 public:
  Field(Node& node, std::string path) : node_(&node), path_(std::move(path)) {}

  [[noreturn]] void fail(std::string_view problem_and_remedy) const;
  const Location& where() const { return node_->where; }
  bool is(Node::Kind kind) const { return node_->is(kind); }
  bool is_word(std::string_view word) const { return is(Node::Kind::scalar) && text() == word; }
  // With all that is below it, for what is accounted for in some other way than by its value.
  void mark_read() const;

  // As a scalar.
  const std::string& text() const;
  // Changes what the resolved input says.
  void rewrite(const std::string& text) const { node_->text = text; }
  // Makes it a mapping that has the scalar under `key`.
  void nest_under(std::string_view key) const;
  std::string name() const;
  // It counts from the file that holds it.
  std::filesystem::path file_path() const;
  bool boolean() const;
  int64_t integer(int64_t least, int64_t most) const;
  uint32_t count(uint32_t least, uint32_t most) const {
    return static_cast<uint32_t>(integer(least, most));
  }
  double number(double least, double most) const;
  template <class Q>
  Q quantity(Q least, Q most) const;
  // The position of the word among `words`.
  size_t choice(const Words& words) const;
  // The row of a table whose `name` is the word.
  template <class Table>
  const auto& row_of(const Table& table) const {
    Words words;
    for (const auto& row : table) words.push_back(row.name);
    return table[choice(words)];
  }

  // As a list, or a mapping with keys of the user's choosing.
  std::vector<Field> items() const;
  std::vector<std::pair<std::string, Field>> entries() const;

  // As a mapping. A key whose value is null counts as left out.
  const Field& allow_keys(const Words& keys) const;
  std::optional<Field> optional(std::string_view key) const;
  Field required(std::string_view key, std::string_view example) const;
  Field with_default(std::string_view key, std::string_view word) const;
  // For a default that is a mapping or a list.
  Field section(std::string_view key, std::string_view yaml) const;
  // Leaves a key out of the resolved input.
  void remove(std::string_view key) const;

 private:
  void expect_mapping() const;
  Field below(Node& child, std::string_view step) const;

  Node* node_;
  std::string path_;
};

}  // namespace weir::formats
