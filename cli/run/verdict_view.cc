#include "weir/cli/run/verdict_view.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <cctype>
#include <cstdio>
#include <cstdlib>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/collective_table.h"
#include "weir/experiments/run_table.h"
#include "weir/experiments/time_spent.h"
#include "weir/experiments/wording.h"

namespace weir::cli {
namespace fs = std::filesystem;
namespace {

std::vector<const formats::Metrics*> metrics_of(const std::vector<formats::StoredRun>& runs) {
  std::vector<const formats::Metrics*> metrics;
  metrics.reserve(runs.size());
  for (const formats::StoredRun& run : runs) metrics.push_back(&run.metrics);
  return metrics;
}

bool has_something_to_explain(const formats::StoredRun& run) {
  constexpr std::array kSigns{"fabric.drops"_figure, "fabric.trims"_figure,
                              "fabric.pause_frames"_figure, "fabric.ecn_marks"_figure};
  return !run.metrics.failure().empty() || std::ranges::any_of(kSigns, [&](FigureName sign) {
    return run.metrics.value(sign) > 0.0;
  });
}

std::string where_to_look(const std::vector<formats::StoredRun>& runs, const fs::path& where) {
  if (where.empty()) return "";
  const fs::path folder = where.parent_path();
  // A pair's report lies above its runs.
  const bool has_report = where.filename() != formats::kResultFile;
  std::vector places{where.string() + (has_report ? " for plots" : " for every figure")};
  if (!has_report) {
    std::string command = command_to_try("report", {folder.string()});
    // The page goes into the run's folder, which is root's.
    if (::geteuid() == 0 && std::getenv("SUDO_UID") != nullptr) command.insert(1, "sudo ");
    places.push_back(command + " for plots");
  }
  if (std::ranges::any_of(runs, has_something_to_explain))
    places.push_back(command_to_try("explain", {folder.string()}) + " for causes");
  std::string text;
  if (!experiments::scripted_workloads(runs.front().metrics).empty()) {
    text = fmt::format("The trace is in {}; open it at ui.perfetto.dev.\n",
                       ((has_report ? folder / "sim" : folder) / formats::kTraceFile).string());
  }
  return fmt::format("{}See {}.", text, experiments::in_a_list(places));
}

// In their place among the lines of standard output, even where both go to one pipe.
void print_messages(std::string_view kind, const std::vector<std::string>& lines) {
  std::fflush(stdout);
  for (const std::string& line : lines) fmt::print(stderr, "{}: {}\n", kind, line);
}

}  // namespace

experiments::Verdict judge(const std::vector<formats::StoredRun>& runs, const Scenario& scenario) {
  return experiments::judge(metrics_of(runs), scenario);
}

ExitStatus print_verdict(const experiments::Verdict& verdict,
                         const std::vector<std::string>& tables, const std::string& next) {
  fmt::print("{}\n", verdict.sentence);
  print_messages("weir", verdict.problems);
  for (const std::string& table : tables) {
    if (!table.empty()) fmt::print("\n{}\n", boost::trim_copy_if(table, boost::is_any_of("\n")));
  }
  if (!verdict.warnings.empty() || !next.empty()) fmt::print("\n");
  print_messages("warning", verdict.warnings);
  if (!next.empty()) fmt::print("{}\n", next);
  std::fflush(stdout);
  return verdict.status;
}

ExitStatus print_results(const std::vector<formats::StoredRun>& runs,
                         const experiments::Verdict& verdict, const fs::path& where,
                         const std::string& printed_by_hosts) {
  const formats::Metrics& first = runs.front().metrics;
  return print_verdict(
      verdict,
      {experiments::collective_tables(first), experiments::run_table(metrics_of(runs)),
       experiments::where_the_time_went(first), printed_by_hosts},
      where_to_look(runs, where));
}

std::string command_to_try(const std::string& verb, const std::vector<std::string>& arguments) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("+,-./:=@_").find(c) != std::string_view::npos;
  };
  std::string text = "`weir " + verb;
  for (const std::string& word : arguments) {
    text += std::ranges::all_of(word, is_plain)
                ? ' ' + word
                : fmt::format(" '{}'", boost::replace_all_copy(word, "'", "'\\''"));
  }
  return text + '`';
}

}  // namespace weir::cli
