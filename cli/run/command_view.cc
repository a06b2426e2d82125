#include "weir/cli/run/command_view.h"

#include <fmt/format.h>

#include "weir/cli/common/printable.h"
#include "weir/experiments/command_output.h"

namespace weir::cli {

std::string command_output(const Scenario& scenario, const std::filesystem::path& folder) {
  const auto [tails, left_out] = experiments::read_command_output(scenario, folder);
  std::string text;
  for (const auto& [file, lines] : tails)
    text += fmt::format("\n{} ends:\n{}\n", (folder / file).string(), lines);
  if (left_out != 0) text += fmt::format("\n{} more hosts printed something.\n", left_out);
  return printable(text);
}

}  // namespace weir::cli
