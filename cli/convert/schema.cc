#include <fmt/format.h>

#include <array>

#include "weir/cli/convert/commands.h"
#include "weir/cli/convert/metric_reference.h"
#include "weir/formats/keys/generated.h"
#include "weir/formats/results/figure_reference.h"

namespace weir::cli {

ExitStatus schema_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed =
      parse(self, arguments, po::options_description("Options", 100), 1, nullptr);
  if (!parsed) return ExitStatus::done;
  constexpr auto kKinds =
      std::to_array<std::string_view>({"scenario", "policy", "reference", "figures", "metrics"});
  constexpr std::array kWriters{formats::keys::scenario_schema, formats::keys::policy_schema,
                                formats::keys::reference_page, formats::figure_reference,
                                metric_reference};
  const size_t kind = parsed->files.empty() ? 0 : choose("schema", parsed->files.front(), kKinds);
  fmt::print("{}", kWriters[kind]());
  return ExitStatus::done;
}

}  // namespace weir::cli
