#include "weir/formats/keys/values.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/formats/keys/row.h"

namespace weir::formats::keys {
namespace {

Type naming_hosts(Type type) {
  type.names_hosts = true;
  return type;
}

std::string as_alternatives(std::vector<std::string> phrases) {
  const bool has_long = std::ranges::any_of(
      phrases, [](const std::string& one) { return one.find(' ') != std::string::npos; });
  std::string last = std::move(phrases.back());
  phrases.pop_back();
  if (phrases.empty()) return last;
  return fmt::format("{}{} or {}", fmt::join(phrases, ", "), has_long ? "," : "", last);
}

std::string range_of(const Type& type) {
  const std::string least = type.is_quantity_from_zero() ? "0" : type.least;
  const bool is_open = type.most == as_text(UINT32_MAX) || type.most == as_text(INT64_MAX);
  return is_open ? least + " up" : least + " to " + type.most;
}

// Adds one for each alternative. `in_list` asks for plurals.
void add_phrases(const Type& type, bool in_list, std::vector<std::string>& phrases);

std::string phrase_of(const Type& type, bool in_list) {
  std::vector<std::string> phrases;
  add_phrases(type, in_list, phrases);
  return as_alternatives(std::move(phrases));
}

void add_phrases(const Type& type, bool in_list, std::vector<std::string>& phrases) {
  using Form = Type::Form;
  if (!type.phrase.empty()) {
    phrases.emplace_back(type.phrase);
  } else if (type.form == Form::either) {
    for (const Type& part : type.parts) add_phrases(part, in_list, phrases);
  } else if (type.form == Form::words) {
    for (const std::string_view word : type.words) phrases.push_back(fmt::format("`{}`", word));
  } else if (type.form == Form::list) {
    phrases.push_back(fmt::format("a list of {}{}",
                                  type.most.empty() ? "" : "up to " + type.most + ' ',
                                  phrase_of(type.parts.front(), true)));
  } else if (type.form == Form::mapping) {
    const std::string link = fmt::format("[{0}](#{0})", type.section().title);
    phrases.push_back(in_list ? link + " mappings" : "keys of " + link);
  } else if (type.least == type.most) {
    phrases.push_back(type.least);
  } else if (type.is_quantity()) {
    phrases.push_back(range_of(type));
  } else {
    const std::string_view noun = type.form == Form::number ? "a number"
                                  : in_list                 ? "integers"
                                                            : "an integer";
    phrases.push_back(fmt::format("{} from {}", noun, range_of(type)));
  }
}

}  // namespace

Type one_of(Words words) { return {.form = Type::Form::words, .words = std::move(words)}; }

Type text_of(std::string_view phrase, std::string_view pattern) {
  return {.form = Type::Form::text, .pattern = pattern, .phrase = phrase};
}

Type name_of_one(std::string_view phrase) { return {.form = Type::Form::name, .phrase = phrase}; }

Type list_of(Type item, size_t least, std::optional<size_t> most) {
  return {.form = Type::Form::list,
          .least = least == 0 ? "" : as_text(least),
          .most = most ? as_text(*most) : "",
          .parts = {std::move(item)}};
}

Type map_of(std::string_view phrase, Type value, std::string_view key_pattern) {
  return {.form = Type::Form::map,
          .pattern = key_pattern,
          .phrase = phrase,
          .parts = {std::move(value)}};
}

Type either(std::vector<Type> alternatives) {
  return {.form = Type::Form::either, .parts = std::move(alternatives)};
}

Type called(std::string_view phrase, Type type) {
  type.phrase = phrase;
  return type;
}

Type one_host() { return naming_hosts(name_of_one("a host or a GPU")); }

Type host_list() {
  return naming_hosts(called("[hosts](workloads.md#hosts)",
                             either({one_of({"all"}), text_of("a range"), list_of(one_host())})));
}

Type link_ends() { return called("`[a, b]`", list_of(name_of_one("a node"), 2, 2)); }

Type part_file() { return text_of("a [file](scenario.md#parts)", "\\.ya?ml$"); }

std::string number_text(double value) { return fmt::to_string(value); }

std::string describe(const Type& type) { return phrase_of(type, false); }

}  // namespace weir::formats::keys
