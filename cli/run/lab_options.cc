#include "weir/cli/run/lab_options.h"

#include <fmt/format.h>

#include "weir/cli/common/scenario_options.h"
#include "weir/lab/state/lab_folder.h"

namespace weir::cli {
namespace {

constexpr int kLargestSlowdown = 1'000'000;
constexpr Time kLongestOutage = 1_s * 86'400;

po::typed_value<std::string>* word(const char* name, std::string_view fallback) {
  return text_value(name)->default_value(std::string(fallback));
}

lab::ScheduledCommand read_intervention(const std::string& text) try {
  const size_t space = text.find(' ');
  if (space == std::string::npos) {
    throw InputError("there is no command; write it like --exec '200us ovs-vsctl show'");
  }
  return {parse_quantity<Time>(text.substr(0, space)), text.substr(space + 1)};
} catch (const InputError& error) {
  throw InputError(fmt::format("--exec '{}': {}", text, error.what()));
}

}  // namespace

void add_lab_options(po::options_description& options) {
  auto add = options.add_options();
  add("name", text_value("NAME"), "what other commands call the lab");
  add("pcap", "capture every link of the lab, in pcap/");
  add("engine-io", word("KIND", "auto"),
      "the port engine's sockets: af-xdp, socket, or auto for the first that works");
  add("ovs-ports", word("KIND", lab::DataPath{}.ovs_name()),
      "Open vSwitch's ports: tap, or at an mtu of up to 3300, af-xdp");
  add("restart-after", word("TIME", "1ms"),
      "start the lab's controller or OVSDB server again this long, in virtual time, after it has "
      "died");
}

po::options_description lab_run_options() {
  po::options_description options = scenario_options();
  add_lab_options(options);
  options.add_options()("exec", po::value<Arguments>()->value_name("'TIME COMMAND'"),
                        "stop the lab's clock at TIME and run a shell command, in which ovs-vsctl "
                        "and ovs-ofctl reach the lab's switches; may be repeated");
  return options;
}

void add_slowdown_option(po::options_description& options) {
  options.add_options()(
      "slowdown", po::value<int>()->value_name("N"),
      "run the wall clock N times slower than real time; by default as this machine needs");
}

std::string name_for_a_run() { return fmt::format("run-{}", ::getpid()); }

LabRequest lab_request(const Parsed& parsed, const std::string& default_name) {
  LabRequest request{parsed.text("name").value_or(default_name), parsed.has("pcap"), false, {}};
  lab::check_lab_name(request.name);
  lab::LabOptions& options = request.options;
  const size_t engine_io = parsed.choice(
      "engine-io",
      std::array{lab::kEngineIoNames[0], lab::kEngineIoNames[1], std::string_view("auto")});
  request.picks_engine_io = engine_io == lab::kEngineIoNames.size();
  if (!request.picks_engine_io) options.data_path.engine = static_cast<lab::EngineIo>(engine_io);
  options.data_path.ovs =
      static_cast<lab::OvsPorts>(parsed.choice("ovs-ports", lab::kOvsPortsNames));
  options.restart_after = *parsed.quantity("restart-after", Time(), kLongestOutage);
  for (const std::string& text : parsed.list("exec"))
    options.interventions.push_back(read_intervention(text));
  if (parsed.has("slowdown")) options.slowdown = parsed.number("slowdown", 1, kLargestSlowdown);
  options.read_scenario = [](const std::string& text) {
    const Arguments only_the_fabric{"workloads=none", "expect=null", "minimise=null"};
    return formats::parse_scenario(text, "the change", only_the_fabric,
                                   formats::Workloads::may_be_none)
        .scenario;
  };
  return request;
}

}  // namespace weir::cli
