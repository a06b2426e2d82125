#include "weir/formats/yaml/node.h"

#include <algorithm>
#include <utility>

namespace weir::formats {

Node* Node::find(std::string_view name) {
  const auto found = std::ranges::find(children, name, &Node::key);
  return is(Kind::mapping) && found != children.end() ? &*found : nullptr;
}

Node& Node::child(std::string_view name) {
  if (Node* existing = find(name)) return *existing;
  kind = Kind::mapping;
  return children.emplace_back(Node{.where = where, .key = std::string(name)});
}

void Node::replace_with(Node value) {
  value.key = key;
  *this = std::move(value);
}

}  // namespace weir::formats
