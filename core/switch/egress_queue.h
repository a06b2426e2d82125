#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "weir/core/config/policy.h"
#include "weir/core/fifo.h"
#include "weir/core/histogram.h"
#include "weir/core/packet.h"
#include "weir/core/prefetch.h"

namespace weir {

class SwitchPort;

// Each reader has its own watermark, which a read resets.
enum class WatermarkReader : uint8_t { summary, series, telemetry };

// One priority's FIFO on a switch port.
class EgressQueue {
 public:
  struct alignas(64) Entry {
    Time since;
    SwitchPort* ingress = nullptr;  // whose buffer it takes, if any
    Packet packet;
  };

  bool empty() const { return entries_.empty(); }
  Bytes depth() const { return depth_; }
  Bytes sent() const { return sent_; }
  uint64_t marks() const { return marks_; }
  // Of packets that an earlier switch had marked.
  uint64_t repeated_marks() const { return repeated_marks_; }
  const DelayHistogram& data_delays() const { return delays_; }

  void push(Time now, const Packet& packet, SwitchPort* ingress) {
    Entry& entry = entries_.append();
    entry.packet = packet;
    entry.since = now;
    entry.ingress = ingress;
    prefetch(&entries_[entries_.size()]);
    depth_ += packet.size();
    peak_ = std::max(peak_, depth_);
  }

  // Counts what waits for this queue somewhere else, or no longer does.
  void add_waiting_elsewhere(Bytes change) {
    depth_ += change;
    peak_ = std::max(peak_, depth_);
  }

  // So much of that waits for the way to this port, and not for the port. It earns no marks.
  void excuse(Bytes waiting) { excused_ = waiting; }
  Bytes excused() const { return excused_; }

  // The entry stays where it is until the next push.
  Entry& remove() {
    Entry& entry = entries_.front();
    entries_.drop_front();
    prefetch(&entries_.front());
    depth_ -= entry.packet.size();
    return entry;
  }

  // Counts a packet that leaves, whether or not it had to wait.
  void count_departure(const Packet& packet, Time waited) {
    sent_ += packet.size();
    peak_ = std::max(peak_, packet.size());
    if (packet.kind == PacketKind::data) delays_.add(waited);
  }

  // These two are for data that has left as fluid.
  void count_in_bulk(Bytes sent, uint64_t packets, Time waited) {
    sent_ += sent;
    if (peak_ == 0_B && packets > 0) peak_ = sent / static_cast<int64_t>(packets);
    delays_.add(waited, packets);
  }
  void count_marks(uint64_t marks, uint64_t repeated = 0) {
    marks_ += marks;
    repeated_marks_ += repeated;
  }

  // What a departing packet leaves behind, and is marked for.
  Bytes marking_depth() const { return depth_ - excused_; }
  // `decide()` says whether one that can be marked is.
  template <class Decide>
  void mark(Packet& packet, const Thresholds& ecn, const Decide& decide) {
    if (packet.ecn != Ecn::capable) {
      if (packet.ecn == Ecn::congested && marking_depth() > ecn.kmax) ++repeated_marks_;
    } else if (decide()) {
      packet.ecn = Ecn::congested;
      ++marks_;
    }
  }

  void prefetch_watermarks() const {
    prefetch(&peak_);
    prefetch(&watermarks_);
  }
  Bytes take_watermark(WatermarkReader reader) {
    for (Bytes& watermark : watermarks_) watermark = std::max(watermark, peak_);
    peak_ = depth_;
    return std::exchange(watermarks_[static_cast<size_t>(reader)], 0_B);
  }

 private:
  Bytes sent_;
  Bytes peak_;  // since any reader last looked
  Bytes depth_;
  Bytes excused_;
  Fifo<Entry> entries_;
  DelayHistogram delays_;
  uint64_t marks_ = 0;
  uint64_t repeated_marks_ = 0;
  std::array<Bytes, 3> watermarks_{};
};

}  // namespace weir
