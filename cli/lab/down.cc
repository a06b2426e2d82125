#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "weir/cli/common/force_option.h"
#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/cli/run/verdict_view.h"
#include "weir/formats/run_record.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/files.h"
#include "weir/os/wait.h"

namespace weir::cli {
namespace {

constexpr std::chrono::minutes kEndTimeout{2};

void end_lab(const lab::LabEntry& lab) {
  const auto has_ended = [&] { return !lab.is_alive(); };
  const std::string awaited = fmt::format("lab '{}' to end", lab.name);
  try {
    lab::call_lab(lab, lab::kDownCall, Json::array(), os::kDefaultTimeout);
    os::Deadline(kEndTimeout).wait_until(has_ended, awaited);
  } catch (const RunError& error) {
    if (has_ended()) return;
    // One that is still being built takes no calls, but heeds this.
    lab.signal(SIGTERM);
    try {
      os::Deadline(os::kDefaultTimeout / 2).wait_until(has_ended, awaited);
    } catch (const RunError&) {
      fmt::print(stderr, "warning: {}, so it is killed\n", error.what());
      lab.signal(SIGKILL);
      os::Deadline().wait_until(has_ended, awaited);
    }
  }
}

ExitStatus show_results(const lab::LabEntry& lab, const std::filesystem::path& folder) {
  std::optional hold = formats::hold_runs(folder);
  const std::vector runs{formats::read_run(folder)};
  const Scenario scenario =
      formats::load_scenario(folder / formats::kScenarioFile, {}, formats::Workloads::may_be_none)
          .scenario;
  hold.reset();
  const bool are_kept = folder.parent_path() != lab.folder;
  return print_results(runs, judge(runs, scenario), are_kept ? folder / formats::kResultFile : "");
}

ExitStatus take_down(const lab::LabEntry& lab, os::Force force) {
  const bool stays_up = lab.record().stays_up;
  if (stays_up && force == os::Force::yes) os::write_file(lab.folder / lab::kForceRequest, "");
  if (lab.is_alive()) end_lab(lab);
  ExitStatus status = ExitStatus::done;
  try {
    // A run in the foreground reports for itself.
    if (stays_up && std::filesystem::exists(lab.folder)) {
      const lab::LabRecord record = lab.record();
      if (record.results.empty()) throw RunError(lab::why_ended(lab));
      status = show_results(lab, record.results);
      // Results that had to be kept aside are in a folder within the one that was meant.
      if (std::error_code gone;
          std::filesystem::equivalent(record.results / "..", record.staging, gone)) {
        fmt::print(stderr, "weir: {}\n", record.failure);
        status = ExitStatus::bad_input;
      }
    }
  } catch (const Error& error) {
    fmt::print(stderr, "weir: {}\n", error.what());
    status = ExitStatus::run_failed;
  }
  lab::remove_leftovers(lab);
  fmt::print("lab '{}' is down\n", lab.name);
  std::fflush(stdout);
  return status;
}

std::vector<lab::LabEntry> labs_meant(const std::optional<std::string>& name) {
  std::vector<lab::LabEntry> labs = lab::list_labs();
  if (name) return labs.empty() ? labs : std::vector{choose_lab(name)};
  // What has died goes first, and by itself: a lab that is up may be someone else's. A run in the
  // foreground is ended only by its name.
  const bool any_dead = !std::ranges::all_of(labs, &lab::LabEntry::is_alive);
  std::erase_if(labs, [&](const lab::LabEntry& lab) {
    return lab.is_alive() && (any_dead || !lab.record().stays_up);
  });
  return any_dead || labs.size() < 2 ? labs : std::vector{choose_lab(std::nullopt)};
}

}  // namespace

ExitStatus lab_down_command(const Command& self, const Arguments& arguments) {
  po::options_description options = running_lab_options();
  options.add_options()("all", "every lab");
  add_force_option(options);
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1, nullptr);
  if (!parsed) return ExitStatus::done;
  if (parsed->has("all") && (parsed->has("name") || !parsed->files.empty()))
    throw InputError("--all takes no name; give one or the other");

  const std::vector<lab::LabEntry> labs =
      parsed->has("all") ? lab::list_labs() : labs_meant(named_lab(*parsed, true));
  if (labs.empty()) fmt::print("No lab is up.\n");
  ExitStatus worst = ExitStatus::done;
  for (const lab::LabEntry& lab : labs) {
    ExitStatus status = ExitStatus::done;
    try {
      status = take_down(lab, force_of(*parsed));
    } catch (const Error& error) {
      fmt::print(stderr, "weir: {}\n", error.what());
      status = error.status();
    }
    if (worst == ExitStatus::done) worst = status;
  }
  return worst;
}

}  // namespace weir::cli
