#pragma once

#include <map>
#include <utility>

#include "weir/core/immovable.h"
#include "weir/core/telemetry/root_cause.h"

namespace weir {

// All the congestion of one cause at one queue, over a run.
struct Incident {
  struct Pause {
    PortId after = kNoPort;  // the next port on the way to the root
    Time duration;
  };

  Cause cause = Cause::oversubscription;
  PortId port = 0;
  ClassId traffic_class = 0;
  Time from{};
  Time until{};
  Time duration{};  // of the samples that showed it
  Bytes peak{};
  Bytes sent{};
  uint64_t marks = 0;
  uint64_t drops = 0;
  Time root_paused{};
  size_t most_flows = 0;          // through the root, in one sample
  std::map<QpId, Bytes> flows{};  // the first of them, and what they sent
  std::map<PortId, Pause> pauses{};
  std::map<QpId, Time> victims{};
  size_t episodes = 1;
  uint64_t pauses_received = 0;  // by the root, if a switch counted them

  Time time_paused() const;
};

inline constexpr size_t kIncidentsKept = 100;
inline constexpr size_t kIncidentFlowsKept = 64;
inline constexpr size_t kIncidentVictimsKept = 1024;

class IncidentLog : Immovable {
 public:
  explicit IncidentLog(const FabricConfig& fabric) : view_(fabric), finder_(view_) {}

  void observe(const Telemetry& telemetry);
  // Faults first, and then by the pauses that they caused and by how long they lasted.
  std::vector<Incident> worst_first();

 private:
  Cause first_cause_of(const Congestion& congestion) const;
  void merge_broken_storms();
  bool is_edge_of_graver(const Incident& incident) const;

  FabricView view_;
  RootCauseFinder finder_;
  std::map<std::pair<size_t, Cause>, Incident> incidents_;
};

}  // namespace weir
