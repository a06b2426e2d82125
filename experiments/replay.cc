#include "weir/experiments/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "weir/core/error.h"
#include "weir/experiments/run_notes.h"
#include "weir/formats/text/csv.h"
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

// A later release may give other words for the same decision.
std::vector<formats::CsvRow> without_reasons(std::string_view decisions) {
  std::vector<formats::CsvRow> rows = formats::parse_csv(decisions);
  if (rows.empty()) return rows;
  const auto column = static_cast<size_t>(std::ranges::find(rows[0], "reason") - rows[0].begin());
  for (formats::CsvRow& row : rows) {
    if (column < row.size()) row[column].clear();
  }
  return rows;
}

// From 1.
std::optional<ptrdiff_t> first_line_that_differs(std::string_view name, const std::string& before,
                                                 const std::string& now) {
  if (before == now) return std::nullopt;
  if (!name.ends_with(formats::kDecisionsFile))
    return 1 + std::count(now.begin(), std::ranges::mismatch(now, before).in1, '\n');
  const std::vector<formats::CsvRow> old_rows = without_reasons(before);
  const std::vector<formats::CsvRow> new_rows = without_reasons(now);
  if (old_rows == new_rows) return std::nullopt;
  return 1 + (std::ranges::mismatch(new_rows, old_rows).in1 - new_rows.begin());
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
    if (const auto line = before ? first_line_that_differs(name, *before, now) : std::nullopt)
      lines.push_back(fmt::format("{} differs from line {} on", name, *line));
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
