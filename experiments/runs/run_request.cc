#include "weir/experiments/runs/run_request.h"

#include <algorithm>
#include <array>
#include <set>

#include "weir/experiments/runs/hash.h"
#include "weir/os/files.h"
#include "weir/os/process.h"

namespace weir::experiments {
namespace {

std::string hash_of_file(const std::filesystem::path& file) {
  return short_hash(os::read_file(file, 4_GB));
}

// With the files of the same kind beside each script, which it may import.
std::string hash_of_tuner(const ExternalTunerSettings& tuner) {
  namespace fs = std::filesystem;
  std::set<fs::path> files;
  for (const std::string& word : tuner.command) {
    const fs::path file = fs::path(tuner.folder) / word;
    std::error_code absent;
    if (!fs::is_regular_file(file, absent)) continue;
    files.insert(file);
    if (std::ranges::count(std::array{".py", ".sh", ".js", ".rb", ".lua", ".jl"},
                           file.extension()) == 0)
      continue;
    for (const fs::directory_entry& other : fs::directory_iterator(file.parent_path(), absent)) {
      if (other.path().extension() == file.extension() && other.is_regular_file(absent))
        files.insert(other);
    }
  }
  std::string hashes;
  for (const fs::path& file : files) hashes += hash_of_file(file);
  return hashes;
}

}  // namespace

const std::string& RunRequest::build() const {
  if (in_lab) {
    static const std::string of_lab = hash_of_file(os::own_program("bin/weir"));
    return of_lab;
  }
  static std::array<std::string, formats::kEngineNames.size()> of_engines;
  std::string& hash = of_engines[static_cast<size_t>(simulator.engine)];
  if (hash.empty()) hash = hash_of_file(simulator.program());
  return hash;
}

RunSource::RunSource(const formats::LoadedScenario& loaded, const EngineRequest& request)
    : resolved_(std::make_shared<std::string>(formats::with_seed(loaded.resolved, 0))),
      input_hash_(
          short_hash(*resolved_ + hash_of_tuner(loaded.scenario.policy.controller.external))),
      simulator_(simulator_for(loaded.scenario, request)) {}

RunRequest RunSource::order(uint64_t seed, bool in_lab) const {
  RunRequest made{"", in_lab, seed, resolved_, simulator_};
  made.key = short_hash(fmt::format("{} {} {}", input_hash_, seed, made.build()));
  return made;
}

}  // namespace weir::experiments
