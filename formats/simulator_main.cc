#include "weir/formats/simulator_main.h"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <utility>

#include "weir/formats/progress_line.h"
#include "weir/formats/scenario_file.h"
#include "weir/os/end_request.h"
#include "weir/os/entry_point.h"
#include "weir/os/ticker.h"

namespace weir::formats {
namespace {

// Brings the wall clock to a run: the time between two looks at it, and the user's Ctrl-C.
class RunWatch {
 public:
  explicit RunWatch(bool keeps_partial) : keeps_partial_(keeps_partial) {
    ticker_.emplace(std::chrono::milliseconds(50), [this] {
      is_due_ = true;
      line_.refresh();
    });
  }

  ProgressListener listener() {
    return {[this](const Progress& progress) { return hear(progress); }, &is_due_};
  }
  ProgressLine& line() { return line_; }
  void stop() { ticker_.reset(); }

 private:
  bool hear(const Progress& progress) {
    // Before the run has begun there is nothing to keep, and a signal ends the program at once.
    if (std::exchange(keeps_partial_, false)) os::note_end_requests();
    line_.note(progress);
    if (!os::is_end_requested()) return true;
    line_.begin("keeping the figures so far; Ctrl-C again gives them up");
    return false;
  }

  bool keeps_partial_;
  ProgressLine line_{"simulation"};
  std::atomic<bool> is_due_ = true;
  std::optional<os::Ticker> ticker_;
};

}  // namespace

int simulator_main(std::span<char*> arguments, size_t expected, EngineKind engine,
                   const Simulate& simulate) {
  return os::run_main([&] {
    const bool keeps_partial = !arguments.empty() && arguments.back() == kKeepPartial;
    if (arguments.size() != expected + (keeps_partial ? 1 : 0))
      throw InputError("this program is started by weir; use `weir sim`");
    const std::filesystem::path folder = arguments.front();
    RunNotes notes("sim");
    notes.engine = engine;
    RunWatch watch(keeps_partial);
    const Scenario scenario = load_scenario(folder / kScenarioFile).scenario;
    const RunResult result = simulate(scenario, watch.listener(), notes);
    if (!result.is_partial) watch.line().begin("writing the results");
    write_results(folder, scenario, result, notes);
    watch.stop();
    watch.line().finish(result, engine == EngineKind::ns3 ? " in ns-3"
                                : notes.threads > 1 ? fmt::format(" on {} threads", notes.threads)
                                                    : "");
    return ExitStatus::done;
  });
}

}  // namespace weir::formats
