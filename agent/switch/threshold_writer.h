#pragma once

#include <functional>
#include <set>

#include "weir/agent/switch/switch_reader.h"

namespace weir::agent {

using Complain = std::function<void(const std::string& text)>;

// Changes a queue's thresholds in CONFIG_DB. It edits no profile, since other ports share them: it
// binds the queue to one that has the values, and makes that if there is none.
//
// SONiC logs and drops what it cannot apply, and CONFIG_DB keeps it. So each write is looked for in
// ASIC_DB, and undone if it does not appear.
class ThresholdWriter {
 public:
  ThresholdWriter(Redis& redis, SwitchReader& reader, SwitchClock::duration confirm_within,
                  Complain complain)
      : redis_(redis),
        reader_(reader),
        confirm_within_(confirm_within),
        complain_(std::move(complain)) {}

  struct Change {
    std::string port;
    Priority priority;
    PriorityMask apart_from;  // whose alpha must stay
    Thresholds before;
    Thresholds after;
  };

  // Before each batch of writes, which then share one listing of CONFIG_DB.
  void forget_listing() { keys_.clear(); }
  // Throws RunError with why it is refused. With `is_dry`, it only checks.
  void write(const Change& change, bool is_dry);
  // Confirms and undoes. Throws RunError while Redis is away.
  void tend();

 private:
  // A table of queues or of priority groups, and the profiles that its rows name.
  struct Binding {
    const char* table;
    const char* field;
    const char* profiles;
  };
  struct Rebinding {
    std::string key;
    const char* field;
    std::string before;
    std::string after;
    std::optional<Redis::Command> makes_profile;
  };
  struct Pending {
    Thresholds wanted;
    SwitchClock::time_point deadline;
    std::map<std::string, Rebinding> rebindings;  // by key, each with the last value that held
  };
  static constexpr Binding kEcn{"QUEUE|", "wred_profile", "WRED_PROFILE|"};
  static constexpr Binding kPfc{"BUFFER_PG|", "profile", "BUFFER_PROFILE|"};

  Thresholds in_chip(const std::string& port, Priority priority);
  std::map<std::string, Hash> rows(const std::string& prefix);
  Rebinding plan(const Binding& binding, const Change& change, const Hash& values);
  void remove_unused_profiles(const Binding& binding);

  Redis& redis_;
  SwitchReader& reader_;
  SwitchClock::duration confirm_within_;
  Complain complain_;
  std::map<std::pair<std::string, Priority>, Pending> pending_;
  std::set<std::string> keys_;
  std::map<std::string, std::string> operators_profiles_;  // by the key of the row that named it
};

}  // namespace weir::agent
