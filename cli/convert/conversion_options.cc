#include "weir/cli/convert/conversion_options.h"

#include <algorithm>

namespace weir::cli {
namespace fs = std::filesystem;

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
  for (const formats::Note& note : notes) fmt::print(to, "{}  {}\n", note.kind, note.text);
}

}  // namespace weir::cli
