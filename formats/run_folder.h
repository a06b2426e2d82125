// The files that one backend's run leaves. docs/reference/results.md is their reference.
#pragma once

#include <array>
#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "weir/core/results/result.h"
#include "weir/formats/engine_kind.h"
#include "weir/formats/results/metrics.h"

namespace weir::formats {

inline constexpr std::string_view kScenarioFile = "scenario.yaml";
inline constexpr std::string_view kResultFile = "result.json";
inline constexpr std::string_view kRunFile = "run.json";
inline constexpr std::string_view kFlowsFile = "flows.csv";
inline constexpr std::string_view kPortsFile = "ports.csv";
inline constexpr std::string_view kQueuesFile = "queues.csv";
inline constexpr std::string_view kDecisionsFile = "decisions.csv";
inline constexpr std::string_view kFlowDecisionsFile = "flow_decisions.csv";
inline constexpr std::string_view kAlarmsFile = "alarms.csv";
inline constexpr std::string_view kIncidentsFile = "incidents.json";
inline constexpr std::array kRunFolderFiles{
    kScenarioFile, kResultFile,    kRunFile,           kFlowsFile,  kPortsFile,
    kQueuesFile,   kDecisionsFile, kFlowDecisionsFile, kAlarmsFile, kIncidentsFile};
// A run also has these if the ranks of a workload follow scripts.
inline constexpr std::string_view kRanksFile = "ranks.csv";
inline constexpr std::string_view kTraceFile = "trace.json";
inline constexpr std::array kScriptFiles{kRanksFile, kTraceFile};
// And these if its controller learns.
inline constexpr std::string_view kLearningFile = "learning.csv";
inline constexpr std::string_view kNicDecisionsFile = "nic_decisions.csv";
inline constexpr std::array kLearningFiles{kLearningFile, kNicDecisionsFile};
// And this if its telemetry is the switches'.
inline constexpr std::string_view kCountersFile = "counters.jsonl";
// A lab's run of commands has their outputs, and unless it failed their recording.
inline constexpr std::string_view kRecordingFile = "recording.yaml";
std::filesystem::path command_output_file(const Scenario& scenario, size_t workload, NodeId host);
std::vector<std::filesystem::path> command_output_files(const Scenario& scenario);
// All but those of commands.
std::vector<std::filesystem::path> possible_files_of_run();
std::vector<std::filesystem::path> files_of_run(const Scenario& scenario);

inline constexpr Bytes kLargestResultFile = 4_GB;

// What run.json records: all that may differ between two runs of one scenario.
struct RunNotes {
  explicit RunNotes(std::string_view backend_name) : backend(backend_name) {}

  std::string backend;
  std::optional<EngineKind> engine;  // of a simulation
  unsigned threads = 1;              // the most that the engine used
  std::chrono::system_clock::time_point started = std::chrono::system_clock::now();
  std::map<std::string, std::string> versions;
  std::map<std::string, uint64_t> counters;
  std::string lab;  // as JSON: how a lab was set up, and how its clock kept time
};

// Everything but the scenario, which is there before the run starts.
void write_results(const std::filesystem::path& folder, const Scenario& scenario,
                   const RunResult& result, const RunNotes& notes);

struct StoredRun {
  std::filesystem::path folder;
  Metrics metrics;
  std::string edits{};  // a warning, if read_runs() found files that are not as the run left them
};

StoredRun read_run(const std::filesystem::path& folder);
// The run in this folder, or the two of a pair. None if it holds neither.
std::vector<StoredRun> read_runs(const std::filesystem::path& folder);

}  // namespace weir::formats
