// What imports, exports and audits have in common: facts from the command line, and notes.
#pragma once

#include <fmt/format.h>

#include <iterator>
#include <map>
#include <set>
#include <vector>

#include "weir/formats/yaml/field.h"

namespace weir::formats {

// Options that supply what a file lacks. One that nothing asked for has had no effect.
class Flags {
 public:
  Flags() = default;
  // By name, without the dashes.
  explicit Flags(const std::map<std::string, std::string>& values);

  std::optional<Field> optional(const std::string& name);
  // `lack` says what is missing at `where`.
  Field required(const std::string& name, const Location& where, std::string_view lack,
                 std::string_view example);
  // Of a link.
  std::optional<Rate> rate(const std::string& name = "rate");
  // `--cable`, which is in metres, as its time one way.
  std::optional<Time> cable();
  uint8_t dscp(const std::string& name, uint8_t usual);
  // Separated by commas.
  std::vector<std::string> list(const std::string& name);
  void refuse_unused() const;
  // Counts what a copy was asked for, since each thread needs its own.
  void add_uses(const Flags& copy) { used_.insert(copy.used_.begin(), copy.used_.end()); }

 private:
  std::map<std::string, Node> values_;
  std::set<std::string> used_;
};

struct Note {
  std::string_view kind;
  std::string text;
  bool operator==(const Note&) const = default;
};

// A file as it is written, and what it leaves out or makes up.
struct Draft {
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text), pattern, std::forward<Arguments>(arguments)...);
    text += '\n';
  }
  void ignored(std::string what) { note({"ignored", std::move(what)}); }
  void assumed(std::string what) { note({"assumed", std::move(what)}); }
  void rounded(std::string what) { note({"rounded", std::move(what)}); }
  void omitted(std::string what) { note({"omitted", std::move(what)}); }
  void warning(std::string what) { note({"warning", std::move(what)}); }
  // Once each.
  void note(Note added);

  std::string text;
  std::vector<Note> notes;
};

// "a, b, c and 5 more"
std::string some_of(const std::vector<std::string>& names, size_t shown = 3);
// As people sort names: eth2 before eth10.
bool natural_less(std::string_view a, std::string_view b);

}  // namespace weir::formats
