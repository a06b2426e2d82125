// The socket on which a running lab takes calls from other commands.
#pragma once

#include <chrono>

#include "weir/lab/state/lab_folder.h"
#include "weir/service/net/server.h"

namespace weir::lab {

inline constexpr const char* kStatusCall = "status";
inline constexpr const char* kTrafficCall = "traffic";  // the status, with queues, NICs and flows
inline constexpr const char* kSwitchCall = "switch";    // the counters of the one that is named
// These take a note for the results; and the last two a resolved scenario, for its faults or
// policy.
inline constexpr const char* kLiftCall = "lift";
inline constexpr const char* kInjectCall = "inject";
inline constexpr const char* kPolicyCall = "policy";

inline constexpr const char* kDownCall = "down";

class Console {
 public:
  Console(const std::filesystem::path& lab_folder, service::Dispatcher dispatcher);

  // Answers what has been asked, without waiting.
  void serve() { server_.poll(); }

 private:
  service::Dispatcher dispatcher_;
  service::Server server_;
};

// Waits for a lab that is still being built. Throws RunError, which says why, if the lab has ended.
Json call_lab(const LabEntry& lab, const char* method, const Json& params = Json::array(),
              std::chrono::seconds patience = std::chrono::seconds(60));

// To be held from reading the scenario in force until its changed copy has been sent, or the later
// of two changes would undo the other. It waits as call_lab() does.
os::Fd lock_policy(const LabEntry& lab);

// For a lab that is not alive.
std::string why_ended(const LabEntry& lab);

}  // namespace weir::lab
