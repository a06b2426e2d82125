#include "weir/formats/yaml/field.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr size_t kLongestName = 100;

template <class Number>
std::optional<Number> parse_yaml_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_number<Number>(text);
}

}  // namespace

void Field::fail(std::string_view problem_and_remedy) const {
  where().fail(fmt::format("{}{}{}", path_, path_.empty() ? "" : ": ", problem_and_remedy));
}

const std::string& Field::text() const {
  if (!is(Node::Kind::scalar)) {
    fail(is(Node::Kind::null) ? "this is empty; give it a value"
                              : "this takes a single value; remove the list or mapping");
  }
  node_->is_read = true;
  return node_->text;
}

void Field::mark_read() const {
  node_->is_read = true;
  for (Node& child : node_->children) Field(child, "").mark_read();
}

void Field::nest_under(std::string_view key) const {
  const std::string word = text();
  node_->replace_with({.kind = Node::Kind::mapping, .where = where()});
  with_default(key, word);
}

std::string Field::name() const {
  const auto is_control = [](char c) { return c >= 0 && c < ' '; };
  if (text().empty() || text().size() > kLongestName || std::ranges::any_of(text(), is_control)) {
    fail(fmt::format("{} will not do as a name; use 1 to {} bytes on one line", in_quotes(text()),
                     kLongestName));
  }
  return text();
}

std::filesystem::path Field::file_path() const {
  const std::filesystem::path holder = where().on_command_line() ? "" : *where().source;
  return holder.parent_path() / text();
}

bool Field::boolean() const {
  const std::string word = boost::to_lower_copy(text());
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  fail(fmt::format("{} is neither true nor false; write one of those", in_quotes(text())));
}

int64_t Field::integer(int64_t least, int64_t most) const {
  const std::optional<int64_t> value = parse_yaml_number<int64_t>(text());
  if (!value || *value < least || *value > most) {
    fail(fmt::format("{} will not do; use a whole number from {} to {}", in_quotes(text()), least,
                     most));
  }
  return *value;
}

double Field::number(double least, double most) const {
  std::string_view digits = text();
  const bool percent = digits.ends_with('%');
  if (percent) digits = digits.substr(0, digits.find_last_not_of("% ") + 1);
  const std::optional<double> parsed = parse_yaml_number<double>(digits);
  const double value = parsed.value_or(0) / (percent ? 100 : 1);
  if (!parsed || !(value >= least && value <= most)) {
    fail(fmt::format("{} will not do; use a number from {} to {}, with a point for decimals",
                     in_quotes(text()), least, most));
  }
  return value;
}

template <class Q>
Q Field::quantity(Q least, Q most) const {
  const std::string& written = text();
  if (written.size() > kLongestName)
    fail(in_quotes(written) + " is too long; write a number and a unit");
  Q value;
  try {
    value = parse_quantity<Q>(written);
  } catch (const InputError& error) {
    fail(error.what());
  }
  if (value < least || value > most) {
    fail(fmt::format("{} is out of range; use a value from {} to {}", in_quotes(written),
                     to_string(least), to_string(most)));
  }
  return value;
}

template Time Field::quantity(Time, Time) const;
template Bytes Field::quantity(Bytes, Bytes) const;
template Rate Field::quantity(Rate, Rate) const;

size_t Field::choice(const Words& words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) {
    fail(fmt::format("unknown value {}; {}", in_quotes(text()), suggest(text(), words)));
  }
  return static_cast<size_t>(found - words.begin());
}

Field Field::below(Node& child, std::string_view step) const {
  std::string path = path_.empty() ? "" : path_ + '.';
  path += step;
  return {child, std::move(path)};
}

std::vector<Field> Field::items() const {
  if (!is(Node::Kind::list)) fail("this takes a list; write [a, b], or start each item with '- '");
  node_->is_read = true;
  std::vector<Field> items;
  items.reserve(node_->children.size());
  for (Node& child : node_->children) {
    const Node* name = child.find("name");
    const bool named = name != nullptr && !name->text.empty() && name->text.size() <= kLongestName;
    items.push_back(below(child, named ? name->text : std::to_string(items.size())));
  }
  return items;
}

void Field::expect_mapping() const {
  if (!is(Node::Kind::mapping)) fail("this takes keys and values; write them as 'key: value'");
  node_->is_read = true;
}

std::vector<std::pair<std::string, Field>> Field::entries() const {
  expect_mapping();
  // Only an override removes an entry by leaving it empty.
  node_->children.remove_if(
      [](const Node& child) { return child.is(Node::Kind::null) && child.where.is_override(); });
  std::vector<std::pair<std::string, Field>> entries;
  for (Node& child : node_->children) {
    entries.emplace_back(child.key, below(child, child.key));
  }
  return entries;
}

const Field& Field::allow_keys(const Words& keys) const {
  expect_mapping();
  for (Node& child : node_->children) {
    if (std::ranges::find(keys, child.key) != keys.end()) continue;
    const bool lacks_space = child.key.find(':') != std::string::npos;
    Field(child, path_)
        .fail(fmt::format("unknown key {}; {}", in_quotes(child.key),
                          lacks_space ? "put a space after the colon" : suggest(child.key, keys)));
  }
  return *this;
}

std::optional<Field> Field::optional(std::string_view key) const {
  expect_mapping();
  Node* child = node_->find(key);
  if (child == nullptr || child->is(Node::Kind::null)) return std::nullopt;
  return below(*child, key);
}

Field Field::required(std::string_view key, std::string_view example) const {
  if (std::optional<Field> field = optional(key)) return *field;
  fail(fmt::format("'{0}' is missing; add it, as in '{0}: {1}'", key, example));
}

Field Field::with_default(std::string_view key, std::string_view word) const {
  if (std::optional<Field> field = optional(key)) return *field;
  Node& child = node_->child(key);
  child.replace_with({.kind = Node::Kind::scalar, .where = where(), .text = std::string(word)});
  return below(child, key);
}

Field Field::section(std::string_view key, std::string_view yaml) const {
  if (std::optional<Field> field = optional(key)) return *field;
  Node& child = node_->child(key);
  child.replace_with(parse_yaml(yaml, where()));
  return below(child, key);
}

void Field::remove(std::string_view key) const {
  node_->children.remove_if([&](const Node& child) { return child.key == key; });
}

}  // namespace weir::formats
