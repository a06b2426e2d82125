#pragma once

#include <algorithm>
#include <string>

namespace weir::cli {

// A stored run's files may have been edited, and their text must not steer the terminal.
inline std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c != '\n' && (c < ' ' || c == 0x7f); }, '?');
  return text;
}

}  // namespace weir::cli
