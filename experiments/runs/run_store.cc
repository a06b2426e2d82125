#include "weir/experiments/runs/run_store.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "weir/core/error.h"
#include "weir/experiments/runs/hash.h"
#include "weir/formats/results/result_json.h"
#include "weir/formats/run_folder.h"
#include "weir/formats/run_record.h"
#include "weir/formats/text/text.h"
#include "weir/os/fd.h"
#include "weir/os/files.h"
#include "weir/os/trust.h"

namespace weir::experiments {
namespace fs = std::filesystem;
namespace {

constexpr const char* kRunsFolder = "runs";
constexpr const char* kCrashFile = "crash.txt";

os::FileOrigins files_of_stored_run(const fs::path& folder) {
  os::FileOrigins files = formats::recorded_run_files(folder);
  for (const std::string_view name : formats::kRunFolderFiles) {
    if (fs::exists(folder / name)) files.emplace(name, os::Origin::foreign);
  }
  // An empty file is what a power cut leaves, and without run.json nothing can be told.
  const auto is_empty = [&](const fs::path& name) {
    std::error_code no_file;
    return fs::file_size(folder / name, no_file) == 0;
  };
  for (auto& [name, origin] : files) {
    if (is_empty(name)) {
      origin = os::Origin::weir;
    } else if (is_empty(formats::kRunFile)) {
      origin = os::Origin::unproven;
    }
  }
  return files;
}

os::FolderKind stored_run_kind() {
  return {"from this sweep", files_of_stored_run, {}, formats::kResultFile};
}

}  // namespace

RunStore::RunStore(const fs::path& root, bool keeps_details)
    : root_(fs::absolute(root)), keeps_details_(keeps_details) {
  for (const fs::path& folder : {root_ / kRunsFolder, staging()}) {
    os::require_no_special_file(folder);
    fs::create_directories(folder);
  }
}

fs::path RunStore::folder_of(const fs::path& root, const std::string& key) {
  if (key.empty() || key.find_first_not_of(kHexDigits) != std::string::npos)
    throw InputError(formats::in_quotes(key) + " is not the key of a run; run the sweep again");
  return root / kRunsFolder / key;
}

std::set<std::string> RunStore::keys() const {
  std::set<std::string> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_ / kRunsFolder))
    found.insert(entry.path().filename());
  return found;
}

bool RunStore::has(const std::string& key) const {
  const fs::path folder = folder_of(root_, key);
  return fs::exists(folder / formats::kResultFile) || fs::exists(folder / kCrashFile);
}

bool RunStore::has_details(const std::string& key) const {
  return fs::exists(folder_of(root_, key) / formats::kFlowsFile);
}

RunRecord RunStore::read(const std::string& key) const try {
  const fs::path folder = folder_of(root_, key);
  const auto text_of = [&](std::string_view name) {
    return os::read_file(folder / name, formats::kLargestResultFile);
  };
  if (fs::exists(folder / kCrashFile)) return {"", text_of(kCrashFile)};
  RunRecord record{text_of(formats::kResultFile), "",
                   nlohmann::json::parse(text_of(formats::kRunFile)).at("wall_seconds")};
  const nlohmann::json result = nlohmann::json::parse(record.result, nullptr, false);
  if (result.is_discarded()) throw RunError("result.json is cut short");
  if (result.contains("partial")) return {"", "it was interrupted"};
  return record;
} catch (const std::exception& error) {
  return {"", std::string("its files are damaged: ") + error.what()};
}

void RunStore::add(const std::string& key, const fs::path& made) const {
  for (const fs::path& name : formats::possible_files_of_run()) {
    if (!keeps_details_ && name != formats::kScenarioFile && name != formats::kResultFile &&
        name != formats::kRunFile)
      fs::remove(made / name);
  }
  const fs::path folder = folder_of(root_, key);
  if (::rename(made.c_str(), folder.c_str()) == 0) return;
  if (errno != ENOTEMPTY && errno != EEXIST) os::throw_errno("write " + folder.string());
  if (has(key)) return;
  os::OutputFolder beside_users_files(folder, stored_run_kind(), {}, os::Force::no);
  fs::rename(made, beside_users_files.path());
  beside_users_files.publish();
}

void RunStore::add_crash(const std::string& key, const std::string& scenario,
                         const std::string& why) const {
  const os::TemporaryFolder scratch(key, staging());
  const fs::path made = scratch.path() / "run";
  fs::create_directory(made);
  os::write_file(made / formats::kScenarioFile, scenario);
  os::write_file(made / kCrashFile, why);
  formats::write_run_record(made, {{"format", formats::kResultFormat}},
                            std::vector<fs::path>{formats::kScenarioFile, kCrashFile});
  add(key, made);
}

void RunStore::remove(const std::string& key, os::Force force) const {
  const fs::path folder = folder_of(root_, key);
  os::require_no_special_file(folder);
  if (fs::exists(folder)) os::OutputFolder::clear(folder, stored_run_kind(), force);
}

void RunStore::clear_staging() const {
  std::error_code still_in_use;
  for (const fs::directory_entry& entry : fs::directory_iterator(staging(), still_in_use)) {
    // Each has its run's key, and more.
    const std::string name = entry.path().filename();
    if (name.size() > kShortHashDigits && name.find_first_not_of(kHexDigits) >= kShortHashDigits)
      fs::remove_all(entry, still_in_use);
  }
  ::rmdir(staging().c_str());
}

}  // namespace weir::experiments
