#include "weir/formats/run_folder.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <thread>

#include "weir/formats/control_files.h"
#include "weir/formats/counters/recording.h"
#include "weir/formats/results/ranks_csv.h"
#include "weir/formats/results/result_json.h"
#include "weir/formats/results/trace_json.h"
#include "weir/formats/run_record.h"
#include "weir/formats/text/csv.h"
#include "weir/formats/text/encoding.h"
#include "weir/formats/text/text.h"
#include "weir/os/files.h"
#include "weir/os/trust.h"

namespace weir::formats {
namespace {

std::string us_text(Time time) { return fmt::format("{:.3f}", to_us(time)); }

std::string flows_csv(const Scenario& scenario, const RunResult& result) {
  std::string csv =
      "workload,iteration,class,src,dst,bytes,start_us,fct_us,slowdown,delivered_bytes\n";
  for (size_t i = 0; i < scenario.workloads.size(); ++i) {
    const WorkloadSpec& spec = scenario.workloads[i];
    const std::string workload = csv_text(spec.name);
    const std::string traffic_class = csv_text(scenario.policy.classes[spec.traffic_class].name);
    for (const auto& [source, destination, flow, slowdown] : result.workloads[i].flows) {
      csv +=
          fmt::format("{},{},{},{},{},{},{},{},{},{}\n", workload, flow.iteration, traffic_class,
                      scenario.topology.rank_name(source), scenario.topology.rank_name(destination),
                      flow.size.count(), us_text(flow.start),
                      flow.end == kNever ? "" : us_text(flow.end - flow.start),
                      slowdown == 0 ? "" : fmt::format("{:.3f}", slowdown), flow.delivered.count());
    }
  }
  return csv;
}

std::string ports_csv(const Scenario& scenario, const RunResult& result) {
  std::string csv =
      "port,utilisation,queue_peak_bytes,queue_delay_p99_us,ecn_marks,pause_frames,pause_share,"
      "drops\n";
  for (const auto& [port, utilisation, congestion] : result.ports) {
    csv += fmt::format("{},{:.6f},{},{},{},{},{:.6f},{}\n", scenario.topology.port_name(port),
                       utilisation, congestion.queue_peak.count(),
                       congestion.departures == 0 ? "" : us_text(congestion.queue_delay_p99),
                       congestion.ecn_marks, congestion.pause_frames, congestion.pause_share,
                       congestion.drops);
  }
  return csv;
}

std::string queues_csv(const Scenario& scenario, const QueueSeries& series) {
  std::string csv = "time_us,port,class,peak_bytes\n";
  for (const QueueTrace& trace : series.traces) {
    const std::string queue = scenario.topology.port_name(trace.port) + ',' +
                              csv_text(scenario.policy.classes[trace.traffic_class].name);
    for (size_t i = 0; i < series.length; ++i) {
      csv += fmt::format("{},{},{}\n", to_us(series.period * static_cast<int64_t>(i)), queue,
                         i < trace.peaks.size() ? trace.peaks[i].count() : 0);
    }
  }
  return csv;
}

nlohmann::ordered_json run_json(const RunNotes& notes) {
  using Clock = std::chrono::system_clock;
  utsname machine{};
  ::uname(&machine);
  nlohmann::ordered_json json{
      {"format", kResultFormat},
      {"backend", notes.backend},
      {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(Clock::to_time_t(notes.started)))},
      {"wall_seconds", std::chrono::duration<double>(Clock::now() - notes.started).count()},
      {"versions", notes.versions},
      {"machine",
       {{"kernel", machine.release},
        {"architecture", machine.machine},
        {"cores", std::thread::hardware_concurrency()}}}};
  json["versions"]["weir"] = WEIR_VERSION;
  if (notes.engine) {
    json["engine"] = kEngineNames[static_cast<size_t>(*notes.engine)];
    json["threads"] = notes.threads;
  }
  if (!notes.lab.empty()) json["lab"] = nlohmann::ordered_json::parse(notes.lab);
  if (!notes.counters.empty()) json["counters"] = notes.counters;
  return json;
}

}  // namespace

std::vector<std::filesystem::path> possible_files_of_run() {
  std::vector<std::filesystem::path> files(kRunFolderFiles.begin(), kRunFolderFiles.end());
  files.insert(files.end(), kScriptFiles.begin(), kScriptFiles.end());
  files.insert(files.end(), kLearningFiles.begin(), kLearningFiles.end());
  files.emplace_back(kCountersFile);
  return files;
}

std::filesystem::path command_output_file(const Scenario& scenario, size_t workload, NodeId host) {
  return std::filesystem::path("commands") / scenario.workloads[workload].name /
         (scenario.topology.node(host).name + ".txt");
}

std::vector<std::filesystem::path> command_output_files(const Scenario& scenario) {
  std::vector<std::filesystem::path> files;
  for (size_t workload = 0; workload < scenario.workloads.size(); ++workload) {
    const Commands* commands = scenario.workloads[workload].pattern->commands();
    for (size_t i = 0; commands != nullptr && i < commands->hosts.size(); ++i)
      files.push_back(command_output_file(scenario, workload, commands->hosts[i].host));
  }
  return files;
}

std::vector<std::filesystem::path> files_of_run(const Scenario& scenario) {
  std::vector<std::filesystem::path> files(kRunFolderFiles.begin(), kRunFolderFiles.end());
  if (has_scripts(scenario)) files.insert(files.end(), kScriptFiles.begin(), kScriptFiles.end());
  if (scenario.policy.controller.learns())
    files.insert(files.end(), kLearningFiles.begin(), kLearningFiles.end());
  if (scenario.policy.controller.reads_switches()) files.emplace_back(kCountersFile);
  if (scenario.has_commands()) files.emplace_back(kRecordingFile);
  std::ranges::move(command_output_files(scenario), std::back_inserter(files));
  return files;
}

void write_results(const std::filesystem::path& folder, const Scenario& scenario,
                   const RunResult& result, const RunNotes& notes) {
  os::write_file(folder / kFlowsFile, flows_csv(scenario, result));
  os::write_file(folder / kPortsFile, ports_csv(scenario, result));
  os::write_file(folder / kQueuesFile, queues_csv(scenario, result.queues));
  os::write_file(folder / kDecisionsFile, decisions_csv(scenario, result));
  os::write_file(folder / kFlowDecisionsFile, flow_decisions_csv(scenario, result));
  os::write_file(folder / kAlarmsFile, alarms_csv(result));
  os::write_file(folder / kIncidentsFile, incidents_json(scenario, result));
  if (has_scripts(scenario)) {
    os::write_file(folder / kRanksFile, ranks_csv(scenario, result));
    os::write_file(folder / kTraceFile, trace_json(scenario, result));
  }
  if (scenario.policy.controller.learns()) {
    os::write_file(folder / kLearningFile, learning_csv(result));
    os::write_file(folder / kNicDecisionsFile, nic_decisions_csv(scenario, result));
  }
  if (scenario.policy.controller.reads_switches())
    os::write_file(folder / kCountersFile, counters::recording_of_run(scenario, result.readings));
  os::write_file(folder / kResultFile, result_json(scenario, result, notes.backend));
  std::vector<std::filesystem::path> files = files_of_run(scenario);
  if (std::filesystem::exists(folder / kCaptureFolder))
    std::ranges::move(capture_files(scenario.topology), std::back_inserter(files));
  write_run_record(folder, run_json(notes), files);
}

StoredRun read_run(const std::filesystem::path& folder) {
  // A folder from elsewhere must not get this machine's files into a report.
  for (const std::filesystem::path& name : possible_files_of_run())
    os::require_no_special_file(folder / name);
  const std::filesystem::path result = folder / kResultFile;
  const std::string text = read_text_file(result, kLargestResultFile);
  require_decoded(text, Location::start_of(result));
  return {folder, Metrics(text, result.string())};
}

std::vector<StoredRun> read_runs(const std::filesystem::path& folder) {
  std::vector<StoredRun> runs;
  for (const std::filesystem::path& place : {folder, folder / "sim", folder / "lab"}) {
    std::error_code absent;
    if (std::filesystem::exists(place / kResultFile, absent)) runs.push_back(read_run(place));
    if (place == folder && !runs.empty()) break;
  }
  for (StoredRun& run : runs) {
    std::vector<std::string> changed;
    for (const auto& [name, origin] : recorded_run_files(run.folder)) {
      if (origin == os::Origin::changed) changed.push_back(name);
    }
    if (changed.empty()) continue;
    run.edits = fmt::format(
        "these files were changed after the run, so its figures may not belong together: {}",
        fmt::join(changed, ", "));
    run.metrics.add_warning(run.edits);
  }
  return runs;
}

}  // namespace weir::formats
