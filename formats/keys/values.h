// What a key takes: as a Type, for the schema and the reference, and as Values, which read and
// write it.
#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "weir/formats/yaml/field.h"

namespace weir::formats::keys {

struct Section;

struct Type {
  enum class Form : uint8_t {
    integer,
    number,
    time,
    size,
    rate,
    flag,
    off,  // a flag that may only be false
    words,
    text,
    name,  // text that may look like a number
    scalar,
    list,
    map,      // with keys of the user's choosing
    mapping,  // with the keys of a section
    either,
  };

  Form form;
  // Of a value, or of a list's length. Empty where there is no bound.
  std::string least{};
  std::string most{};
  Words words{};
  std::string_view pattern{};  // a regular expression, for text or the keys of a map
  std::string_view phrase{};   // for the reference, unless its bounds, words or parts say it
  std::vector<Type> parts{};   // the items of a list or a map, or the alternatives
  const Section& (*section)() = nullptr;  // a function, since a section may hold itself
  bool names_hosts = false;

  bool is_quantity() const {
    return form == Form::time || form == Form::size || form == Form::rate;
  }
  bool is_quantity_from_zero() const { return is_quantity() && least.starts_with('0'); }
};

Type one_of(Words words);
Type text_of(std::string_view phrase, std::string_view pattern = {});
Type name_of_one(std::string_view phrase);
Type list_of(Type item, size_t least = 0, std::optional<size_t> most = {});
Type map_of(std::string_view phrase, Type value, std::string_view key_pattern = {});
Type either(std::vector<Type> alternatives);
Type called(std::string_view phrase, Type type);

Type one_host();
Type host_list();
Type link_ends();
Type part_file();

// In Markdown.
std::string describe(const Type& type);

template <class Table>
Words names_in(const Table& table) {
  Words names;
  for (const auto& row : table) {
    if (names.empty() || names.back() != row.name) names.push_back(row.name);
  }
  return names;
}

std::string number_text(double value);

// As a file has it.
template <class T>
std::string as_text(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return number_text(value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string(std::string_view(value));
  } else {
    return to_string(value);
  }
}

// A whole number, a number or a quantity.
template <class T>
struct Values {
  T least;
  T most;

  T read(const Field& field) const {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(field.integer(least, most));
    } else if constexpr (std::is_floating_point_v<T>) {
      return field.number(least, most);
    } else {
      return field.quantity(least, most);
    }
  }

  std::string write(T value) const { return as_text(value); }

  Type type() const {
    using Form = Type::Form;
    const Form form = std::is_integral_v<T>         ? Form::integer
                      : std::is_floating_point_v<T> ? Form::number
                      : std::is_same_v<T, Time>     ? Form::time
                      : std::is_same_v<T, Bytes>    ? Form::size
                                                    : Form::rate;
    return {.form = form, .least = as_text(least), .most = as_text(most)};
  }
};

// One of those, or a word that leaves the value to Weir.
template <class T>
struct Values<std::optional<T>> : Values<T> {
  Values(T from, T to, std::string_view instead = "auto") : Values<T>{from, to}, word(instead) {}

  std::optional<T> read(const Field& field) const {
    return field.is_word(word) ? std::nullopt : std::optional(Values<T>::read(field));
  }
  std::string write(std::optional<T> value) const {
    return value ? as_text(*value) : as_text(word);
  }
  Type type() const { return either({one_of({word}), Values<T>::type()}); }

  std::string_view word;
};

// A word for each enumerator, in their order.
template <class T>
requires std::is_enum_v<T>
struct Values<T> {
  Values(std::initializer_list<std::string_view> names) : words(names) {}

  T read(const Field& field) const { return static_cast<T>(field.choice(words)); }
  std::string write(T value) const { return as_text(words[static_cast<size_t>(value)]); }
  Type type() const { return one_of(words); }

  Words words;
};

template <>
struct Values<bool> {
  static bool read(const Field& field) { return field.boolean(); }
  static std::string write(bool value) { return as_text(value); }
  static Type type() { return {.form = Type::Form::flag, .phrase = "a flag"}; }
};

// A name that the user gives to something.
template <>
struct Values<std::string> {
  static std::string read(const Field& field) { return field.name(); }
  static Type type() { return name_of_one("a name"); }
};

}  // namespace weir::formats::keys
