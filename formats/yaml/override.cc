#include "weir/formats/yaml/override.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr size_t kLongestPath = 1000;

// Takes `step` off the front of `path`, if it is there as a whole step. Names may hold dots.
bool consume(std::string_view& path, std::string_view step) {
  if (!path.starts_with(step) || (path.size() > step.size() && path[step.size()] != '.')) {
    return false;
  }
  path.remove_prefix(std::min(path.size(), step.size() + 1));
  return true;
}

std::string_view first_step(std::string_view path) { return path.substr(0, path.find('.')); }

Node& descend_into_list(Node& list, std::string_view& path, const Location& where) {
  std::vector<std::string_view> names;
  for (Node& item : list.children) {
    const Node* name = item.find("name");
    if (name == nullptr) continue;
    if (consume(path, name->text)) return item;
    names.push_back(name->text);
  }
  size_t position = 0;
  for (Node& item : list.children) {
    if (consume(path, std::to_string(position++))) return item;
  }
  where.fail(
      fmt::format("'{}' has no item {}; {}", list.key, in_quotes(first_step(path)),
                  names.empty() ? "give its position, from 0" : suggest(first_step(path), names)));
}

Node& descend_into_mapping(Node& mapping, std::string_view& path, const Location& where) {
  for (Node& child : mapping.children) {
    if (consume(path, child.key)) return child;
  }
  // The keys of `expect` are dotted paths themselves.
  const std::string_view key = mapping.key == "expect" ? path : first_step(path);
  consume(path, key);
  Node& child = mapping.child(key);
  child.where = where;
  return child;
}

}  // namespace

void apply_override(Node& root, std::string_view assignment, const Location& where) {
  const size_t equals = assignment.find('=');
  if (equals == 0 || equals > kLongestPath || equals + 1 == assignment.size()) {
    where.fail(fmt::format("this is not KEY=VALUE; write it like {}topology.rate=400Gbps",
                           where.in_variant ? "" : "--set "));
  }
  Node* node = &root;
  for (std::string_view path = assignment.substr(0, equals); !path.empty();) {
    // A word such as `off` gives way to the mapping that the path asks for.
    if (node->is(Node::Kind::scalar)) node->replace_with({.where = where});
    node = node->is(Node::Kind::list) ? &descend_into_list(*node, path, where)
                                      : &descend_into_mapping(*node, path, where);
  }
  // libfyaml may never return from bytes that are not UTF-8.
  const std::string value = plain_text(std::string(assignment.substr(equals + 1)), where.text());
  // YAML would take the ">" of ">= 5" for the start of a block.
  node->replace_with(value.starts_with('>')
                         ? Node{.kind = Node::Kind::scalar, .where = where, .text = value}
                         : parse_yaml(value, where));
}

}  // namespace weir::formats
