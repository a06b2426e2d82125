#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "weir/core/metrics/histogram.h"
#include "weir/core/packet.h"
#include "weir/core/policy.h"
#include "weir/core/random.h"
#include "weir/core/ring_queue.h"

namespace weir {

class SwitchPort;

// Each reader has its own watermark, which a read resets.
enum class WatermarkReader : uint8_t { summary, series, telemetry };

// One priority's FIFO on a switch port.
class EgressQueue {
 public:
  struct Entry {
    Packet packet;
    Time since;
    SwitchPort* ingress = nullptr;
  };

  bool empty() const { return entries_.empty(); }
  Bytes depth() const { return depth_; }
  Bytes sent() const { return sent_; }
  uint64_t marks() const { return marks_; }
  const DelayHistogram& data_delays() const { return delays_; }

  void push(const Entry& entry) {
    entries_.push(entry);
    depth_ += entry.packet.size();
  }

  Entry remove() {
    const Entry entry = entries_.pop();
    depth_ -= entry.packet.size();
    return entry;
  }

  Entry pop(Time now) {
    const Entry entry = remove();
    pass(entry.packet, now - entry.since);
    return entry;
  }

  // Counts a packet that leaves.
  void pass(const Packet& packet, Time waited = {}) {
    sent_ += packet.size();
    if (packet.kind == PacketKind::data) delays_.add(waited);
  }

  // Marks a departing packet by the depth that it leaves behind.
  void mark(Packet& packet, const Thresholds& ecn, RandomStream& draws) {
    if (depth_ <= ecn.kmin || packet.ecn != Ecn::capable) return;
    if (depth_ > ecn.kmax ||
        draws.chance(ecn.pmax * (depth_ - ecn.kmin).over(ecn.kmax - ecn.kmin))) {
      packet.ecn = Ecn::congested;
      ++marks_;
    }
  }

  void note_depth() { peak_ = std::max(peak_, depth_); }

  Bytes take_watermark(WatermarkReader reader) {
    for (Bytes& watermark : watermarks_) watermark = std::max(watermark, peak_);
    peak_ = depth_;
    return std::exchange(watermarks_[static_cast<size_t>(reader)], 0_B);
  }

 private:
  RingQueue<Entry> entries_;
  Bytes depth_;
  Bytes peak_;  // since any reader last looked
  Bytes sent_;
  DelayHistogram delays_;
  uint64_t marks_ = 0;
  std::array<Bytes, 3> watermarks_{};
};

}  // namespace weir
