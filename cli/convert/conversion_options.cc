#include "weir/cli/convert/conversion_options.h"

#include <algorithm>
#include <map>
#include <utility>

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

// Where the words of "leaf0.json:77: words" begin; 0 if the note names no line of a file.
size_t start_of_words(const std::string& note) {
  const size_t end = note.find(": ");
  if (end == std::string::npos || end == 0) return 0;
  const size_t colon = note.find_last_not_of("0123456789", end - 1);
  return colon != std::string::npos && colon + 1 < end && note[colon] == ':' ? end + 2 : 0;
}

}  // namespace

void add_facts(po::options_description& options, std::span<const FactOption> facts) {
  for (const FactOption& fact : facts)
    options.add_options()(fact.name, text_value(fact.value), fact.help);
}

formats::Flags flags_of(const Parsed& parsed, std::span<const FactOption> facts) {
  std::map<std::string, std::string> values;
  for (const FactOption& fact : facts) {
    if (const std::optional<std::string> value = parsed.text(fact.name)) values[fact.name] = *value;
  }
  return formats::Flags(values);
}

std::vector<formats::SourceFile> read_files(std::span<const std::string> paths) {
  std::vector<formats::SourceFile> files;
  for (const std::string& path : paths) files.push_back(formats::SourceFile::read(path));
  return files;
}

void check_output(const fs::path& output, std::span<const std::string> inputs) {
  std::error_code absent;
  if (output.filename().empty() ||
      (fs::exists(output, absent) && !fs::is_regular_file(output, absent)))
    throw InputError(output.string() + " is not a file; name one to write");
  for (const std::string& input : inputs) {
    if (fs::equivalent(output, input, absent))
      throw InputError(output.string() + " is also an input; write to another file");
  }
}

void print_notes(std::FILE* to, const formats::Draft& draft) {
  std::vector<formats::Note> notes = draft.notes;
  std::ranges::stable_sort(notes, {}, &formats::Note::kind);
  // The same words about another line or file only add their place to the first.
  std::map<std::pair<std::string_view, std::string>, std::vector<std::string>> other_places;
  std::vector<std::pair<const formats::Note*, const std::vector<std::string>*>> shown;
  for (const formats::Note& note : notes) {
    const size_t start = start_of_words(note.text);
    const auto [entry, is_new] = other_places.try_emplace({note.kind, note.text.substr(start)});
    if (is_new) {
      shown.emplace_back(&note, &entry->second);
    } else if (start != 0) {
      entry->second.push_back(note.text.substr(0, start - 2));
    }
  }
  for (const auto& [note, places] : shown) {
    fmt::print(to, "{}  {}{}\n", note->kind, note->text,
               places->empty() ? "" : fmt::format(" (also at {})", formats::some_of(*places, 1)));
  }
}

}  // namespace weir::cli
