#include "weir/core/fluid/fluid_traffic.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace weir {
namespace {

// Shorter than a CNP's interval, and about as long as a pause takes to act.
constexpr Time kShortestTick = 2_us;
// Long segments on deep queues do with longer ones.
constexpr Time kLongestTick = 8_us;
constexpr int64_t kTicksInSegment = 16;
constexpr int64_t kTicksToThreshold = 4;
// Windows follow the queues this often.
constexpr Time kWindowPeriod = 6_us;
// Flows that have fallen silent are forgotten this often.
constexpr Time kSweepPeriod = 250_us;
constexpr double kSlackInLoad = 1 + 1e-5;

}  // namespace

FluidTraffic::FluidTraffic(const FabricParts& parts, uint64_t seed, const WireSizes& sizes,
                           std::deque<FluidHost>& hosts, Scheduler& coordinator)
    : parts_(parts),
      sizes_(sizes),
      hosts_(hosts),
      coordinator_(coordinator),
      timer_(coordinator, *this),
      routes_(parts, sizes),
      counters_(sizes),
      queues_(parts.config, routes_.stages(), sizes, counters_),
      marks_(parts.config, seed, sizes),
      tick_(kLongestTick) {}

void FluidTraffic::hear(std::span<const FluidNews> news) {
  for (const auto& [flow, kind, segment] : news) {
    if (!flow->is_listed) list(*flow);
    if (kind == FluidNews::Kind::claim) {
      claim(segment.left_at, *flow);
      follow_window(now(), *flow);
    } else {
      carry(*flow, segment, kind == FluidNews::Kind::note);
    }
  }
  act_on_outcome();
  plan_timer();
}

void FluidTraffic::list(FluidFlow& flow) {
  flow.is_listed = true;
  // One that has lost its route is about to go as packets, and ends its segment on the old one.
  if (const FluidRoute* route = routes_.of(flow.qp)) flow.route = route;
  WEIR_ASSERT(flow.route != nullptr);
  listed_.push_back(&flow);
  if (next_sweep_ == kNever)
    next_sweep_ = kSweepPeriod * (now().count() / kSweepPeriod.count() + 1);
}

void FluidTraffic::claim(Time at, FluidFlow& flow) {
  if (!may_queue_) return;
  if (flow.counted_claim == 0) return load(at, flow);
  const double more = flow.claim - std::exchange(flow.counted_claim, flow.claim);
  for (const FluidLane* lane : flow.route->lanes) {
    FluidLink& link = *lane->link;
    link.claims += more;
    if (std::min(link.claims, link.senders_rate) > link.rate * kSlackInLoad) contend(at, link);
  }
}

// A link can be overloaded only if both its flows' paces and their NICs' rates come to more than it
// carries.
void FluidTraffic::load(Time at, FluidFlow& flow) {
  flow.counted_claim = flow.claim;
  const FluidLink* const nic = flow.route->lanes.front()->link;
  const auto shares_nic = [&](const FluidFlow* other) {
    return other->route->lanes.front()->link == nic;
  };
  bool meets_queue = false;
  for (const FluidLane* lane : flow.route->lanes) {
    FluidLink& link = *lane->link;
    if (link.flows.empty()) loaded_.push_back(&link);
    const double most = link.rate * kSlackInLoad;
    if (link.senders_rate <= most && std::ranges::none_of(link.flows, shares_nic))
      link.senders_rate += nic->rate;
    link.flows.push_back(&flow);
    link.claims += flow.claim;
    if (std::min(link.claims, link.senders_rate) > most || !lane->is_quiet()) contend(at, link);
    meets_queue |= link.is_contended;
  }
  if (meets_queue) watch(at, flow);
}

void FluidTraffic::contend(Time at, FluidLink& link) {
  if (std::exchange(link.is_contended, true)) return;
  for (FluidFlow* flow : link.flows) watch(at, *flow);
}

void FluidTraffic::watch(Time at, FluidFlow& flow) {
  if (flow.is_watched) return;
  if (!flow.route->is_in_stages)
    return hooks_.unmodelled(now(),
                             "flows met on a route that does not simply go up and then down");
  if (next_tick_ == kNever) {
    ticked_at_ = at;
    next_tick_ = std::max(now(), at + kShortestTick);
  }
  // What left before this tick has met no queue.
  if (flow.sends_from < ticked_at_) {
    count_unwatched(flow, flow.is_sending
                              ? flow.sent_by(now()) - flow.rate * picoseconds(now() - ticked_at_)
                              : flow.sent);
  }
  queues_.watch(flow);
  for (const FluidLane* lane : std::span(flow.route->lanes).subspan(1))
    limit_tick(queues_.time_to_threshold(*lane) / kTicksToThreshold);
  limit_tick(flow, flow.segment);
}

void FluidTraffic::limit_tick(Time most) {
  tick_ = std::clamp(most, kShortestTick, tick_);
  next_tick_ = std::min(next_tick_, std::max(now(), ticked_at_ + tick_));
}

// A segment that ends early in a tick cannot arrive before the tick is over.
void FluidTraffic::limit_tick(const FluidFlow& flow, const Segment& segment) {
  const double rate = flow.rate > 0 ? flow.rate : flow.route->lanes.front()->link->rate;
  limit_tick(whole_picoseconds(std::max<double>(segment.payload, flow.train_size) / rate) /
             kTicksInSegment);
}

void FluidTraffic::follow_window(Time now, FluidFlow& flow) {
  if (flow.limits.window == 0 || !flow.is_sending) return;
  const FluidRoute& route = *flow.route;
  hosts_[flow.sender].set_round_trip(
      now, flow,
      route.latency(sizes_.frame()) + route.reply_latency + wait_on(route) + wait_on(*route.back));
}

void FluidTraffic::count_unwatched(FluidFlow& flow, double sent) {
  if (sent <= flow.fed) return;
  const double fluid = sent - std::exchange(flow.fed, sent);
  for (FluidLane* lane : flow.route->lanes) counters_.note_carried(*lane, fluid);
}

void FluidTraffic::carry(FluidFlow& flow, const Segment& segment, bool is_note) {
  flow.under_way.push(segment);
  flow.uncounted_notes += is_note ? 1 : 0;
  const bool may_wait =
      flow.under_way.size() > 1 || (is_note ? wait_on(*flow.route) > Time() : flow.is_watched);
  if (!may_wait) return finish_segment(flow, segment.left_at);
  if (flow.is_watched && !is_note && tick_ > kShortestTick) limit_tick(flow, segment);
  queues_.enter({&flow, flow.route, segment.left_at});
}

Time FluidTraffic::wait_on(const FluidRoute& route) const {
  Time wait;
  if (queues_.is_idle()) return wait;
  for (const FluidLane* lane : route.lanes) wait += lane->wait;
  return wait;
}

void FluidTraffic::finish_segment(FluidFlow& flow, Time at) {
  const Segment segment = flow.under_way.pop();
  const FluidRoute& route = *flow.route;
  flow.last_arrival = std::max(
      {flow.last_arrival, now(), at + route.latency(sizes_.longest_frame(segment.payload))});
  hosts_[flow.receiver].deliver(flow.last_arrival, FluidHost::DeliveryKind::segment, flow, segment);
  flow.last_acknowledgement = std::max(
      flow.last_acknowledgement, flow.last_arrival + route.reply_latency + wait_on(*route.back));
  hosts_[flow.sender].deliver(flow.last_acknowledgement, FluidHost::DeliveryKind::acknowledgement,
                              flow, segment);
}

void FluidTraffic::act_on_outcome() {
  FluidQueues::Outcome& outcome = queues_.outcome();
  for (const Marker& marker : outcome.exits) finish_segment(*marker.flow, marker.at);
  outcome.exits.clear();
  for (FluidLane* lane : outcome.marked) {
    // A CNP has a priority of its own, and waits for nothing.
    for (const auto& [flow, at] : marks_.answer(now(), *lane)) {
      hosts_[flow->sender].deliver(std::max(now(), at + flow->route->reply_latency),
                                   FluidHost::DeliveryKind::cnp, *flow);
      if (!std::exchange(flow->has_been_cut, true)) hooks_.first_cut(now());
    }
  }
  outcome.marked.clear();
  for (FluidLane* lane : outcome.paused_or_resumed) {
    FluidLink& link = *lane->link;
    if (link.stage > 0) {
      contend(now(), link);
      continue;
    }
    const PortInfo& nic = parts_.config.topology.port(link.ports.front()->id());
    hosts_[nic.node].set_paused(now(), nic.index, lane->priority, lane->is_paused);
  }
  outcome.paused_or_resumed.clear();
  if (!outcome.unmodelled.empty()) hooks_.unmodelled(now(), std::exchange(outcome.unmodelled, {}));
}

void FluidTraffic::catch_up(Time now) {
  // A controller that wakes samples the end of its rest, which is past.
  if (now < coordinator_.now() || std::exchange(caught_up_at_, now) == now) return;
  for (FluidFlow* flow : listed_) {
    hosts_[flow->sender].count_sent(now, *flow);
    if (!flow->is_watched) {
      count_unwatched(*flow, flow->sent_by(now));
      if (!flow->is_sending) flow->sends_from = kNever;
    }
    if (flow->uncounted_notes == 0) continue;
    const double notes = std::exchange(flow->uncounted_notes, 0);
    for (FluidLane* lane : flow->route->lanes) {
      lane->packets_owed += notes / lane->link->width;
      counters_.note_carried(*lane, notes * sizes_.data(1));
    }
  }
  counters_.flush();
  queues_.count_pauses(now);
}

bool FluidTraffic::is_moving() const {
  const auto drains = [](const FluidLane* lane) { return lane->backlog > 0 && !lane->is_paused; };
  return std::ranges::any_of(listed_, [&](const FluidFlow* flow) {
    return flow->rate > 0 || std::ranges::any_of(flow->route->lanes, drains);
  });
}

Bytes FluidTraffic::partly_carried(Time now, const FluidFlow& flow) const {
  if (!flow.is_listed) return {};
  double payload = 0;
  for (uint32_t i = 0; i < flow.under_way.size(); ++i) payload += flow.under_way[i].payload;
  double on_the_way = flow.rate * picoseconds(flow.route->delay) + queues_.backlog_of(flow);
  if (flow.is_sending) {
    payload += flow.segment.payload;
    on_the_way += flow.segment_ends - flow.sent_by(now);
  }
  return Bytes(std::llround(std::max(0.0, payload - on_the_way * sizes_.payload_share())));
}

bool FluidTraffic::meets_packets(QpId qp) {
  const FluidRoute* const route = routes_.of(qp);
  return route != nullptr && std::ranges::any_of(route->lanes, [](const FluidLane* lane) {
           return std::ranges::any_of(lane->link->egresses, [&](SwitchPort* port) {
             return !port->queue(lane->priority).empty();
           });
         });
}

void FluidTraffic::follow_routes(Time now) {
  routes_.forget();
  if (listed_.empty()) return static_cast<void>(routes_.refresh());
  next_sweep_ = now;
  plan_timer();
}

// Works out from the start which flows need watching.
void FluidTraffic::sweep(Time now) {
  if (next_tick_ != kNever && ticked_at_ < now) {
    queues_.tick(std::exchange(ticked_at_, now), now);
    act_on_outcome();
  }
  catch_up(now);
  queues_.unwatch_all();
  ticked_at_ = now;
  tick_ = kLongestTick;
  for (FluidLink* link : loaded_) {
    link->flows.clear();
    link->claims = link->senders_rate = 0;
    link->is_contended = false;
  }
  loaded_.clear();
  const bool may_have_moved = routes_.refresh();
  std::erase_if(listed_, [&](FluidFlow* flow) {
    const FluidRoute* const route = may_have_moved ? routes_.of(flow->qp) : nullptr;
    if (route != nullptr && std::exchange(flow->route, route) != route) flow->backlogs.clear();
    const bool has_backlog = std::ranges::any_of(
        flow->backlogs, [&](const Fluid& backlog) { return backlog.amount > sizes_.frame(); });
    flow->counted_claim = 0;
    if (flow->is_sending || has_backlog || now - flow->stopped_at < kSweepPeriod / 2) {
      if (flow->claim > 0 && may_queue_) load(now, *flow);
      return false;
    }
    flow->claim = 0;
    flow->is_listed = !flow->is_idle();
    return !flow->is_listed;
  });
  for (FluidFlow* flow : listed_) {
    if (!flow->is_watched) flow->backlogs.clear();
    follow_window(now, *flow);
  }
  next_tick_ = queues_.is_idle() ? kNever : now + tick_;
  next_sweep_ = listed_.empty() && queues_.is_idle()
                    ? kNever
                    : kSweepPeriod * (now.count() / kSweepPeriod.count() + 1);
}

void FluidTraffic::on_timer(Time now) {
  if (now >= next_sweep_) {
    sweep(now);
  } else if (now >= next_tick_) {
    queues_.tick(std::exchange(ticked_at_, now), now);
    next_tick_ = now + tick_;
    act_on_outcome();
    if (now - windows_followed_at_ >= kWindowPeriod) {
      windows_followed_at_ = now;
      for (FluidFlow* flow : listed_) follow_window(now, *flow);
    }
  }
  plan_timer();
}

void FluidTraffic::plan_timer() { timer_.expire_by(std::min(next_tick_, next_sweep_)); }

}  // namespace weir
