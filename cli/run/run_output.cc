#include "weir/cli/run/run_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "weir/cli/common/printable.h"
#include "weir/core/error.h"
#include "weir/experiments/report/page.h"
#include "weir/experiments/sweep/index.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/run_record.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kPartialFolder = "partial";

void refuse_sweep(const fs::path& folder) {
  if (std::error_code unreadable; fs::exists(folder / experiments::kSweepFile, unreadable))
    throw InputError(folder.string() + " holds a sweep or a comparison; choose another folder");
}

void add_earlier_run(const fs::path& output, const fs::path& place, os::FileOrigins& files) {
  const os::FileOrigins recorded = formats::recorded_run_files(output / place);
  for (const auto& [name, origin] : recorded) files[place / name] = origin;
  if (recorded.empty() && !place.empty()) return;
  const fs::path report = place / experiments::kReportFile;
  const os::Origin origin = os::origin_of(output / report, experiments::report_kind());
  if (origin != os::Origin::absent && origin != os::Origin::foreign) files[report] = origin;
}

bool holds_run(const fs::path& folder, bool is_partial) try {
  return os::type_of(folder) == fs::file_type::directory &&
         formats::read_run(folder).metrics.is_partial() == is_partial;
} catch (const InputError&) {
  return false;
}

os::FileOrigins earlier_runs(const fs::path& output) {
  refuse_sweep(output);
  os::FileOrigins files;
  add_earlier_run(output, "", files);
  for (const std::string_view place : formats::kPairFolders) {
    if (os::type_of(output / place) == fs::file_type::directory)
      add_earlier_run(output, place, files);
  }
  if (holds_run(output / kPartialFolder, true)) add_earlier_run(output, kPartialFolder, files);
  return files;
}

}  // namespace

std::vector<fs::path> run_files(const Scenario& scenario, const fs::path& place, bool is_captured) {
  std::vector<fs::path> files;
  if (is_captured) files = formats::capture_files(scenario.topology);
  std::ranges::move(formats::files_of_run(scenario), std::back_inserter(files));
  for (fs::path& file : files) file = place / file;
  return files;
}

os::OutputFolder run_output(const fs::path& folder, const std::vector<fs::path>& planned,
                            os::Force force) {
  for (const fs::path& file : planned) {
    if (file.filename() == formats::kResultFile) refuse_sweep((folder / file).parent_path());
  }
  return {folder,
          {"from an earlier run", earlier_runs, formats::kPairFolders, formats::kResultFile},
          planned,
          force};
}

fs::path publish_run(os::OutputFolder& staged, const formats::Metrics& run, const fs::path& output,
                     os::Force force) {
  // With a dot, the output may be a link to a folder.
  if (!run.is_partial() || (!holds_run(output / ".", false) && !holds_run(output / "sim", false))) {
    staged.publish();
    return output;
  }
  fs::path aside = output / kPartialFolder;
  os::OutputFolder beside = run_output(aside, {}, force);
  for (const fs::path& name : formats::possible_files_of_run()) {
    if (fs::exists(staged.path() / name)) fs::rename(staged.path() / name, beside.path() / name);
  }
  beside.publish();
  return aside;
}

void warn_of_changed_files(const std::vector<formats::StoredRun>& runs) {
  for (const formats::StoredRun& run : runs) {
    if (!run.edits.empty())
      fmt::print(stderr, "warning: {}\n", printable(run.folder.string() + ": " + run.edits));
  }
}

}  // namespace weir::cli
