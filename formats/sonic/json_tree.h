// A JSON file as a tree with the line of each key, which nlohmann's own does not have.
#pragma once

#include <list>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "weir/formats/text/text.h"

namespace weir::formats::sonic {

using Json = nlohmann::json;

struct JsonTree {
  bool is_object() const { return value.is_object(); }

  std::string key;
  Location where;
  Json value = Json::object();    // a scalar, or a flat list; empty for an object
  std::list<JsonTree> members{};  // of an object, in order and with any repeats
};

// Whether to keep the value of the member that these keys lead to, or only its key.
using JsonFilter = bool (*)(std::span<const std::string_view> path);

// Throws InputError.
JsonTree read_json_tree(const SourceFile& file, JsonFilter opens);

}  // namespace weir::formats::sonic
