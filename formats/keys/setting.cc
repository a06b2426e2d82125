#include "weir/formats/keys/setting.h"

#include <fmt/format.h>

namespace weir::formats {

void Setting::allow_any_kind(const keys::Section& rows) const {
  Field::allow_keys(rows.keys_of_any_kind());
}

Setting Setting::check_kind(const keys::Section& common) const {
  // A misspelt `kind` is better reported as what it is.
  if (!optional(*common.selector)) allow_any_kind(common);
  Setting kind = at(*common.selector);
  const Words& names = common.selector->type.words;
  const std::string_view word = names[kind.choice(names)];
  Words allowed = common.allowed;
  for (const keys::Section* own : common.kinds) {
    if (own->is_called(word))
      allowed.insert(allowed.end(), own->allowed.begin(), own->allowed.end());
  }
  Field::allow_keys(allowed);
  return kind;
}

Setting Setting::at(const keys::Row& row) const {
  const std::string& usual = row.fallback.text;
  if (row.fallback.kind != keys::Default::Kind::recorded)
    return Setting(Field::required(row.name, usual));
  return usual.starts_with('{') || usual.starts_with('[') ? Setting(Field::section(row.name, usual))
                                                          : with_default(row, usual);
}

std::optional<Setting> Setting::optional(const keys::Row& row) const {
  std::optional<Field> field = Field::optional(row.name);
  return field ? std::optional(Setting(std::move(*field))) : std::nullopt;
}

void Setting::fill_in(std::initializer_list<const keys::Row*> rows) const {
  for (const keys::Row* row : rows) at(*row);
}

Setting Setting::with_default(const keys::Row& row, std::string_view text) const {
  return Setting(Field::with_default(row.name, text));
}

Setting Setting::section(const keys::Row& row) const {
  return Setting(Field::section(row.name, "{}"));
}

void Setting::refuse(const keys::Row& row, const Field& cause, std::string_view why) const {
  const std::optional<Setting> field = optional(row);
  if (field && (!cause.where().is_override() || field->where().is_override())) {
    field->fail(fmt::format("this has no effect {}; remove it", why));
  }
  remove(row);
}

void Setting::refuse(std::initializer_list<const keys::Row*> rows, const Field& cause,
                     std::string_view why) const {
  for (const keys::Row* row : rows) refuse(*row, cause, why);
}

std::vector<Setting> Setting::items() const {
  std::vector<Field> fields = Field::items();
  std::vector<Setting> all;
  all.reserve(fields.size());
  for (Field& field : fields) all.push_back(Setting(std::move(field)));
  return all;
}

std::vector<Setting> Setting::one_or_more() const {
  return is(Node::Kind::list) ? items() : std::vector{*this};
}

std::vector<std::pair<std::string, Setting>> Setting::entries() const {
  std::vector<std::pair<std::string, Setting>> all;
  for (auto& [key, field] : Field::entries())
    all.emplace_back(std::move(key), Setting(std::move(field)));
  return all;
}

}  // namespace weir::formats
