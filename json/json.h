// JSON that comes from another program, or goes to one.
#pragma once

#include <iosfwd>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace weir {

using Json = nlohmann::json;

inline constexpr size_t kLongestMessage = size_t{256} << 20U;

// Names come from users, and need not be valid UTF-8.
inline std::string dump(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// A value that is_discarded(), if the text is not JSON or is nested too deeply.
Json parse_message(std::string_view text);
// The same for the next of several. Of an object, it reads nothing past the closing brace.
Json parse_next_message(std::istream& input);

}  // namespace weir
