// A queue pair whose messages travel as a fluid. Amounts of it are bytes on the wire, with headers
// and gaps, and rates are those in a picosecond.
#pragma once

#include <cmath>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/fifo.h"
#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

struct FluidRoute;

inline double fluid_rate(Rate rate) { return rate.over(Rate(kBitPicosecondsPerByteSecond)); }
inline double picoseconds(Time time) { return static_cast<double>(time.count()); }
inline Time whole_picoseconds(double time) { return Time(static_cast<int64_t>(time) + 1); }

// A message, or a part of a long one. Only its end is followed through the switches.
struct Segment {
  uint32_t payload = 0;
  bool ends_message = false;
  Time left_at{};
};

struct Fluid {
  double amount = 0;
  double marked = 0;  // of that
};

struct WaitingMessage {
  Bytes size;
  TrainLimits limits{};
};

struct FluidFlow {
  double sent_by(Time now) const { return sent + rate * picoseconds(now - counted_at); }
  bool is_idle() const { return messages.empty() && !is_sending && unacknowledged == 0; }

  // Its sender writes these.
  Time due = kNever;  // when its segment ends, or its pace may change
  double rate = 0;
  double pace = 0;  // the lesser of `allowed` and what its window lets through
  double sent = 0;
  Time counted_at{};
  double segment_ends = 0;  // these three are values of `sent`
  double review_after = 0;
  double told = 0;  // to the host path
  Time review_at = kNever;
  Time sends_from = kNever;  // since the switches last looked
  Time stopped_at{};
  Segment segment{};
  Fifo<WaitingMessage> messages{};  // what has not begun to leave
  QpId qp = 0;
  uint32_t unacknowledged = 0;  // segments
  uint16_t nic = 0;             // these two count within its host
  uint16_t gpu = 0;
  Priority priority = 0;
  bool is_sending = false;
  double gap = 1;         // between its packets under rate control, in frames at its NIC's rate
  double allowed = 0;     // by rate control, and by the stage of its train
  TrainLimits limits{};   // of the message that is leaving
  double train_size = 0;  // if its segment is of a train, or is the slice that ends one
  double claim = 0;       // the pace that the switches expect of it at the most

  // The coordinator writes these.
  const FluidRoute* route = nullptr;
  NodeId sender = 0;
  NodeId receiver = 0;
  double fed = 0;                // what the switches have counted of `sent`
  double counted_claim = 0;      // in the demand on its links
  uint32_t uncounted_notes = 0;  // messages too small to load a link
  uint32_t first_hop = 0;        // while it is watched
  bool is_listed = false;
  bool has_been_cut = false;
  bool is_watched = false;  // it crosses a link at which a queue may form
  Time round_trip{};        // with the queues as they are; kept up only for a train with a window
  Fifo<Segment> under_way{};
  Time quiet_until{};  // of its receiver, if each queue pair has a limit on CNPs
  Time last_arrival{};
  Time last_acknowledgement{};
  std::vector<Fluid> backlogs{};  // at each hop, kept while the hops are laid out anew
};

// What a host tells the switches.
struct FluidNews {
  enum class Kind : uint8_t { claim, segment, note };

  FluidFlow* flow;
  Kind kind;
  Segment segment;
};

}  // namespace weir
