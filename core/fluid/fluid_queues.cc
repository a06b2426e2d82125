#include "weir/core/fluid/fluid_queues.h"

#include <algorithm>
#include <utility>

#include "weir/core/topology/buffer_sizes.h"

namespace weir {
namespace {

constexpr double kLeastBacklog = 1;

std::string_view find_unmodelled_pause(const FabricConfig& config) {
  if (config.policy.pause_scope == PauseScope::link) return "a pause stopped a whole link";
  for (NodeId node = config.topology.host_count(); node < config.topology.node_count(); ++node) {
    if (!is_sure_of_headroom(config, node))
      return "a pause began, and the headroom may not hold what follows one";
  }
  return {};
}

// What one queue, or one ingress, may hold.
double threshold_at(const FluidSwitch& at, const BufferLimit& limit) {
  return limit.fixed != 0_B ? limit.fixed.over(1_B) : limit.alpha * (at.pool - at.used);
}

}  // namespace

FluidQueues::FluidQueues(const FabricConfig& config, uint8_t stages, const WireSizes& sizes,
                         FluidCounters& counters)
    : config_(config),
      sizes_(sizes),
      counters_(counters),
      stages_(stages),
      unmodelled_pause_(find_unmodelled_pause(config)) {
  for (const TrafficClass& traffic_class : config.policy.classes) {
    if (traffic_class.reacts_to_marks() && !traffic_class.sends_cnps())
      marks_on_acks_ |= mask_of(traffic_class.priority);
  }
}

void FluidQueues::watch(FluidFlow& flow) {
  flow.is_watched = true;
  flow.first_hop = static_cast<uint32_t>(stages_.front().hops.size());
  const std::vector<FluidLane*>& lanes = flow.route->lanes;
  flow.backlogs.resize(lanes.size());
  for (size_t place = 0; place < lanes.size(); ++place) {
    FluidLink& link = *lanes[place]->link;
    if (!std::exchange(lanes[place]->is_watched, true)) {
      stages_[link.stage].lanes.push_back(lanes[place]);
      ++watched_lanes_;
    }
    Hop& hop = stages_[link.stage].hops.emplace_back(
        Hop{lanes[place], place == 0 ? nullptr : lanes[place - 1], &flow, flow.backlogs[place]});
    hop.place = static_cast<uint8_t>(place);
    if (place > 0) hop.feeder->held += hop.backlog.amount;
    if (place + 1 == lanes.size()) break;
    hop.next_stage = lanes[place + 1]->link->stage;
    hop.next = static_cast<uint32_t>(stages_[hop.next_stage].hops.size());
  }
}

void FluidQueues::unwatch_all() {
  for (Stage& stage : stages_) {
    for (const Hop& hop : stage.hops) {
      hop.flow->is_watched = false;
      hop.flow->backlogs[hop.place] = hop.backlog;
      hop.lane->held = 0;
    }
    stage.hops.clear();
    watched_lanes_ -= std::erase_if(stage.lanes, [](FluidLane* lane) {
      lane->is_watched = !lane->is_quiet() || !lane->arriving.empty() || !lane->waiting.empty();
      return !lane->is_watched;
    });
  }
}

double FluidQueues::backlog_of(const FluidFlow& flow) const {
  if (!flow.is_watched) return 0;
  double backlog = 0;
  for (const Hop* hop = &stages_.front().hops[flow.first_hop]; hop->next_stage != 0;) {
    hop = &stages_[hop->next_stage].hops[hop->next];
    backlog += hop->backlog.amount;
  }
  return backlog;
}

Time FluidQueues::time_to_threshold(const FluidLane& lane) {
  const FluidLink& link = *lane.link;
  // A switch's ports are alike, so this one's limit stands for its feeders'.
  double least = threshold_at(*link.at, link.egresses.front()->limit(lane.priority));
  if (lane.ecn != nullptr) least = std::min(least, lane.ecn->kmin.over(1_B));
  return whole_picoseconds(least * link.width / link.rate);
}

void FluidQueues::feed(const Hop& from, const Fluid& fluid, Time first, Time last) {
  if (from.next_stage == 0) {
    if (fluid.marked < kLeastBacklog) return;
    if (from.lane->marked.empty()) outcome_.marked.push_back(from.lane);
    return from.lane->marked.push_back({from.flow, fluid.marked});
  }
  Hop& hop = stages_[from.next_stage].hops[from.next];
  FluidLane& lane = *hop.lane;
  hop.input = fluid;
  lane.input += fluid.amount;
  lane.input_from = std::min(lane.input_from, first);
  lane.input_to = std::max(lane.input_to, last);
}

void FluidQueues::tick(Time from, Time now) {
  for (const Hop& hop : stages_.front().hops) {
    FluidFlow& flow = *hop.flow;
    if (flow.sends_from == kNever) continue;
    const Time first = std::max(from, flow.sends_from);
    if (!flow.is_sending) flow.sends_from = kNever;
    const double sent = flow.sent_by(now);
    const double fluid = sent - std::exchange(flow.fed, sent);
    if (fluid <= 0) continue;
    counters_.note_carried(*hop.lane, fluid);
    feed(hop, {fluid}, first, flow.is_sending ? now : std::max(first, flow.stopped_at));
  }
  for (Stage& stage : std::span(stages_).subspan(1)) {
    for (FluidLane* lane : stage.lanes) {
      if (lane->shares_link) find_room(*lane, now - from);
    }
    for (FluidLane* lane : stage.lanes) serve(*lane, from, now);
    for (Hop& hop : stage.hops) pass_on(hop);
  }
  for (Stage& stage : stages_) {
    for (FluidLane* lane : stage.lanes) {
      if (lane->held > kIngressReserve.over(1_B) || lane->is_paused) control_flow(now, *lane);
    }
  }
}

void FluidQueues::find_room(FluidLane& lane, Time span) {
  const FluidLink& link = *lane.link;
  const double capacity = link.rate * picoseconds(span);
  ByPriority demands{};
  for (const std::unique_ptr<FluidLane>& each : link.lanes)
    demands[each->priority] = each->is_paused ? 0 : each->backlog + each->input;
  const double share = divide_among_priorities(
      capacity, demands, link.egresses.front()->owner().scheduling())[lane.priority];
  lane.room = share < demands[lane.priority] ? share : capacity;
}

void FluidQueues::serve(FluidLane& lane, Time from, Time now) {
  const double before = lane.backlog;
  if (before == 0 && lane.input == 0 && lane.arriving.empty() && lane.waiting.empty()) return;
  const double span = picoseconds(now - from);
  const double rate = lane.is_paused ? 0 : lane.shares_link ? lane.room / span : lane.rate;
  const double present = before + lane.input;
  if (lane.input == 0) lane.input_from = lane.input_to = from;
  double served =
      std::min({present, rate * span, before + rate * picoseconds(now - lane.input_from)});
  if (present - served < kLeastBacklog) served = present;
  lane.backlog = present - served;
  lane.output_from = before > 0 ? from : lane.input_from;
  lane.output_to = now;
  lane.kept_share = lane.marked_share = 0;
  if (lane.backlog > 0) {
    lane.kept_share = lane.backlog / present;
  } else if (rate > 0) {
    lane.output_to = std::clamp(lane.output_from + whole_picoseconds(served / rate),
                                std::min(now, lane.input_to), now);
  }
  if (!lane.arriving.empty() || !lane.waiting.empty()) move_markers(lane, before, served, rate);
  lane.served += served;
  const double input = std::exchange(lane.input, 0);
  lane.input_from = kNever;
  lane.input_to = Time();
  if (before == 0 && lane.backlog == 0) return counters_.note_carried(lane, served);

  lane.link->at->used += (lane.backlog - before) * sizes_.buffered_share() / lane.link->switches;
  const Time waited = note_wait(lane, input, now);
  lane.wait = lane.backlog > 0 ? waited : Time();
  counters_.note_carried(lane, served, waited);
  counters_.note_backlog(lane);
  if (lane.ecn != nullptr) set_marking(lane, (before + lane.backlog) / 2);
  if (!lane.is_lossless) check_room(lane);
}

// Returns how long what is leaving has waited.
Time FluidQueues::note_wait(FluidLane& lane, double input, Time now) {
  if (input > 0) lane.arrivals.push({lane.served + lane.backlog, now});
  Time came = now;
  while (!lane.arrivals.empty()) {
    came = lane.arrivals.front().second;
    if (lane.backlog > 0 && lane.arrivals.front().first > lane.served) break;
    lane.arrivals.drop_front();
  }
  return std::max(now - came, whole_picoseconds(lane.backlog / lane.rate));
}

void FluidQueues::set_marking(FluidLane& lane, double depth) {
  lane.marked_share = red_probability(sizes_.frames_in(depth / lane.link->width), *lane.ecn);
  if (lane.marked_share > 0 && (marks_on_acks_ & mask_of(lane.priority)) != 0)
    outcome_.unmodelled = "a switch marked packets, and ACKs are to echo that";
}

void FluidQueues::check_room(const FluidLane& lane) {
  const FluidLink& link = *lane.link;
  if (config_.transport.kind == TransportKind::roce &&
      lane.backlog / link.width >
          threshold_at(*link.at, link.egresses.front()->limit(lane.priority)))
    outcome_.unmodelled = "a lossy queue filled";
}

void FluidQueues::move_markers(FluidLane& lane, double backlog_before, double served, double rate) {
  const double arrived_before = lane.served + backlog_before;
  const Time span = lane.input_to - lane.input_from;
  if (lane.arriving.size() > 1) std::ranges::sort(lane.arriving, {}, &Marker::at);
  for (Marker& marker : lane.arriving) {
    const double share =
        marker.at >= lane.input_to ? 1 : std::max(0.0, (marker.at - lane.input_from).over(span));
    marker.position = arrived_before + lane.input * share;
    lane.waiting.push(marker);
  }
  lane.arriving.clear();
  if (rate == 0) return;
  while (!lane.waiting.empty() &&
         (lane.backlog == 0 || lane.waiting.front().position <= lane.served + served)) {
    Marker marker = lane.waiting.pop();
    if (const double ahead = marker.position - lane.served; ahead > 0)
      marker.at = std::max(marker.at, lane.output_from + whole_picoseconds(ahead / rate));
    if (const double ahead = marker.position - arrived_before; ahead > 0)
      marker.at = std::max(marker.at, lane.input_from + whole_picoseconds(ahead / rate));
    ++marker.hop;
    forward(marker);
  }
}

void FluidQueues::forward(Marker marker) {
  const std::vector<FluidLane*>& lanes = marker.route->lanes;
  for (const auto hops = static_cast<decltype(marker.hop)>(lanes.size()); marker.hop < hops;
       ++marker.hop) {
    if (lanes[marker.hop]->is_watched) return lanes[marker.hop]->arriving.push_back(marker);
  }
  outcome_.exits.push_back(marker);
}

void FluidQueues::pass_on(Hop& hop) {
  const Fluid present{hop.backlog.amount + hop.input.amount, hop.backlog.marked + hop.input.marked};
  if (present.amount == 0) return;
  hop.input = {};
  FluidLane& lane = *hop.lane;
  const double kept = present.amount < kLeastBacklog ? 0 : lane.kept_share;
  hop.feeder->held += present.amount * kept - hop.backlog.amount;
  hop.backlog = {present.amount * kept, present.marked * kept};
  if (kept == 1) return;
  Fluid out{present.amount * (1 - kept), present.marked * (1 - kept)};
  if (lane.marked_share > 0) {
    const double fresh = (out.amount - out.marked) * lane.marked_share;
    lane.new_marks += fresh;
    if (lane.marked_share == 1) lane.repeated_marks += out.marked;
    out.marked += fresh;
  }
  feed(hop, out, lane.output_from, lane.output_to);
}

void FluidQueues::control_flow(Time now, FluidLane& lane) {
  const FluidLink& link = *lane.link;
  const double held = lane.held * sizes_.buffered_share() / link.width;
  if (!lane.is_lossless) {
    // The rest of a lane's credits are for what is on the wire.
    if (config_.transport.kind == TransportKind::infiniband &&
        held > lane_buffer(config_, link.ingresses.front()->id()).over(1_B) / 2)
      outcome_.unmodelled = "a link ran short of credits";
    return;
  }
  const BufferLimit& limit = *lane.ingress_limit;
  const double pooled = held - kIngressReserve.over(1_B);
  const double gap = lane.is_paused ? limit.resume_gap.over(1_B) : 0;
  const bool pauses = pooled > 0 && pooled + gap >= threshold_at(*link.to, limit);
  if (pauses == std::exchange(lane.is_paused, pauses)) return;
  if (pauses) {
    lane.paused_from = now;
    FluidCounters::count_pause_frame(lane);
    if (!unmodelled_pause_.empty()) outcome_.unmodelled = unmodelled_pause_;
  } else {
    FluidCounters::count_pause(now, lane);
  }
  outcome_.paused_or_resumed.push_back(&lane);
}

void FluidQueues::count_pauses(Time now) {
  for (const Stage& stage : stages_) {
    for (FluidLane* lane : stage.lanes) {
      if (lane->is_paused) FluidCounters::count_pause(now, *lane);
    }
  }
}

}  // namespace weir
