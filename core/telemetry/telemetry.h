// What switches and hosts report to a controller.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "weir/core/config/dcqcn_tuning.h"
#include "weir/core/telemetry/figures.h"
#include "weir/core/topology/routing.h"

namespace weir {

// The edges of a queue's latency histogram, as shares of its class's delay bound. They make ten
// bins, which is what switches offer.
inline constexpr std::array kWaitEdges{0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0, 1.25, 1.75};
inline constexpr size_t kEdgeOfBound = 6;
static_assert(kWaitEdges[kEdgeOfBound] == 1);

// One class on one switch port, as the switch's counters would show it. Counts are of the span.
struct QueueSample {
  PortId port = 0;
  ClassId traffic_class = 0;
  Time at{};    // when it was read
  Time span{};  // since the reading before
  Bytes depth{};
  Bytes watermark{};
  Bytes sent{};
  uint64_t packets = 0;                                   // of data
  std::array<uint64_t, kWaitEdges.size()> waited_over{};  // those that waited past each edge
  uint64_t marks = 0;
  uint64_t drops = 0;
  uint64_t pause_frames = 0;
  Time paused{};          // by the peer
  Time pausing{};         // the peer
  bool watchdog = false;  // whether the switch's watchdog holds the queue to be in a storm
  double pool_used = 0;   // the share of its switch's pool
  Thresholds thresholds{};
  Figures unknown{};
  // These three come only from a switch's counters, which poll watermarks at a pace of their own.
  uint64_t pauses_received = 0;
  Time watermark_at{};
  Time watermark_span{};

  bool knows(Figures figures) const { return !unknown.has_any_of(figures); }
  // Some chips count pause frames, and do not time them.
  bool was_paused() const { return paused > Time() || pauses_received > 0; }
  bool was_pausing() const {
    return pausing > Time() || (!knows({Figure::pausing}) && pause_frames > 0);
  }
  double paused_share() const { return paused.over(span); }
  double pausing_share() const { return pausing.over(span); }
  double late_share() const {
    return packets == 0
               ? 0
               : static_cast<double>(waited_over[kEdgeOfBound]) / static_cast<double>(packets);
  }
  // Paused from first to last, with packets waiting.
  bool is_stuck() const { return paused_share() > 0.99 && depth > 0_B; }
};

// It differs from every limit and from none, so that to order either is a change.
inline constexpr Rate kUnknownLimit{-1};

// The sending side of a queue pair over one interval, as its host's eBPF programs count it.
struct FlowSample {
  QpId id = 0;
  PortId destination = 0;
  uint16_t udp_source_port = 0;
  ClassId traffic_class = 0;
  Path path{};  // as the switches forward it, or its two ends if they spread it; never empty
  Bytes sent{};
  uint64_t cnps = 0;
  bool backlogged = false;              // whether data is still unacknowledged
  Rate rate{};                          // its pace
  Rate limit{};                         // the controller's; 0: none
  std::optional<uint32_t> qp_number{};  // on its host, if its source knows
  Figures unknown{};

  bool knows(Figures figures) const { return !unknown.has_any_of(figures); }
  PortId source() const { return path.front(); }
};

// A host's NICs over one interval, as its agent reads them.
struct NicSample {
  NodeId host = 0;
  std::optional<uint64_t> cnps{};       // that slowed its senders
  std::optional<DcqcnTuning> tuning{};  // nothing: the policy's own
};

// Queues and flows that were idle are left out.
struct Telemetry {
  Time at{};
  std::vector<QueueSample> queues{};
  std::vector<FlowSample> flows{};
  std::vector<PortId> down{};    // both ends of each link that has no signal, or no routes yet
  std::vector<NodeId> silent{};  // switches that sent no sample
  std::vector<NicSample> nics{};

  bool is_empty() const { return queues.empty() && flows.empty() && silent.empty(); }
};

}  // namespace weir
