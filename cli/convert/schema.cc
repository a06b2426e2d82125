#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "weir/cli/convert/commands.h"

extern "C" const char weir_scenario_schema[];

namespace weir::cli {

ExitStatus schema_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed =
      parse(self, arguments, po::options_description("Options", 100), 1, nullptr);
  if (!parsed) return ExitStatus::done;
  constexpr auto kKinds = std::to_array<std::string_view>({"scenario", "policy"});
  if (parsed->files.empty() || choose("schema", parsed->files.front(), kKinds) == 0) {
    fmt::print("{}", weir_scenario_schema);
    return ExitStatus::done;
  }
  const auto whole = nlohmann::ordered_json::parse(weir_scenario_schema);
  nlohmann::ordered_json policy{{"$schema", whole["$schema"]}, {"title", "A Weir policy"}};
  policy.update(whole["$defs"]["policy"]);
  policy["$defs"] = whole["$defs"];
  fmt::print("{}\n", policy.dump(2));
  return ExitStatus::done;
}

}  // namespace weir::cli
