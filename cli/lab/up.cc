
#include <fmt/format.h>

#include <algorithm>

#include "weir/cli/common/force_option.h"
#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/cli/run/backends.h"
#include "weir/cli/run/run_output.h"
#include "weir/formats/text/text.h"
#include "weir/os/background.h"

namespace weir::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::minutes kBuildTimeout{10};

po::options_description lab_up_options() {
  po::options_description options = override_options();
  add_lab_options(options);
  add_slowdown_option(options);
  auto add = options.add_options();
  add("output,o", text_value("DIR"), "write the results here when the lab ends");
  add("runtime", text_value("KIND")->default_value("auto"),
      "what the hosts are: runc, namespaces, or auto for the first that works");
  add("rootfs", text_value("DIR"),
      "the hosts' root filesystem, which stays read-only; by default the machine's");
  add("share", po::value<Arguments>()->value_name("DIR"),
      "a folder that every host can write to, at the same path; may be repeated");
  add("join", po::value<Arguments>()->value_name("HOST=PID|FILE"),
      "make an existing container this host, by its network namespace; may be repeated");
  add_force_option(options);
  return options;
}

std::string name_after(const fs::path& scenario) {
  std::string name = scenario.stem().string().substr(0, 32);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name;
}

fs::path existing_folder(const char* option, const std::string& path) {
  if (std::error_code absent; !fs::is_directory(path, absent)) {
    throw InputError(fmt::format("--{} {} is no folder; check the path", option, path));
  }
  return fs::canonical(path);
}

lab::ContainerOptions container_options(const Parsed& parsed) {
  lab::ContainerOptions options{static_cast<lab::Runtime>(
      parsed.choice("runtime", std::to_array<std::string_view>({"auto", "runc", "namespaces"})))};
  if (parsed.has("rootfs")) options.root = existing_folder("rootfs", *parsed.text("rootfs"));
  for (const std::string& path : parsed.list("share")) {
    options.shared.push_back(existing_folder("share", path));
    if (options.shared.back() == "/")
      throw InputError(
          "--share / would hide the hosts' own /proc and /dev; use --runtime namespaces");
  }
  if (options.runtime == lab::Runtime::namespaces && (options.root || !options.shared.empty())) {
    throw InputError(
        "plain namespaces have the machine's own files; leave out --rootfs and --share, or use "
        "runc");
  }
  return options;
}

std::map<NodeId, fs::path> joined_hosts(const Parsed& parsed, const Topology& topology) {
  std::map<NodeId, fs::path> joined;
  for (const std::string& text : parsed.list("join")) {
    const size_t equals = std::min(text.find('='), text.size());
    const std::optional<NodeId> host = topology.find_node(text.substr(0, equals));
    const bool is_host = host && topology.is_host(*host);
    if (!is_host || equals + 1 >= text.size()) {
      throw InputError(
          fmt::format("--join {} names no {}; write it like {}=PID", formats::in_quotes(text),
                      is_host ? "container" : "host of this fabric", topology.node(0).name));
    }
    const std::string target = text.substr(equals + 1);
    const bool is_pid = target.find_first_not_of("0123456789") == std::string::npos;
    const fs::path file = is_pid ? fs::path("/proc") / target / "ns/net" : fs::absolute(target);
    for (const auto& [other, other_file] : joined) {
      if (std::error_code absent; other == *host || fs::equivalent(file, other_file, absent)) {
        throw InputError(fmt::format("--join {} repeats a host or a container; give each once",
                                     formats::in_quotes(text)));
      }
    }
    joined[*host] = file;
  }
  return joined;
}

void refuse_commands_on_joined_hosts(const Scenario& scenario,
                                     const std::map<NodeId, fs::path>& joined) {
  for (const WorkloadSpec& spec : scenario.workloads) {
    if (spec.pattern->commands() == nullptr) continue;
    for (const Commands::OfHost& of_host : spec.pattern->commands()->hosts) {
      if (!joined.contains(of_host.host)) continue;
      throw InputError(
          fmt::format("workload '{}' has a command for {}, which is joined; start that in its "
                      "container yourself",
                      spec.name, scenario.topology.node(of_host.host).name));
    }
  }
}

// In the background, for as long as the lab is up.
void keep_lab(const formats::LoadedScenario& loaded, LabRequest request,
              const std::optional<fs::path>& chosen_output, os::Force force,
              os::DaemonProcess& self) {
  lab::LabFolder folder(request.name, true);
  self.log_to(folder.path() / lab::kLabLog);
  const fs::path output = chosen_output.value_or(folder.path() / "results");
  os::OutputFolder staged =
      run_output(output, run_files(loaded.scenario, "", request.capture), force);
  folder.record.staging = output;
  folder.save_record();
  request.options.on_ready = [&] {
    folder.leave_behind();
    self.report_ready();
  };
  try {
    folder.record.failure = run_in_lab(loaded, request, folder, staged.path()).metrics.failure();
    if (fs::exists(folder.path() / lab::kForceRequest)) staged.allow(os::Force::yes);
    staged.publish();
    folder.record.results = output;
  } catch (const os::OutputKeptAside& error) {
    folder.record.results = error.place();
    folder.record.failure = error.what();
  } catch (const std::exception& error) {
    folder.record.failure = error.what();
    folder.save_record();
    throw;
  }
  folder.save_record();
}

}  // namespace

ExitStatus lab_up_command(const Command& self, const Arguments& arguments) {
  const std::optional<Parsed> parsed = parse(self, arguments, lab_up_options(), 1);
  if (!parsed) return ExitStatus::done;
  const std::string& file = parsed->files.front();
  const formats::LoadedScenario loaded =
      formats::load_scenario(file, overrides_of(*parsed), formats::Workloads::may_be_left_out);
  LabRequest request = lab_request(*parsed, name_after(file));
  request.options.on_wall_clock = true;
  request.options.stays_up = true;
  request.options.logs_changes = parsed->has("output");
  request.options.containers = container_options(*parsed);
  request.options.joined = joined_hosts(*parsed, loaded.scenario.topology);
  refuse_commands_on_joined_hosts(loaded.scenario, request.options.joined);
  std::optional<fs::path> output;
  if (parsed->has("output")) output = fs::absolute(output_folder(*parsed));
  const os::Force force = force_of(*parsed, output.has_value());
  if (output &&
      (fs::weakly_canonical(*output) / "")
          .string()
          .starts_with((fs::weakly_canonical(lab::state_folder() / request.name) / "").string())) {
    throw InputError("the lab's own folder goes when it does; choose another for -o");
  }
  if (request.capture && !output) throw InputError("--pcap needs a folder to write to; add -o DIR");
  require_lab_support(loaded.scenario, request.options.data_path);
  require_lab_machine();

  os::DaemonProcess::start(
      [&](os::DaemonProcess& process) { keep_lab(loaded, request, output, force, process); },
      os::Deadline(kBuildTimeout), "the lab");
  fmt::print("{}", status_text(lab::call_lab(choose_lab(request.name), lab::kStatusCall)));
  return ExitStatus::done;
}

}  // namespace weir::cli
