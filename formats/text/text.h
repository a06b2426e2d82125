// Text files as people really save them.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/core/units.h"
#include "weir/formats/text/location.h"

namespace weir::formats {

inline constexpr Bytes kLargestInputFile = 64_MB;

// UTF-8 with plain spaces and newlines, from any line ending and the encodings of encoding.h.
// `path` is for messages.
std::string plain_text(std::string bytes, const std::filesystem::path& path);
std::string read_text_file(const std::filesystem::path& path, Bytes limit = kLargestInputFile);

struct SourceFile {
  static SourceFile read(const std::filesystem::path& path) { return {path, read_text_file(path)}; }

  std::filesystem::path path;
  std::string text;  // plain
};

inline Location start_of(const SourceFile& file) { return Location::start_of(file.path); }

// Calls `visit` with each line, and with where it is.
void for_each_line(const SourceFile& file,
                   const std::function<void(std::string_view, const Location&)>& visit);

// The choice that is a likely typo away, if any.
std::optional<std::string_view> nearest_word(std::string_view word,
                                             std::span<const std::string_view> choices);
// "did you mean 'x'?" with that choice, or else a list of them all.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

// Text from a file, cut and made safe to print in a message.
std::string in_quotes(std::string_view text);

}  // namespace weir::formats
