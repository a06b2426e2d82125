// What the agent keeps on disk: its policy, and how to undo what it did to each interface.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "weir/agent/hardware/settings.h"
#include "weir/os/fd.h"

namespace weir::agent {

inline constexpr int kStateFormat = 1;
inline constexpr const char* kSocketFile = "agent.sock";

struct PolicyText {
  std::string name;
  std::string text;
  // For one that a call gave: what the policy file held then. It stands until the file changes.
  std::optional<std::string> overridden_file{};
};

// Each change is written here before it is made.
struct NicRecord {
  int index = 0;
  std::filesystem::path pins;  // empty: it is detached, and only its hardware is left to restore
  bool made_clsact = false;
  NicSettings original_hardware;
  std::vector<uint32_t> programs{};  // the ids of those that may be in tcx
};

struct SavedState {
  std::optional<PolicyText> policy;
  // The records mean nothing after a reboot, or in another network namespace.
  std::string boot;
  uint64_t network_namespace = 0;
  std::map<std::string, NicRecord> nics;

  bool is_of_this_boot() const;
  bool is_of_this_namespace() const;
  void claim_for_here();
};

std::string socket_address(const std::filesystem::path& state_folder);
// Empty if there is none. Throws InputError if it is damaged, or of a later format.
SavedState read_state(const std::filesystem::path& state_folder);

// The folder, for one process at a time.
class StateFolder {
 public:
  // Throws RunError if an agent has it.
  explicit StateFolder(std::filesystem::path folder);

  SavedState& state() { return state_; }
  void save() const;
  void erase() const;

 private:
  std::filesystem::path folder_;
  os::Fd lock_;
  SavedState state_;
};

}  // namespace weir::agent
