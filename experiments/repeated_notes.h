// A note is said once, however many seeds, ports or hosts raise it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weir::experiments {

// What is left of a note without its figures and numbered names, such as "500 us" or "leaf0-h0".
// Notes with the same pattern say the same thing.
std::string pattern_of_note(std::string_view note);

struct RepeatedNote {
  std::string pattern;
  std::string first;
  size_t count = 0;

  // The first, and how many more there are.
  std::string text() const;
};

// In the order in which each first came.
std::vector<RepeatedNote> group_notes(std::span<const std::string> notes);
std::vector<std::string> each_note_once(std::span<const std::string> notes);

}  // namespace weir::experiments
