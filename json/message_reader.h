#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "weir/core/error.h"
#include "weir/core/units.h"
#include "weir/json/json.h"

namespace weir {

// Typed reading of one JSON object from a peer. Each complaint is a RunError that names the key.
class MessageReader {
 public:
  explicit MessageReader(const Json& object) : object_(object) {
    if (!object.is_object())
      throw RunError("a message holds something else where an object belongs");
  }

  bool has(const char* key) const { return find(key) != nullptr; }
  // Nothing in place of a key is taken for an empty list.
  const Json& list(const char* key) const {
    static const Json empty = Json::array();
    const Json* value = find(key);
    if (value != nullptr && !value->is_array()) fail(key, "a list");
    return value != nullptr ? *value : empty;
  }
  const Json& at(const char* key) const {
    if (!has(key)) fail(key, "given");
    return *find(key);
  }

  double number(const char* key, double least, double most, double fallback = 0) const {
    const Json* value = find(key);
    return value != nullptr ? checked(key, *value, least, most) : fallback;
  }
  uint64_t count(const char* key) const { return static_cast<uint64_t>(number(key, 0, kLargest)); }
  uint32_t index(const char* key, size_t size) const { return index_in(key, at(key), size); }
  std::vector<uint32_t> indices(const char* key, size_t size) const {
    std::vector<uint32_t> values;
    for (const Json& value : list(key)) values.push_back(index_in(key, value, size));
    return values;
  }
  template <class Q>
  Q quantity(const char* key, Q fallback = Q()) const {
    return has(key) ? Q(std::llround(number(key, 0, kLargest))) : fallback;
  }
  Time microseconds(const char* key, Time fallback = Time()) const {
    constexpr double kHundredDays = 8.64e12;
    return has(key) ? Time(std::llround(number(key, 0, kHundredDays) * 1e6)) : fallback;
  }
  bool flag(const char* key) const {
    if (has(key) && !at(key).is_boolean()) fail(key, "true or false");
    return has(key) && at(key).get<bool>();
  }
  std::string text(const char* key, const char* fallback = "") const {
    if (has(key) && !at(key).is_string()) fail(key, "text");
    return has(key) ? at(key).get<std::string>() : fallback;
  }
  template <class Enum, size_t kCount>
  Enum choice(const char* key, const std::array<std::string_view, kCount>& names) const {
    const auto found = std::ranges::find(names, text(key));
    if (found == names.end()) fail(key, fmt::format("one of {}", fmt::join(names, ", ")));
    return static_cast<Enum>(found - names.begin());
  }

  // So that a misspelt key is not taken for one left out.
  const MessageReader& allow_keys(std::initializer_list<std::string_view> keys) const {
    for (const auto& item : object_.items()) {
      if (std::ranges::count(keys, item.key()) != 0) continue;
      throw RunError(fmt::format("unknown key {}; use {}", dump(item.key().substr(0, 60)),
                                 fmt::join(keys, ", ")));
    }
    return *this;
  }

  static double checked(const char* key, const Json& value, double least, double most) {
    if (!value.is_number() || value.get<double>() < least || value.get<double>() > most) {
      fail(key, fmt::format("a number from {:g} to {:g}", least, most));
    }
    return value.get<double>();
  }

  static constexpr double kLargest = 1e13;

 private:
  [[noreturn]] static void fail(const char* key, std::string_view expected) {
    throw RunError(fmt::format("\"{}\" must be {}", key, expected));
  }
  static uint32_t index_in(const char* key, const Json& value, size_t size) {
    if (!value.is_number_unsigned() || value.get<uint64_t>() >= size)
      fail(key, fmt::format("a whole number below {}", size));
    return value.get<uint32_t>();
  }
  const Json* find(const char* key) const {
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  const Json& object_;
};

}  // namespace weir
