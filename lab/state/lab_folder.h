// Each lab has a folder of its name, by which other commands find it. Its process holds a lock on
// that for as long as it lives, so a folder with no lock is what a lab left behind.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "weir/os/fd.h"

namespace weir::lab {

inline constexpr int kLabRecordFormat = 1;
inline constexpr const char* kScenarioInForce = "scenario.yaml";
inline constexpr const char* kPolicyLock = "policy.lock";
inline constexpr const char* kConsoleSocket = "console.sock";
inline constexpr const char* kLabLog = "lab.log";
inline constexpr const char* kForceRequest = "force";  // left by `weir lab down --force`

// WEIR_STATE_DIR, or /run/weir.
std::filesystem::path state_folder();

// What lab.json holds.
struct LabRecord {
  pid_t pid = 0;
  bool stays_up = false;
  std::filesystem::path staging{};  // the folder in which its results are staged
  std::filesystem::path results{};  // once they are whole
  std::string failure{};            // of the run, with results or without
};

struct LabEntry {
  std::string name;
  std::filesystem::path folder;

  bool is_alive() const;
  void signal(int number) const;
  // An empty one if it has gone or is damaged. Throws InputError if it is from a later release.
  LabRecord record() const;
};

// By name. Throws MissingFeature if this user may not look.
std::vector<LabEntry> list_labs();
// Its containers, its unfinished results and its folder; unless a lab of that name is alive.
void remove_leftovers(const LabEntry& lab);
// Throws InputError.
void check_lab_name(const std::string& name);

// The folder of this process's lab.
class LabFolder {
 public:
  // Throws InputError if there is a lab of that name.
  LabFolder(const std::string& name, bool stays_up);
  LabFolder(const LabFolder&) = delete;
  LabFolder& operator=(const LabFolder&) = delete;
  ~LabFolder();

  const std::string& name() const { return entry_.name; }
  const std::filesystem::path& path() const { return entry_.folder; }

  LabRecord record;
  void save_record() const;
  // For `weir lab down` to read, and then remove.
  void leave_behind() { is_left_ = true; }

 private:
  LabEntry entry_;
  os::Fd lock_;
  bool is_left_ = false;
};

}  // namespace weir::lab
