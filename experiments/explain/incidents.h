#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weir/formats/results/metrics.h"

namespace weir::experiments {

// The incidents of a run folder in words, worst first: the first `most`, or with `port` all those
// that it had a part in. Throws InputError if the file is not a run's.
std::string explain_incidents(const std::filesystem::path& folder, const Scenario& scenario,
                              const formats::Metrics& run, size_t most,
                              const std::optional<std::string>& port);

struct IncidentStory {
  struct Pause {
    std::string port;
    std::string behind;  // the one that paused it
    double paused_us;
  };

  std::string port;
  std::string heading;
  std::string account;
  std::vector<Pause> pauses;
  bool is_caused_by_peer = false;      // the host that paused the port
  std::vector<std::string> victims{};  // the GPUs at both ends of each flow that it held up
};

// The same, for a report.
std::vector<IncidentStory> read_incidents(const std::filesystem::path& folder,
                                          const Scenario& scenario, const formats::Metrics& run);

}  // namespace weir::experiments
