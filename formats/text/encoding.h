// Bytes into UTF-8. No code page is guessed.
#pragma once

#include <string>
#include <string_view>

#include "weir/formats/text/location.h"

namespace weir::formats {

// Stands for a byte that is not text. Only a format's reader knows whether that matters, since it
// may be in a comment. This is a noncharacter, which Unicode reserves for such use.
inline constexpr std::string_view kUndecodable = "\ufdd0";

// From UTF-8, or from UTF-16 with a byte order mark; or, if the user has set WEIR_ENCODING, from
// that where the bytes are neither. Throws InputError if they are no text at all.
std::string to_utf8(std::string bytes, const std::string& file);

// For what a reader uses. Throws InputError, with the line, if `text` has a kUndecodable.
void require_decoded(std::string_view text, const Location& start);

}  // namespace weir::formats
