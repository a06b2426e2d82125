// By these Weir knows its own files again. They find an edit, and do not resist a forger.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace weir::os {

// CRC-64, as 16 hexadecimal digits.
std::string checksum_of(std::string_view bytes);
// Empty if it cannot be read.
std::string checksum_of_file(const std::filesystem::path& file);

// A text can hold its own checksum, after the last kChecksumLabel in it.
inline constexpr std::string_view kChecksumLabel = "weir-checksum:";
// `text` has the label, and not yet the checksum.
std::string with_checksum(std::string text);
// Whether it is just as `with_checksum` made it.
bool has_valid_checksum(std::string text);

}  // namespace weir::os
