#pragma once

#include <array>
#include <optional>
#include <vector>

#include "weir/core/config/port.h"
#include "weir/core/config/scheduling.h"
#include "weir/core/config/switching.h"

namespace weir {

// How much of the pool one ingress, or one lossy queue, may hold.
struct BufferLimit {
  double alpha = 0;    // times what is free,
  Bytes fixed{};       // unless this is set
  Bytes resume_gap{};  // how far below that a paused ingress must drain
};

// One priority of a switch port.
struct LaneConfig {
  Thresholds thresholds;
  BufferLimit limit;
  Bytes headroom;
  bool has_pfc = true;  // or else this port drops where its switch would pause
};

using LaneConfigs = std::array<LaneConfig, kPriorities>;

// What becomes of a packet whose priority PFC does not protect, when its queue is full.
enum class AdmissionKind : uint8_t { tail_drop, trimming, credits };

struct AdmissionConfig {
  AdmissionKind kind = AdmissionKind::tail_drop;
  Priority trimmed_priority = 0;
  Bytes jitter{};  // the most by which a queue may seem deeper to a packet than it is
};

struct BalancingConfig {
  LoadBalancing kind = LoadBalancing::ecmp;
  Time flowlet_gap;
  Bytes largest_frame;
};

struct SwitchConfig {
  NodeId node = 0;
  Bytes pool;
  std::optional<Bytes> shared_headroom{};  // the most that all its ports may have in theirs
  PriorityMask paused = 0;                 // the priorities that PFC keeps lossless
  PriorityMask marking = 0;
  SchedulingRules scheduling;
  AdmissionConfig admission;
  BalancingConfig balancing;
  LaneMap second_lanes{};
  uint64_t seed = 0;
};

// The NICs and queue pairs of an in-network all-reduce.
struct ReductionTreeConfig {
  std::vector<PortId> nics;
  std::vector<QpId> members;
  uint32_t window = 0;  // how many packets each may have under way
};

}  // namespace weir
