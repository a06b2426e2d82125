#include "weir/core/fluid/fluid_host.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weir {
namespace {

// A segment may be as long as the first, or as what its flow sends in the second.
constexpr Bytes kUsualSegment = 1_MiB;
constexpr Time kTimeOfSegment = 200_us;
// And so many times that, if nothing holds the flow back.
constexpr int64_t kFreeSegments = 5;
// A message of up to this size, such as a grant, waits in queues but adds nothing to them.
constexpr Bytes kLargestNote = 256_B;
// DCQCN's slow rises need not each be told to the switches.
constexpr double kRoomInClaim = 1.01;
constexpr double kLeastAmount = 0.01;

}  // namespace

FluidHost::FluidHost(Scheduler& scheduler, FluidNics nics, const WireSizes& sizes, BulkPath& path,
                     FluidListener& listener)
    : scheduler_(scheduler),
      timer_(scheduler, *this),
      nics_(std::move(nics)),
      sizes_(sizes),
      path_(path),
      listener_(listener) {}

void FluidHost::send(Time now, FluidFlow& flow) {
  if (!send_notes(now, flow)) return;
  flow.is_sending = true;
  flow.sends_from = std::min(flow.sends_from, now);
  begin_segment(now, flow);
  read_pace(now, flow);
  nics_.start(now, flow);
  plan_timer();
}

// True if a longer message is left.
bool FluidHost::send_notes(Time now, FluidFlow& flow) {
  const FluidNics::Nic& nic = nics_.nics()[flow.nic];
  if ((nic.paused & mask_of(flow.priority)) != 0) return true;
  while (!flow.messages.empty() && flow.messages.front().size <= kLargestNote) {
    const auto payload = static_cast<uint32_t>(flow.messages.pop().size.count());
    const double size = sizes_.data(payload);
    const auto ahead = static_cast<int64_t>(nic.is_full ? nic.sending.size() : 0);
    const Segment note{payload, true, now + nic.turn * ahead + whole_picoseconds(size / nic.rate)};
    owe(now, flow.nic, size);
    ++flow.unacknowledged;
    tell(now, {&flow, FluidNews::Kind::note, note});
    listener_.segment_sent(now, flow, note);
  }
  return !flow.messages.empty();
}

void FluidHost::owe(Time since, uint32_t nic, double fluid) {
  if (FluidNics::Nic& own = nics_.nics()[nic]; own.is_full || own.was_full_at > since)
    own.owed += fluid;
}

void FluidHost::begin_segment(Time now, FluidFlow& flow) {
  auto& [left, limits] = flow.messages.front();
  if (limits.slice > 0_B) {
    flow.train_size = std::max(flow.train_size, left.over(1_B));
  } else if (flow.limits.slice == 0_B) {
    flow.train_size = 0;
  }
  flow.limits = limits;
  const bool is_free = !flow.is_watched && flow.gap <= 1 && limits.slice == 0_B;
  const Bytes payload = std::min(
      left, kUsualSegment *
                (1 + static_cast<int64_t>(
                         flow.rate * picoseconds(kTimeOfSegment * (is_free ? kFreeSegments : 1)) /
                         kUsualSegment.over(1_B))));
  flow.segment = {static_cast<uint32_t>(payload.count()), payload == left};
  if ((left -= payload) == 0_B) flow.messages.drop_front();
  double& owed = nics_.nics()[flow.nic].owed;
  const double size = sizes_.data(flow.segment.payload);
  // A short message must not pay for the ACKs of a long one.
  const double paid = std::min(owed, size / 8);
  owed -= paid;
  flow.segment_ends = flow.sent_by(now) + size + paid;
}

void FluidHost::read_pace(Time now, FluidFlow& flow) {
  const double sent = flow.sent_by(now);
  const BulkPath::Pace pace =
      path_.count_sent(now, flow.qp, sizes_.frames_in(sent - std::exchange(flow.told, sent)));
  flow.allowed = fluid_rate(pace.rate);
  flow.gap = nics_.nics()[flow.nic].rate / flow.allowed;
  if (flow.limits.turn > Time()) {
    flow.allowed =
        std::min(flow.allowed, sizes_.data(static_cast<uint32_t>(flow.limits.slice.count())) /
                                   picoseconds(flow.limits.turn));
  }
  flow.pace = pace_in_window(flow);
  flow.review_at = pace.review_at;
  // Rate control counts whole frames.
  flow.review_after =
      pace.review_after == 0_B
          ? kUnlimited
          : sent + pace.review_after.over(1_B) / sizes_.buffered_share() + sizes_.frame() / 2;
  if (flow.allowed <= flow.claim) return;
  flow.claim =
      std::min(flow.allowed * kRoomInClaim, std::max(flow.allowed, nics_.nics()[flow.nic].rate));
  tell(now, {&flow, FluidNews::Kind::claim, {.left_at = now}});
}

// Each slice is prepared, takes its turns on the NIC, arrives, and has its place granted again.
double FluidHost::pace_in_window(const FluidFlow& flow) {
  const TrainLimits& limits = flow.limits;
  if (limits.window == 0) return flow.allowed;
  const FluidNics::Nic& nic = nics_.nics()[flow.nic];
  const double slice = sizes_.data(static_cast<uint32_t>(limits.slice.count()));
  const double rate_of_slice = std::min(
      flow.allowed, nic.rate / static_cast<double>(std::max<size_t>(1, nic.sending.size())));
  return std::min(flow.allowed,
                  slice * limits.window /
                      (picoseconds(limits.preparing + flow.round_trip) + slice / rate_of_slice));
}

void FluidHost::set_round_trip(Time now, FluidFlow& flow, Time round_trip) {
  constexpr double kLeastChange = 0.01;
  flow.round_trip = round_trip;
  const double pace = pace_in_window(flow);
  if (std::abs(pace - flow.pace) < kLeastChange * pace) return;
  const double earlier = std::exchange(flow.pace, pace);
  nics_.follow_pace(now, flow, earlier, flow.gap);
  plan_timer();
}

void FluidHost::follow_pace(Time now, FluidFlow& flow) {
  if (!flow.is_sending) return;
  const std::pair earlier(flow.pace, flow.gap);
  read_pace(now, flow);
  nics_.follow_pace(now, flow, earlier.first, earlier.second);
  plan_timer();
}

void FluidHost::count_sent(Time now, FluidFlow& flow) {
  follow_pace(now, flow);
  if (flow.is_sending) flow.claim = std::min(flow.claim, flow.allowed * kRoomInClaim);
}

void FluidHost::go_on(Time now, FluidFlow& flow) {
  if (flow.sent_by(now) + kLeastAmount < flow.segment_ends) return follow_pace(now, flow);
  Segment segment = flow.segment;
  segment.left_at = now;
  ++flow.unacknowledged;
  tell(now, {&flow, FluidNews::Kind::segment, segment});
  if (flow.messages.empty() || !listener_.may_flow(flow)) {
    read_pace(now, flow);
    flow.is_sending = false;
    flow.stopped_at = now;
    nics_.stop(now, flow);
  } else {
    begin_segment(now, flow);
    follow_pace(now, flow);
  }
  listener_.segment_sent(now, flow, segment);
}

void FluidHost::tell(Time now, const FluidNews& news) {
  outbox_.push_back(news);
  if (outbox_.size() > 1) return;
  scheduler_.report(now, [this](Time /*at*/) {
    listener_.hear(outbox_);
    outbox_.clear();
  });
}

void FluidHost::deliver(Time at, DeliveryKind kind, FluidFlow& flow, const Segment& segment) {
  inbox_.push({at, deliveries_++, &flow, segment, kind});
  timer_.expire_by(at);
}

void FluidHost::set_paused(Time now, uint32_t nic, Priority priority, bool paused) {
  FluidNics::Nic& own = nics_.nics()[nic];
  const PriorityMask others = without(own.paused, mask_of(priority));
  nics_.set_paused(now, own, paused ? others | mask_of(priority) : others);
  plan_timer();
}

void FluidHost::receive(Time now, const Delivery& delivery) {
  FluidFlow& flow = *delivery.flow;
  switch (delivery.kind) {
    case DeliveryKind::segment:
      listener_.segment_arrived(now, flow, delivery.segment);
      break;
    case DeliveryKind::acknowledgement:
      --flow.unacknowledged;
      listener_.segment_acknowledged(now, flow, delivery.segment);
      break;
    case DeliveryKind::cnp:
      follow_pace(now, flow);  // since a cut forgets what was sent before it
      path_.receive_cnp(now, flow.qp);
      follow_pace(now, flow);
  }
}

void FluidHost::on_timer(Time now) {
  is_in_timer_ = true;
  while (!inbox_.empty() && inbox_.top().at <= now) {
    const Delivery delivery = inbox_.top();
    inbox_.pop();
    receive(now, delivery);
  }
  for (FluidNics::Nic& nic : nics_.nics()) {
    if (nic.due > now) continue;
    due_.clear();
    for (FluidFlow* flow : nic.sending) {
      if (flow->due <= now) due_.push_back(flow);
    }
    for (FluidFlow* flow : due_) go_on(now, *flow);
    nic.share_by <= now ? nics_.share(now, nic) : FluidNics::find_due(nic);
  }
  is_in_timer_ = false;
  plan_timer();
}

void FluidHost::plan_timer() {
  if (is_in_timer_) return;
  Time next = inbox_.empty() ? kNever : inbox_.top().at;
  for (const FluidNics::Nic& nic : nics_.nics()) next = std::min(next, nic.due);
  timer_.expire_by(next);
}

}  // namespace weir
