#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "weir/cli/commands.h"
#include "weir/lab/sonic/sonic_fabric.h"
#include "weir/lab/testbed/machine.h"
#include "weir/os/process.h"
#include "weir/plugins/compiler.h"

namespace weir::cli {
namespace {

lab::Finding look_for(const char* feature, const char* needed_for,
                      const std::function<void()>& trial) {
  try {
    trial();
    return {feature, needed_for, false, std::nullopt};
  } catch (const Error& error) {
    return {feature, needed_for, false, error.what()};
  }
}

// It complains of a bad argument only if its libraries have loaded.
void try_own_program(const std::string& name, const char* package) {
  const os::Fd silence(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  const os::Process program(
      {.arguments = {os::own_program("libexec/weir/" + name), "--trial"}, .errors = silence.get()});
  if (program.wait(os::Deadline(), name) != static_cast<int>(ExitStatus::bad_input)) {
    throw MissingFeature(
        fmt::format("{} does not start; install the package {}, and build again", name, package));
  }
}

}  // namespace

ExitStatus doctor_command(const Command& self, const Arguments& arguments) {
  if (!parse(self, arguments, po::options_description("Options", 100), 0)) return ExitStatus::done;
  std::vector<lab::Finding> findings = lab::probe_features();
  const bool runs_labs = std::ranges::none_of(findings, [](const lab::Finding& finding) {
    return finding.is_essential && finding.obstacle;
  });
  const lab::Finding native =
      look_for("native engine", "simulation", [] { try_own_program("weir-sim", "libfyaml-dev"); });
  const lab::Finding in_ns3 = look_for("ns-3", "weir run, --engine ns3 and TCP",
                                       [] { try_own_program("weir-ns3", "libns3-dev"); });
  findings.insert(findings.begin(), {native, in_ns3});
  findings.push_back(look_for("clang", "a rate control of your own", plugins::try_compiler));
  findings.push_back(look_for("Redis", "a lab under telemetry: switch", lab::need_redis_server));
  findings.push_back(
      look_for("BCC", "weir trace", [] { try_own_program("weir-trace", "libbpfcc-dev"); }));
  findings.push_back(
      look_for("tshark", "reading captures", [] { os::need_program("tshark", "tshark"); }));
  findings.push_back(
      look_for("iperf3", "its example", [] { os::need_program("iperf3", "iperf3"); }));
  findings.push_back(
      look_for("Open MPI", "its example", [] { os::need_program("mpicc", "libopenmpi-dev"); }));

  for (const auto& [feature, needed_for, is_essential, obstacle] : findings) {
    fmt::print("{:<9}{:<22}for {}\n",
               !obstacle           ? "ok"
               : obstacle->empty() ? "untried"
                                   : "MISSING",
               feature, needed_for);
    if (obstacle && !obstacle->empty()) fmt::print("{:<9}{}\n", "", *obstacle);
  }
  fmt::print("\nThis machine {} simulate{}, and {} run labs{}.\n",
             native.obstacle ? "cannot" : "can",
             !native.obstacle && in_ns3.obstacle ? " but not in ns-3" : "",
             runs_labs ? "can" : "cannot", ::geteuid() == 0 ? "" : " as this user");
  return !native.obstacle && !in_ns3.obstacle && runs_labs ? ExitStatus::done
                                                           : ExitStatus::machine_lacks;
}

}  // namespace weir::cli
