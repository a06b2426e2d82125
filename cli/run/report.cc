#include "weir/experiments/report/report.h"

#include <fmt/format.h>

#include "weir/cli/common/force_option.h"
#include "weir/cli/run/commands.h"
#include "weir/cli/run/run_output.h"
#include "weir/cli/run/saved_counters.h"
#include "weir/experiments/report/page.h"
#include "weir/experiments/sweep/index.h"
#include "weir/formats/run_record.h"

namespace weir::cli {
namespace {

std::string report_of(const Arguments& files) {
  const std::filesystem::path folder = files.front();
  std::error_code absent;
  if (std::filesystem::exists(folder / experiments::kSweepFile, absent))
    return experiments::sweep_report(experiments::SweepIndex(folder, false).results());
  const std::vector<formats::StoredRun> runs = formats::read_runs(folder);
  if (runs.empty()) {
    const experiments::CounterAnalysis analysis(
        read_counters(files, "run, comparison or sweep; give the folder that -o named"));
    return experiments::counters_report(std::filesystem::canonical(folder).filename(), analysis);
  }
  if (files.size() > 1) throw InputError(files.front() + " holds a run; report on it by itself");
  warn_of_changed_files(runs);
  return experiments::run_report(std::filesystem::canonical(folder).filename(), runs);
}

}  // namespace

ExitStatus report_command(const Command& self, const Arguments& arguments) {
  po::options_description options("Options", 100);
  options.add_options()("output,o", text_value("FILE"),
                        "write the page here; by default DIR/report.html, or FILE.html");
  add_force_option(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "folder");
  if (!parsed) return ExitStatus::done;
  const std::filesystem::path folder = parsed->files.front();
  std::error_code absent;
  const std::filesystem::path file =
      parsed->text("output").value_or(std::filesystem::is_regular_file(folder, absent)
                                          ? folder.string() + ".html"
                                          : (folder / experiments::kReportFile).string());
  const os::OutputFile output(file, experiments::report_kind(), force_of(*parsed));
  std::optional hold = formats::hold_runs(folder);
  const std::string page = report_of(parsed->files);
  // Beside its run, it has to be in place before the next run comes.
  if (!std::filesystem::equivalent(std::filesystem::absolute(file).parent_path(), folder, absent))
    hold.reset();
  output.write(page);
  fmt::print("Wrote {}\n", file.string());
  return ExitStatus::done;
}

}  // namespace weir::cli
