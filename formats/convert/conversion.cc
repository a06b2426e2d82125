#include "weir/formats/convert/conversion.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cstring>

#include "weir/formats/convert/cable.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {

Flags::Flags(const std::map<std::string, std::string>& values) {
  for (const auto& [name, value] : values) {
    values_[name] = {.kind = Node::Kind::scalar,
                     .where = Location::of_argument("--" + name),
                     .text = boost::trim_copy(value)};
  }
}

std::optional<Field> Flags::optional(const std::string& name) {
  used_.insert(name);
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(Field(found->second, ""));
}

Field Flags::required(const std::string& name, const Location& where, std::string_view lack,
                      std::string_view example) {
  if (std::optional<Field> field = optional(name)) return *field;
  where.fail(fmt::format("{0}; give --{1}, as in --{1} {2}", lack, name, example));
}

std::optional<Rate> Flags::rate(const std::string& name) {
  const std::optional<Field> field = optional(name);
  return field ? std::optional(field->quantity(kSlowestLink, kFastestLink)) : std::nullopt;
}

std::optional<Time> Flags::cable() {
  const std::optional<Field> field = optional("cable");
  return field ? std::optional(read_cable(*field)) : std::nullopt;
}

uint8_t Flags::dscp(const std::string& name, uint8_t usual) {
  const std::optional<Field> field = optional(name);
  return field ? static_cast<uint8_t>(field->count(0, kHighestDscp)) : usual;
}

std::vector<std::string> Flags::list(const std::string& name) {
  std::vector<std::string> words;
  if (const std::optional<Field> field = optional(name)) {
    boost::split(words, field->text(), boost::is_any_of(", "));
    std::erase(words, "");
    if (words.empty()) field->fail("this names nothing; give names with commas between");
  }
  return words;
}

void Flags::refuse_unused() const {
  for (const auto& [name, value] : values_) {
    if (!used_.contains(name)) value.where.fail("this has no effect on these files; remove it");
  }
}

void Draft::note(Note added) {
  constexpr size_t kMostNotes = 200;
  if (notes.size() == kMostNotes) added.text = "more than can be listed";
  if (notes.size() <= kMostNotes && std::ranges::count(notes, added) == 0)
    notes.push_back(std::move(added));
}

std::string some_of(const std::vector<std::string>& names, size_t shown) {
  if (names.size() <= shown + 1) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(shown), ", "),
                     names.size() - shown);
}

bool natural_less(std::string_view a, std::string_view b) {
  return ::strverscmp(std::string(a).c_str(), std::string(b).c_str()) < 0;
}

}  // namespace weir::formats
