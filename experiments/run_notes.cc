#include "weir/experiments/run_notes.h"

#include "weir/formats/run_folder.h"
#include "weir/formats/text/text.h"

namespace weir::experiments {

nlohmann::json notes_section(const std::filesystem::path& folder, const char* key) {
  const std::filesystem::path file = folder / formats::kRunFile;
  const nlohmann::json notes = nlohmann::json::parse(
      std::filesystem::exists(file) ? formats::read_text_file(file, formats::kLargestResultFile)
                                    : "",
      nullptr, false);
  return notes.contains(key) && notes[key].is_object() ? notes[key] : nlohmann::json::object();
}

}  // namespace weir::experiments
