// The parts of the table of keys. Each mapping of a scenario or a policy is a struct in this
// folder, whose members are its rows:
//
//   Key<Time> delay{this, "delay", {Time(), 10_ms}, by_default(1_us), "Of every link, one way"};
//
// A reader takes that with `section.get(key.delay)`. The keys that a mapping allows, the schema and
// docs/reference/keys.md all follow from the rows; `./dev generate` rewrites the last two.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "weir/formats/keys/values.h"

namespace weir::formats::keys {

// What it means to leave a key out.
struct Default {
  enum class Kind : uint8_t { none, required, recorded, implied };

  Kind kind = Kind::none;
  std::string text{};   // as YAML; or if there is no value, an example for the error
  std::string prose{};  // for the reference, where there is no one value
};

inline Default required(std::string_view example) {
  return {Default::Kind::required, std::string(example)};
}

// The resolved scenario records it, so a stored run keeps it if a later release has another.
template <class T>
Default by_default(const T& value) {
  return {Default::Kind::recorded, as_text(value)};
}

// The resolved scenario leaves it out.
template <class T>
Default implied(const T& value) {
  return {Default::Kind::implied, as_text(value)};
}

// The reader works it out from other keys. `example` is for when it cannot.
inline Default derived(std::string_view prose, std::string_view example = {}) {
  return {Default::Kind::none, std::string(example), std::string(prose)};
}

// `example` is for where other keys make this one necessary.
inline Default no_default(std::string_view example = {}) {
  return {Default::Kind::none, std::string(example)};
}

// A key whose value has parts or several forms, which its reader takes apart.
struct Row {
  // `meaning` is Markdown, whose links count from docs/reference/.
  Row(Section* owner, std::string_view key, Type takes, Default if_left_out,
      std::string_view meaning);

  std::string_view name;
  Type type;
  Default fallback;
  std::string_view help;
};

// A key with one value.
template <class T>
struct Key : Row {
  Key(Section* owner, std::string_view key, const Values<T>& takes, Default if_left_out,
      std::string_view meaning)
      : Row(owner, key, takes.type(), std::move(if_left_out), meaning), values(takes) {}

  T read(const Field& field) const { return values.read(field); }

  // "name: value", for what writes a file.
  std::string with(const T& value) const { return std::string(name) + ": " + values.write(value); }

  // These three are for bounds and defaults that depend on other keys.
  template <class Bound>
  Key from(Bound least) const {
    Key narrowed = *this;
    narrowed.values.least = least;
    return narrowed;
  }
  template <class Bound>
  Key up_to(Bound most) const {
    Key narrowed = *this;
    narrowed.values.most = most;
    return narrowed;
  }
  Key defaulting_to(const T& value) const {
    Key changed = *this;
    changed.fallback = by_default(value);
    return changed;
  }

  Values<T> values;
};

// One that also takes `auto`, which reads as nothing.
template <class T>
using AutoKey = Key<std::optional<T>>;

// The keys of a mapping, or those that one kind adds to it.
struct Section {
  // A kind goes by its heading, unless it has `spellings`.
  Section(std::string_view heading, std::string_view meaning, Words spellings = {});
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;

  // Takes a row of another section as it is.
  template <class AnyRow>
  const AnyRow& share(const AnyRow& row) {
    rows.push_back(&row);
    allowed.push_back(row.name);
    return row;
  }
  // For a key that would make the mapping another one, so that a misspelling of it is recognised.
  const Row& mention(const Row& row);

  bool allows(std::string_view key) const;
  bool is_called(std::string_view kind) const;
  // Its own keys and those of all its kinds, each once.
  Words keys_of_any_kind() const;

  std::string_view title;  // unique in the table
  std::string_view help;
  Words kind_names;
  std::vector<const Row*> rows;
  Words allowed;
  // Where it has kinds: the key that chooses one, and their sections.
  const Row* selector = nullptr;
  std::vector<const Section*> kinds;
};

template <class Keys>
const Keys& of() {
  static const Keys section;
  return section;
}

template <class Keys>
Type mapping() {
  return {.form = Type::Form::mapping, .section = []() -> const Section& { return of<Keys>(); }};
}

// With all that it can hold, each once, in the order of the reference.
std::vector<const Section*> sections_from(const Section& first);

// The key `kind`, which chooses a section of further keys. It reads as a variant, so a kind that
// has no reader does not compile.
template <class... Kinds>
struct KindKey : Row {
  using Chosen = std::variant<const Kinds*...>;

  KindKey(Section* owner, Default if_left_out, std::string_view meaning)
      : Row(owner, "kind", one_of({}), std::move(if_left_out), meaning) {
    owner->selector = this;
    owner->kinds = {&of<Kinds>()...};
    for (const Section* kind : owner->kinds)
      type.words.insert(type.words.end(), kind->kind_names.begin(), kind->kind_names.end());
  }

  Chosen read(const Field& field) const {
    const std::string_view word = type.words[field.choice(type.words)];
    Chosen chosen;
    ((chosen = of<Kinds>().is_called(word) ? Chosen(&of<Kinds>()) : chosen), ...);
    return chosen;
  }
};

}  // namespace weir::formats::keys
