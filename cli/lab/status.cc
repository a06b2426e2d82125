#include <fmt/format.h>

#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/os/wait.h"

namespace weir::cli {

ExitStatus lab_status_command(const Command& self, const Arguments& arguments) {
  po::options_description options = running_lab_options();
  options.add_options()("json", "print a JSON list, with the totals of each queue");
  const std::optional<Parsed> parsed = parse(self, arguments, options, 1, nullptr);
  if (!parsed) return ExitStatus::done;
  const std::optional<std::string> name = named_lab(*parsed, true);
  const bool as_json = parsed->has("json");

  Json all = Json::array();
  std::vector<std::string> texts;
  ExitStatus status = ExitStatus::done;
  for (const lab::LabEntry& lab : name ? std::vector{choose_lab(name)} : lab::list_labs()) {
    try {
      all.push_back(lab::call_lab(lab, as_json ? lab::kTrafficCall : lab::kStatusCall,
                                  Json::array(), os::kDefaultTimeout));
      texts.push_back(status_text(all.back()));
    } catch (const Error& error) {
      all.push_back({{"name", lab.name}, {"failure", error.what()}});
      texts.push_back(
          fmt::format("{}; `weir lab down {}` removes what is left\n", error.what(), lab.name));
    }
    if (!all.back().value("failure", "").empty()) status = ExitStatus::run_failed;
  }
  if (as_json) {
    fmt::print("{}\n", all.dump(2));
  } else {
    fmt::print("{}{}", fmt::join(texts, "\n"), texts.empty() ? "No lab is up.\n" : "");
  }
  return status;
}

}  // namespace weir::cli
