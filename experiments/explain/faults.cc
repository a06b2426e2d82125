#include "weir/experiments/explain/faults.h"

#include <fmt/format.h>

#include <span>

#include "weir/experiments/run_notes.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/text/text.h"
#include "weir/formats/yaml/node.h"

namespace weir::experiments {
namespace {

constexpr size_t kMostListed = 20;

std::string fault_in_words(const formats::Node& fault) {
  std::string kind;
  std::string settings;
  for (const formats::Node& setting : fault.children) {
    std::string value = setting.text;
    for (const formats::Node& item : setting.children)
      value += (value.empty() ? "" : ",") + item.text;
    if (setting.key == "kind") {
      kind = value;
    } else if (!setting.is(formats::Node::Kind::null)) {
      settings += fmt::format(" {}={}", setting.key, value);
    }
  }
  return kind + settings;
}

std::string listing(std::string_view heading, std::span<const std::string> lines,
                    std::string_view file) {
  if (lines.empty()) return "";
  std::string out = fmt::format(
      "{}:\n  {}\n", heading, fmt::join(lines.first(std::min(lines.size(), kMostListed)), "\n  "));
  if (lines.size() > kMostListed)
    out += fmt::format("  and {} more, in {}\n", lines.size() - kMostListed, file);
  return out + '\n';
}

}  // namespace

std::string explain_faults(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / formats::kScenarioFile;
  // From the text, since the model keeps ports where the user wrote names.
  const formats::SourceFile file = formats::SourceFile::read(path);
  formats::Node scenario = formats::parse_yaml(file.text, formats::start_of(file));
  const formats::Node* faults = scenario.find("faults");
  if (faults == nullptr) return "";
  std::vector<std::string> lines;
  for (const formats::Node& fault : faults->children) lines.push_back(fault_in_words(fault));
  return listing("The scenario's faults", lines, formats::kScenarioFile);
}

std::string explain_lab_changes(const std::filesystem::path& folder) {
  std::vector<std::string> lines;
  for (const nlohmann::json& line :
       notes_section(folder, "lab").value("changes", nlohmann::json())) {
    if (line.is_string()) lines.push_back(line);
  }
  return listing("What was done to the lab as it ran", lines, formats::kRunFile);
}

}  // namespace weir::experiments
