#include "weir/experiments/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "weir/core/error.h"
#include "weir/experiments/run_notes.h"
#include "weir/formats/text/text.h"

namespace weir::experiments {
namespace {

bool is_compared_as_text(std::string_view name) {
  return name != formats::kScenarioFile && name != formats::kResultFile &&
         name != formats::kRunFile;
}

std::optional<std::string> stored_text(const formats::StoredRun& run, std::string_view name) {
  if (!std::filesystem::exists(run.folder / name)) return std::nullopt;
  return formats::read_text_file(run.folder / name, formats::kLargestResultFile);
}

}  // namespace

void check_repeatable(const formats::StoredRun& run) {
  if (run.metrics.is_partial()) {
    throw InputError(
        run.folder.string() +
        " is partial, since its run was interrupted; give its scenario.yaml to `weir sim`");
  }
  const nlohmann::json lab = notes_section(run.folder, "lab");
  if (lab.contains("commands")) {
    throw InputError(run.folder.string() +
                     " ran real programs, which need not do the same again; give its "
                     "recording.yaml to `weir sim`");
  }
  if (lab.contains("slowdown") || lab.contains("runtime")) {
    throw InputError(run.folder.string() +
                     " is from the wall clock, on which no two runs are the same; replay a "
                     "simulation or a lockstep run");
  }
}

std::vector<std::string> list_differences(const formats::StoredRun& stored,
                                          const formats::StoredRun& again) {
  const auto shown = [](std::optional<double> value) {
    return value ? fmt::to_string(*value) : "undefined";
  };
  std::vector<std::string> lines;
  for (const auto& [name, value] : stored.metrics.values()) {
    if (name != "format" && value != again.metrics.value(name))
      lines.push_back(fmt::format("{} was {}, and is now {}", name, shown(value),
                                  shown(again.metrics.value(name))));
  }
  for (const std::filesystem::path& file : formats::possible_files_of_run()) {
    const std::string name = file;
    if (!is_compared_as_text(name)) continue;
    const std::optional<std::string> before = stored_text(stored, name);
    const std::string now = stored_text(again, name).value_or("");
    if (!before || *before == now) continue;
    const auto first = std::ranges::mismatch(now, *before).in1;
    lines.push_back(
        fmt::format("{} differs from line {} on", name, 1 + std::count(now.begin(), first, '\n')));
  }
  return lines;
}

std::vector<std::string> list_absent_files(const formats::StoredRun& stored) {
  std::vector<std::string> names;
  for (const std::string_view name : formats::kRunFolderFiles) {
    if (is_compared_as_text(name) && !std::filesystem::exists(stored.folder / name))
      names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> list_new_versions(const formats::StoredRun& stored,
                                           const formats::StoredRun& again) {
  const nlohmann::json before = notes_section(stored.folder, "versions");
  const nlohmann::json now = notes_section(again.folder, "versions");
  std::vector<std::string> lines;
  for (const auto& item : now.items()) {
    if (before.contains(item.key()) && before[item.key()] != item.value())
      lines.push_back(fmt::format("{} was {}, and is now {}", item.key(), before[item.key()].dump(),
                                  item.value().dump()));
  }
  return lines;
}

}  // namespace weir::experiments
