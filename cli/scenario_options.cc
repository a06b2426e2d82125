#include "weir/cli/scenario_options.h"

#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

namespace weir::cli {

po::options_description override_options() {
  po::options_description options("Options", 100);
  options.add_options()("seed", po::value<std::string>()->value_name("N"),
                        "use this seed instead of the scenario's")(
      "set", po::value<Arguments>()->value_name("KEY=VALUE"),
      "override a key, as in policy.classes.training.ecn.kmin=100KB; may be repeated");
  return options;
}

Arguments overrides_of(const Parsed& parsed) {
  Arguments overrides = parsed.list("set");
  if (parsed.options.count("seed") != 0) {
    overrides.push_back("seed=" + parsed.options["seed"].as<std::string>());
  }
  return overrides;
}

po::options_description scenario_options() {
  po::options_description options = override_options();
  options.add_options()("output,o", po::value<std::string>()->required()->value_name("DIR"),
                        "write the results here, in place of any earlier ones");
  return options;
}

formats::LoadedScenario load_scenario(const Parsed& parsed) {
  return formats::load_scenario(parsed.files.front(), overrides_of(parsed));
}

std::filesystem::path output_folder(const Parsed& parsed) {
  return parsed.options["output"].as<std::string>();
}

po::options_description lab_options() {
  po::options_description options = scenario_options();
  options.add_options()("pcap", "capture every link of the lab, in pcap/")(
      "exec", po::value<Arguments>()->value_name("'TIME COMMAND'"),
      "stop the lab's clock at TIME and run a shell command, in which ovs-vsctl and ovs-ofctl "
      "reach "
      "the lab's switches; may be repeated")(
      "restart-after", po::value<std::string>()->default_value("1ms")->value_name("TIME"),
      "start the lab's controller or OVSDB server again this long, in virtual time, after it has "
      "died");
  return options;
}

LabRequest lab_request(const Parsed& parsed) {
  LabRequest request{
      .capture = parsed.options.count("pcap") != 0, .interventions = {}, .restart_after = {}};
  try {
    request.restart_after = parse_quantity<Time>(*parsed.text("restart-after"));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--restart-after: {}", error.what()));
  }
  for (const std::string& text : parsed.list("exec")) {
    const size_t space = text.find(' ');
    try {
      if (space == std::string::npos) {
        throw InputError("there is no command; write it like --exec '200us ovs-vsctl show'");
      }
      request.interventions.push_back(
          {parse_quantity<Time>(text.substr(0, space)), text.substr(space + 1)});
    } catch (const InputError& error) {
      throw InputError(fmt::format("--exec '{}': {}", text, error.what()));
    }
  }
  return request;
}

}  // namespace weir::cli
