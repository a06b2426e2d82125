#include "weir/experiments/repeated_notes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace weir::experiments {
namespace {

bool is_unit_of_figure(std::string_view word) {
  constexpr auto kUnits =
      std::to_array<std::string_view>({"ns", "us", "ms", "s", "B", "KB", "MB", "GB"});
  return std::ranges::count(kUnits, word.substr(0, word.find_first_of(",.:;"))) != 0;
}

// The digits of fabric.queue_delay_p99_us are part of what a note is about.
bool is_dotted_key(std::string_view word) {
  constexpr size_t kNone = std::string_view::npos;
  return word.find('.') != kNone && word.find('_') != kNone && word.find('=') == kNone;
}

}  // namespace

std::string pattern_of_note(std::string_view note) {
  std::string pattern;
  while (!note.empty()) {
    const std::string_view word = note.substr(0, note.find(' '));
    note.remove_prefix(std::min(note.size(), word.size() + 1));
    if (word.find_first_of("0123456789") != std::string_view::npos && !is_dotted_key(word)) {
      pattern += "# ";
    } else if (!pattern.ends_with("# ") || !is_unit_of_figure(word)) {
      pattern.append(word) += ' ';
    }
  }
  return pattern;
}

std::string RepeatedNote::text() const {
  return count == 1 ? first : fmt::format("{} (and {} more like it)", first, count - 1);
}

std::vector<RepeatedNote> group_notes(std::span<const std::string> notes) {
  std::vector<RepeatedNote> groups;
  std::map<std::string, size_t> places;
  for (const std::string& note : notes) {
    const auto [place, is_new] = places.try_emplace(pattern_of_note(note), groups.size());
    if (is_new) groups.push_back({place->first, note});
    ++groups[place->second].count;
  }
  return groups;
}

std::vector<std::string> each_note_once(std::span<const std::string> notes) {
  const std::vector<RepeatedNote> groups = group_notes(notes);
  std::vector<std::string> lines(groups.size());
  std::ranges::transform(groups, lines.begin(), &RepeatedNote::text);
  return lines;
}

}  // namespace weir::experiments
