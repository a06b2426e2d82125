#include "weir/formats/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <numeric>
#include <utility>
#include <vector>

#include "weir/core/error.h"
#include "weir/os/files.h"

namespace weir::formats {
namespace {

namespace conv = boost::locale::conv;

std::u16string utf16_units(std::string_view bytes, bool little_endian) {
  std::u16string units;
  units.reserve(bytes.size() / 2);
  for (size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto low = static_cast<uint8_t>(bytes[little_endian ? i : i + 1]);
    const auto high = static_cast<uint8_t>(bytes[little_endian ? i + 1 : i]);
    units.push_back(static_cast<char16_t>(high << 8U | low));
  }
  return units;
}

bool is_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (const char* at = bytes.begin(); at != bytes.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(at, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

std::string to_utf8(std::string bytes) {
  if (const bool little_endian = bytes.starts_with("\xff\xfe");
      little_endian || bytes.starts_with("\xfe\xff")) {
    const std::u16string units = utf16_units(bytes, little_endian);
    std::string().swap(bytes);
    return conv::utf_to_utf<char>(units);
  }
  if (is_utf8(bytes)) return bytes;
  std::string text;
  text.reserve(2 * bytes.size());
  for (const char latin1 : bytes) {
    boost::locale::utf::utf_traits<char>::encode(static_cast<uint8_t>(latin1),
                                                 std::back_inserter(text));
  }
  return text;
}

// In place, since a file may be large. `to` is no longer than `from`.
void replace_each(std::string& text, std::string_view from, std::string_view to) {
  size_t kept = std::min(text.find(from), text.size());
  for (size_t next = kept; next < text.size();) {
    if (text[next] == from.front() && std::string_view(text).substr(next).starts_with(from)) {
      kept += to.copy(&text[kept], to.size());
      next += from.size();
    } else {
      text[kept++] = text[next++];
    }
  }
  text.resize(kept);
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, replaced}));
    }
  }
  return row.back();
}

constexpr size_t kLongestQuote = 60;

}  // namespace

std::string plain_text(std::string bytes, const std::filesystem::path& path) {
  std::string text = to_utf8(std::move(bytes));
  if (text.find('\0') != std::string::npos) {
    throw InputError(path.string() + ":1: this is not a text file; save it as UTF-8");
  }
  for (const std::string_view invisible : {"\ufeff", "\u200b"}) replace_each(text, invisible, "");
  for (const std::string_view space : {"\u00a0", "\u202f"}) replace_each(text, space, " ");
  for (const std::string_view end : {"\r\r\n", "\r\n", "\r"}) replace_each(text, end, "\n");
  if (text.ends_with('\x1a')) text.pop_back();  // DOS's end of file
  return text;
}

std::string read_text_file(const std::filesystem::path& path, Bytes limit) {
  return plain_text(os::read_file(path, limit), path);
}

std::optional<std::string_view> nearest_word(std::string_view word,
                                             std::span<const std::string_view> choices) {
  const std::string lower = boost::to_lower_copy(std::string(word.substr(0, kLongestQuote)));
  const auto distance = [&](std::string_view choice) { return edit_distance(lower, choice); };
  const auto nearest = std::ranges::min_element(choices, {}, distance);
  if (nearest != choices.end() && distance(*nearest) <= std::min<size_t>(2, lower.size() / 2)) {
    return *nearest;
  }
  return std::nullopt;
}

std::string suggest(std::string_view word, std::span<const std::string_view> choices) {
  if (const auto nearest = nearest_word(word, choices)) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return fmt::format("use one of: {}", fmt::join(choices, ", "));
}

std::string in_quotes(std::string_view text) {
  std::string shown = conv::utf_to_utf<char>(std::string(text.substr(0, kLongestQuote)));
  std::ranges::replace_if(
      shown, [](char c) { return c >= 0 && c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > kLongestQuote ? "..." : "");
}

}  // namespace weir::formats
