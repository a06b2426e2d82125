// Reading a scenario or a policy by the rows of the table.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weir/formats/keys/row.h"

namespace weir::formats {

// A Field whose keys are named by their rows. Its methods hide those that take a key as text, so
// what has no row cannot be read.
class Setting : public Field {
 public:
  explicit Setting(Node& root) : Field(root, "") {}

  // Refuses any key that the section lacks, and returns its rows.
  template <class Keys>
  const Keys& allow() const {
    Field::allow_keys(keys::of<Keys>().allowed);
    return keys::of<Keys>();
  }
  // The same for a section with kinds. Returns the rows of the kind that it has.
  template <class Keys>
  auto allow_kind() const {
    return keys::of<Keys>().kind.read(check_kind(keys::of<Keys>()));
  }
  // For a section whose reader says which of these keys are another kind's.
  void allow_any_kind(const keys::Section& rows) const;
  void allow_keys(const Words&) const = delete;

  // The key's value, or else its default. One that has none is reported as missing.
  template <class T>
  T get(const keys::Key<T>& key) const {
    if (key.fallback.kind != keys::Default::Kind::implied || optional(key))
      return key.read(at(key));
    Node usual{.kind = Node::Kind::scalar, .where = where(), .text = key.fallback.text};
    return key.read(Field(usual, std::string(key.name)));
  }
  // Nothing if the key is left out.
  template <class T>
  std::optional<T> given(const keys::Key<T>& key) const {
    const std::optional<Setting> field = optional(key);
    return field ? std::optional<T>(key.read(*field)) : std::nullopt;
  }
  // Leaves the value alone if the key is left out.
  template <class T>
  void update(const keys::Key<T>& key, T& value) const {
    if (const std::optional<Setting> field = optional(key)) value = key.read(*field);
  }

  // As get(), for a value to take apart or to blame.
  Setting at(const keys::Row& row) const;
  std::optional<Setting> optional(const keys::Row& row) const;
  void required(std::string_view, std::string_view) const = delete;
  // Records their defaults now, so that update() finds them.
  void fill_in(std::initializer_list<const keys::Row*> rows) const;
  // These two record a default that the row cannot know: a scalar, or an empty mapping.
  Setting with_default(const keys::Row& row, std::string_view text) const;
  Setting section(const keys::Row& row) const;
  // Makes a scalar a mapping that has it under this key.
  void nest_under(const keys::Row& row) const { Field::nest_under(row.name); }

  // Refuses a key that `cause` has left without effect. If an override made it so, the file is
  // not at fault, and the key is dropped.
  void refuse(const keys::Row& row, const Field& cause, std::string_view why) const;
  void refuse(std::initializer_list<const keys::Row*> rows, const Field& cause,
              std::string_view why) const;
  // Leaves a key out of the resolved input.
  void remove(const keys::Row& row) const { Field::remove(row.name); }

  std::vector<Setting> items() const;
  // The items of a list, or else itself.
  std::vector<Setting> one_or_more() const;
  std::vector<std::pair<std::string, Setting>> entries() const;

 private:
  explicit Setting(Field field) : Field(std::move(field)) {}

  // Returns the key `kind`.
  Setting check_kind(const keys::Section& common) const;
};

}  // namespace weir::formats
