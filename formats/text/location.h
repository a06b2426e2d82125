// Where a value was written: a line of a file, or a command-line argument.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace weir::formats {

struct Location {
  static Location start_of(const std::string& file);
  static Location of_argument(const std::string& name);

  std::shared_ptr<const std::string> source;  // a file's path, or a command-line argument
  int line = 0;                               // 0 on the command line
  bool in_variant = false;
  uint32_t offset : 24 = 0;  // in a JSON file, which may be all on one line

  bool operator==(const Location& other) const {
    return source == other.source && line == other.line && offset == other.offset;
  }
  bool on_command_line() const { return line == 0; }
  // Whether what stands here comes on top of the file's own settings.
  bool is_override() const { return on_command_line() || in_variant; }
  std::string text() const;
  // Throws InputError.
  [[noreturn]] void fail(std::string_view problem_and_remedy) const;
};

}  // namespace weir::formats
