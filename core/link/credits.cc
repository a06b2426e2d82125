#include "weir/core/link/credits.h"

#include <algorithm>
#include <bit>
#include <utility>
#include "weir/core/config/transport.h"

namespace weir {
namespace {

constexpr Bytes kCreditFrame = 6_B;
// A starved port asks again after this much of its link's time, in case a frame was lost.
constexpr Bytes kAskingPeriod = 64_KiB;

struct CreditHeader {
  uint32_t sent;
  uint32_t limit;
  bool asks;  // for a frame in return
};

uint32_t blocks_of(Bytes size) {
  return static_cast<uint32_t>((size + kCreditBlock - 1_B).count() / kCreditBlock.count());
}
uint32_t blocks_in(Bytes buffer) {
  return static_cast<uint32_t>(buffer.count() / kCreditBlock.count());
}

}  // namespace

Credits::Credits(Scheduler& scheduler, Gate& gate, Rate link_rate, const CreditConfig& config)
    : gate_(gate),
      timer_(scheduler, *this),
      capacity_(blocks_in(config.buffer)),
      largest_packet_(blocks_of(config.largest_frame)),
      asking_period_(time_to_send(kAskingPeriod, link_rate)) {
  const Blocks far_capacity = blocks_in(config.far_buffer);
  for (Lane& lane : lanes_) {
    lane.limit = far_capacity;
    lane.offered = capacity_;
  }
}

void Credits::Stopwatch::set(Time now, bool runs) {
  total = read(now);
  since = runs ? now : kNever;
}

bool Credits::take_in(Time now, const Packet& packet) {
  Lane& lane = lanes_[packet.priority];
  const Blocks blocks = blocks_of(packet.size());
  lane.received += blocks;
  lane.starving.set(now, lane.offered - lane.received < largest_packet_);
  if (lane.held + blocks > capacity_) return false;
  lane.held += blocks;
  return true;
}

void Credits::give_back(Time now, const Packet& packet) {
  lanes_[packet.priority].held -= blocks_of(packet.size());
  offer(now, packet.priority);
}

void Credits::set_congested(Time now, Priority priority, bool congested) {
  lanes_[priority].withholds = congested;
  offer(now, priority);
}

void Credits::offer(Time now, Priority priority) {
  Lane& lane = lanes_[priority];
  const Blocks limit = lane.received + capacity_ - lane.held;
  if (lane.withholds || std::exchange(lane.offered, limit) == limit) return;
  lane.starving.set(now, lane.offered - lane.received < largest_packet_);
  announce(now, mask_of(priority));
}

void Credits::announce(Time now, PriorityMask lanes) {
  to_announce_ |= lanes;
  if (to_announce_ != 0) gate_.request_control_frame(now);
}

Packet Credits::take_frame(Time now) {
  do {
    last_announced_ = static_cast<Priority>((last_announced_ + 1U) % kPriorities);
  } while ((to_announce_ & mask_of(last_announced_)) == 0);
  const Lane& lane = lanes_[last_announced_];

  Packet frame;
  frame.kind = PacketKind::flow_control;
  frame.priority = last_announced_;
  frame.controlled = mask_of(last_announced_);
  frame.set_size(kCreditFrame);
  frame.set_header(CreditHeader{lane.sent, lane.offered, (to_ask_ & frame.controlled) != 0});
  to_ask_ = without(to_ask_, frame.controlled);
  to_announce_ = without(to_announce_, frame.controlled);
  announce(now, 0);
  return frame;
}

void Credits::receive(Time now, const Packet& frame) {
  const auto header = frame.header<CreditHeader>();
  Lane& lane = lanes_[frame.priority];
  lane.limit = header.limit;
  update_gate(now, frame.priority);
  // What was sent before this frame and has not come was lost, and takes no room.
  lane.received = header.sent;
  offer(now, frame.priority);
  if (header.asks) announce(now, frame.controlled);
}

void Credits::sending(Time now, const Packet& packet) {
  if (packet.kind == PacketKind::flow_control) return;
  lanes_[packet.priority].sent += blocks_of(packet.size());
  update_gate(now, packet.priority);
}

void Credits::update_gate(Time now, Priority priority) {
  Lane& lane = lanes_[priority];
  const bool is_starved = lane.limit - lane.sent < largest_packet_;
  if (is_starved == ((starved_ & mask_of(priority)) != 0)) return;
  starved_ ^= mask_of(priority);
  lane.starved.set(now, is_starved);
  gate_.set_blocked(now, starved_);
  if (is_starved) timer_.expire_by(now + asking_period_);
}

void Credits::on_timer(Time now) {
  if (starved_ == 0) return;
  to_ask_ |= starved_;
  announce(now, starved_);
  timer_.expire_by(now + asking_period_);
}

void Credits::count_in_bulk(Priority priority, const FlowControlCounters& more) {
  lanes_[priority].starved.total += more.paused;
  lanes_[priority].starving.total += more.pausing;
}

FlowControlCounters Credits::counters(Time now, Priority priority) const {
  return {.paused = lanes_[priority].starved.read(now),
          .pausing = lanes_[priority].starving.read(now)};
}

}  // namespace weir
