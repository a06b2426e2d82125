#include "weir/formats/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <numeric>
#include <utility>
#include <vector>

#include "weir/formats/text/encoding.h"
#include "weir/os/files.h"

namespace weir::formats {
namespace {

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
  std::string text = to_utf8(std::move(bytes), path);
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
  std::string shown =
      boost::locale::conv::utf_to_utf<char>(std::string(text.substr(0, kLongestQuote)));
  std::ranges::replace_if(
      shown, [](char c) { return c >= 0 && c < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > kLongestQuote ? "..." : "");
}

void for_each_line(const SourceFile& file,
                   const std::function<void(std::string_view, const Location&)>& visit) {
  Location where = start_of(file);
  for (std::string_view rest = file.text; !rest.empty(); ++where.line) {
    const size_t end = std::min(rest.find('\n'), rest.size());
    visit(rest.substr(0, end), where);
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
}

}  // namespace weir::formats
