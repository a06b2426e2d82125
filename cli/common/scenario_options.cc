#include "weir/cli/common/scenario_options.h"

#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

#include "weir/cli/common/force_option.h"

namespace weir::cli {

po::options_description override_options() {
  po::options_description options("Options", 100);
  options.add_options()("seed", text_value("N"), "use this seed instead of the scenario's")(
      "set", po::value<Arguments>()->value_name("KEY=VALUE"),
      "override a key, as in policy.classes.training.ecn.kmin=100KB; may be repeated");
  return options;
}

void add_fast_option(po::options_description& options) {
  options.add_options()("fast", "skip packets where traffic is steady; the result says how many");
}

Arguments overrides_of(const Parsed& parsed) {
  Arguments overrides = parsed.list("set");
  if (parsed.has("seed")) {
    overrides.push_back("seed=" + parsed.options["seed"].as<std::string>());
  }
  if (parsed.has("fast")) overrides.emplace_back("fast=true");
  return overrides;
}

po::options_description scenario_options() {
  po::options_description options = override_options();
  options.add_options()("output,o", text_value("DIR")->required(),
                        "write the results here, in place of any earlier ones");
  add_force_option(options);
  return options;
}

formats::LoadedScenario load_scenario(const Parsed& parsed) {
  return formats::load_scenario(parsed.files.front(), overrides_of(parsed));
}

std::filesystem::path output_folder(const Parsed& parsed) {
  return parsed.options["output"].as<std::string>();
}

}  // namespace weir::cli
