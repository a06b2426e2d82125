#include "weir/formats/keys/row.h"

#include <algorithm>

namespace weir::formats::keys {
namespace {

void add_sections(const Section& section, std::vector<const Section*>& found);

void add_sections(const Type& type, std::vector<const Section*>& found) {
  if (type.section != nullptr) add_sections(type.section(), found);
  for (const Type& part : type.parts) add_sections(part, found);
}

void add_sections(const Section& section, std::vector<const Section*>& found) {
  if (std::ranges::count(found, &section) != 0) return;
  std::vector<const Section*> family{&section};
  family.insert(family.end(), section.kinds.begin(), section.kinds.end());
  found.insert(found.end(), family.begin(), family.end());
  for (const Section* member : family) {
    for (const Row* row : member->rows) add_sections(row->type, found);
  }
}

}  // namespace

Row::Row(Section* owner, std::string_view key, Type takes, Default if_left_out,
         std::string_view meaning)
    : name(key), type(std::move(takes)), fallback(std::move(if_left_out)), help(meaning) {
  owner->share(*this);
}

Section::Section(std::string_view heading, std::string_view meaning, Words spellings)
    : title(heading),
      help(meaning),
      kind_names(spellings.empty() ? Words{heading} : std::move(spellings)) {}

const Row& Section::mention(const Row& row) {
  allowed.push_back(row.name);
  return row;
}

bool Section::allows(std::string_view key) const { return std::ranges::count(allowed, key) != 0; }

bool Section::is_called(std::string_view kind) const {
  return std::ranges::count(kind_names, kind) != 0;
}

Words Section::keys_of_any_kind() const {
  Words all = allowed;
  for (const Section* kind : kinds) {
    for (const std::string_view key : kind->allowed) {
      if (std::ranges::count(all, key) == 0) all.push_back(key);
    }
  }
  return all;
}

std::vector<const Section*> sections_from(const Section& first) {
  std::vector<const Section*> found;
  add_sections(first, found);
  return found;
}

}  // namespace weir::formats::keys
