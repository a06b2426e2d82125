#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "weir/cli/common/force_option.h"
#include "weir/cli/convert/commands.h"
#include "weir/cli/convert/conversion_options.h"
#include "weir/cli/convert/fit_view.h"
#include "weir/experiments/calibration/fit_report.h"
#include "weir/experiments/calibration/fit_verdict.h"
#include "weir/experiments/report/page.h"
#include "weir/experiments/wording.h"
#include "weir/formats/calibration_file.h"
#include "weir/os/files.h"

namespace weir::cli {
namespace {

constexpr auto kLogFacts = std::to_array<FactOption>({
    {"rate", "RATE", "the network rate for each GPU: 400G for 8 GPUs with 8 x 400G"},
    {"collective", "NAME", "which test to take from the logs, or which one an old log holds"},
    {"gpus", "N", "how many GPUs ran the test, where the log lists no ranks"},
    {"gpus-per-host", "N", "GPUs in each host, where the log lists no ranks; by default 1"},
});

}  // namespace

ExitStatus calibrate_command(const Command& self, const Arguments& arguments) {
  po::options_description options("LOG is the output of nccl-tests, as text or JSON.\n\nOptions",
                                  100);
  options.add_options()("output,o", text_value("CLUSTER.yaml")->required(),
                        "write the calibration here, and its plots to CLUSTER.html");
  add_force_option(options);
  add_facts(options, kLogFacts);
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "log");
  if (!parsed) return ExitStatus::done;
  const std::filesystem::path output = parsed->options["output"].as<std::string>();
  const auto page = std::filesystem::path(output).replace_extension(".html");
  check_output(output, parsed->files);
  // By that, a scenario tells a file from a preset.
  if (output.extension() != ".yaml" && output.extension() != ".yml")
    throw InputError(output.string() + " will not do for a calibration; name a .yaml file");
  check_output(page, parsed->files);
  const os::OutputFile calibration_file(output, {"calibration", "from an earlier calibration"},
                                        force_of(*parsed));
  const os::OutputFile page_file(page, experiments::report_kind(), force_of(*parsed));

  const formats::nccl::Measurements measurements =
      formats::nccl::read_measurements(read_files(parsed->files), flags_of(*parsed, kLogFacts));
  os::require_writable_folder(std::filesystem::absolute(output).parent_path());
  print_notes(stderr, {"", measurements.notes});
  fmt::print(stderr, "Fitting {}.\n", experiments::counted(measurements.tests.size(), "test"));
  const experiments::Fit fit = experiments::fit_calibration(measurements);
  const experiments::Verdict verdict = experiments::judge_fit(measurements, fit);

  fmt::print("{}\n{}", fit_verdict_lines(verdict, ""), fit_view(measurements, fit));
  calibration_file.write(fit_verdict_lines(verdict, "# ") +
                         formats::calibration_file_of(fit.calibration));
  page_file.write(experiments::fit_report(output.filename(), measurements, fit));
  fmt::print("\nWrote {0}; use it in a scenario as `calibration: {0}`. Its plots are in {1}\n",
             output.string(), page.string());
  return verdict.status;
}

}  // namespace weir::cli
