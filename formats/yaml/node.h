// A YAML document as a tree that remembers where each value was written.
#pragma once

#include <list>
#include <string>
#include <string_view>
#include "weir/formats/text/location.h"

namespace weir::formats {

struct Node {
  enum class Kind { null, scalar, list, mapping };

  Kind kind = Kind::null;
  bool is_read = false;  // through a Field; an import's Ledger names the values that were not
  Location where{};
  std::string key{};  // in its parent, if that is a mapping
  std::string text{};
  std::list<Node> children{};  // a list, so that adding one moves no other

  bool is(Kind other) const { return kind == other; }
  Node* find(std::string_view name);
  // The child of that name, added as null if there is none.
  Node& child(std::string_view name);
  // Keeps its place in its parent.
  void replace_with(Node value);
};

// `origin.line` is the number of the first line, or 0 to count none. Aliases and `<<` are expanded.
// Throws InputError for bad syntax, a duplicate key, or a document that is too large or too deep.
Node parse_yaml(std::string_view text, const Location& origin);

// As a scalar that reads back as this text.
std::string quoted_yaml(const std::string& text);
std::string emit_yaml(const Node& mapping);

}  // namespace weir::formats
