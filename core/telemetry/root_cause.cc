#include "weir/core/telemetry/root_cause.h"

#include <set>
#include <unordered_map>

#include "weir/core/topology/best_path.h"

namespace weir {
namespace {

// A queue that is paused for less than this share of the time has filled by its own traffic.
constexpr double kHeldBack = 0.1;
// Another path counts as free if its busiest link carries at most this much of what the root does.
constexpr double kClearlyLessBusy = 0.75;
// Other classes count as sharing a link if they carry this much of its rate.
constexpr double kShareOfOthers = 0.1;
constexpr size_t kFlowsTried = 4;
constexpr int kFramesOfAQueue = 4;
// Below this a queue pair has carried only grants.
constexpr Bytes kLeastData = 4_KB;

bool has_failed(const Telemetry& telemetry, PortId port) {
  return std::ranges::count(telemetry.down, port) != 0;
}

// No credits come over a link that is down, which looks like a pause without end.
bool is_cut_off(const Telemetry& telemetry, const QueueSample& queue) {
  return (queue.drops > 0 || queue.paused_share() > 0.99) && has_failed(telemetry, queue.port);
}

bool is_held_back(const FabricView& view, const QueueSample& queue) {
  if (!view.settings().reads_switches()) return queue.paused_share() >= kHeldBack;
  if (!queue.knows({Figure::paused})) return queue.pauses_received > 0;
  // Such a sample is long, and the queue may have been idle for most of it.
  return queue.paused > Time() &&
         queue.paused_share() >= kHeldBack * (queue.paused_share() + view.utilisation(queue));
}

bool was_paused_throughout(const QueueSample& queue) {
  if (queue.knows({Figure::paused})) return queue.paused_share() > 0.99;
  return queue.pauses_received > 0 && queue.knows({Figure::sent}) && queue.sent == 0_B;
}

bool is_congested(const FabricView& view, const Telemetry& telemetry, const QueueSample& queue) {
  if (view.faces_host(queue.port) && is_held_back(view, queue)) return true;
  // Between switches, a queue that the watchdog has given up on only shows the trouble of another.
  if (queue.watchdog) return view.faces_host(queue.port);
  if (queue.drops > 0 && has_failed(telemetry, queue.port)) return true;
  // A switch's watermark may be a second old. If it was deep enough to mark, the marks say when.
  const bool is_watermark_old = view.settings().reads_switches() && view.class_of(queue).marks &&
                                queue.knows({Figure::marks, Figure::thresholds}) &&
                                queue.watermark > queue.thresholds.kmin;
  const bool is_late =
      time_to_send(is_watermark_old ? queue.depth : queue.watermark, view.rate(queue.port)) >
      view.class_of(queue).bounds().queue_delay_p99;
  return queue.marks > 0 || (queue.drops > 0 && view.settings().reads_switches()) ||
         (queue.watermark > view.largest_frame() * kFramesOfAQueue && (queue.drops > 0 || is_late));
}

}  // namespace

class RootCauseFinder::Round {
 public:
  // With `loads`, the flows are only a sample of those that there are.
  Round(const FabricView& view, const Telemetry& telemetry, Routing& routing,
        const LinkLoads* loads)
      : view_(view),
        topology_(view.topology()),
        telemetry_(telemetry),
        routing_(routing),
        loads_(loads) {
    for (const QueueSample& queue : telemetry.queues) {
      queues_[view.index(queue)] = &queue;
      utilisation_[queue.port] += view.utilisation(queue);
      if (queue.was_pausing()) flows_[view.index(far_port(queue.port), queue.traffic_class)];
      if (queue.watermark > view.largest_frame() || queue.watchdog || queue.drops > 0 ||
          loads != nullptr)
        flows_[view.index(queue)];
    }
    for (const FlowSample& flow : telemetry.flows) {
      if (flow.sent < kLeastData && !flow.backlogged) continue;
      for (const PortId port : flow.path) {
        const auto wanted = flows_.find(view.index(port, flow.traffic_class));
        if (wanted != flows_.end()) wanted->second.push_back(&flow);
      }
    }
  }

  void add(const QueueSample& queue) {
    if (is_congested(view_, telemetry_, queue) &&
        (!is_held_back(view_, queue) || view_.faces_host(queue.port)))
      congestion_at(queue);
    if (!queue.was_pausing()) return;
    const PortId paused = far_port(queue.port);
    if (const QueueSample* next = queue_behind(paused, queue.traffic_class)) {
      congestion_at(root_of(*next)).pauses.push_back({paused, next->port, queue.pausing});
    }
  }

  std::vector<Congestion> finish() {
    std::vector<Congestion> all;
    for (auto& [index, congestion] : found_) {
      congestion.flows = flows_[index];
      const auto is_slight = [](const FlowSample* flow) {
        return flow->sent > 0_B && flow->sent < kLeastData;
      };
      if (!std::ranges::all_of(congestion.flows, is_slight))
        std::erase_if(congestion.flows, is_slight);
      congestion.cause = cause_of(congestion);
      add_victims(congestion);
      all.push_back(std::move(congestion));
    }
    return all;
  }

 private:
  const QueueSample* find(PortId port, ClassId id) const {
    const auto found = queues_.find(view_.index(port, id));
    return found == queues_.end() ? nullptr : found->second;
  }

  Congestion& congestion_at(const QueueSample& root) {
    return found_.try_emplace(view_.index(root), Congestion{.root = &root}).first->second;
  }

  bool is_spread(const FlowSample& flow) const { return !view_.has_whole_path(flow); }

  // Of a flow that reaches the port's switch.
  bool goes_on_by(const FlowSample& flow, PortId port) {
    return is_spread(flow) ? routing_.leads_to(port, flow.destination)
                           : std::ranges::find(flow.path, port) != flow.path.end();
  }

  // The queues that this port's flows wait in next.
  std::set<PortId> ports_after(PortId paused, ClassId id) {
    std::set<PortId> ports;
    for (const FlowSample* flow : flows_[view_.index(paused, id)]) {
      const auto next = std::ranges::find(flow->path, paused) + 1;
      if (next == flow->path.end()) continue;
      if (is_spread(*flow) && !view_.is_scheduled()) {
        const std::span<const PortId> hops =
            routing_.next_hops(topology_.neighbour(paused), flow->destination);
        ports.insert(hops.begin(), hops.end());
      } else {
        ports.insert(*next);
      }
    }
    return ports;
  }

  // The queue that made the next switch pause this port: the deepest that the port's flows go on
  // to. Packets in a deadlock may be off their flows' paths, so there a stuck queue comes first.
  const QueueSample* queue_behind(PortId paused, ClassId id) {
    const std::set<PortId> followed = ports_after(paused, id);
    const bool is_stuck =
        find(far_port(paused), id) != nullptr && find(far_port(paused), id)->pausing_share() > 0.99;
    const auto rank = [&](const QueueSample& queue) {
      // A switch's watermark may be a second old, so its other counters come first.
      if (loads_ != nullptr) {
        return std::tuple(is_stuck && queue.is_stuck(), is_held_back(view_, queue), queue.marks,
                          queue.watermark, queue.sent);
      }
      return std::tuple(is_stuck && queue.is_stuck(),
                        followed.contains(queue.port) && queue.watermark > view_.largest_frame(),
                        uint64_t{0}, queue.watermark, 0_B);
    };
    const QueueSample* best = nullptr;
    const std::vector<PortId> candidates =
        view_.is_scheduled() ? std::vector<PortId>(followed.begin(), followed.end())
                             : topology_.node(topology_.neighbour(paused)).ports;
    for (const PortId port : candidates) {
      const QueueSample* queue = find(port, id);
      if (queue != nullptr && (best == nullptr || rank(*queue) > rank(*best))) best = queue;
    }
    return best;
  }

  const QueueSample& root_of(const QueueSample& first) {
    std::vector<const QueueSample*> chain{&first};
    while (is_held_back(view_, *chain.back()) && !view_.faces_host(chain.back()->port)) {
      if (chain.back()->is_stuck() && has_failed(telemetry_, chain.back()->port)) break;
      const QueueSample* next = queue_behind(chain.back()->port, first.traffic_class);
      if (next == nullptr) break;
      if (const auto again = std::ranges::find(chain, next); again != chain.end()) {
        // A circle has no first port, so the lowest stands for it.
        const QueueSample& root =
            **std::ranges::min_element(again, chain.end(), {}, &QueueSample::port);
        if (std::all_of(again, chain.end(),
                        [](const QueueSample* queue) { return queue->is_stuck(); }))
          deadlocks_.insert(&root);
        return root;
      }
      chain.push_back(next);
    }
    return *chain.back();
  }

  Cause cause_of(const Congestion& congestion) {
    const QueueSample& root = *congestion.root;
    const bool at_host = view_.faces_host(root.port);
    if (is_cut_off(telemetry_, root)) return Cause::link_failure;
    if (deadlocks_.contains(&root)) return Cause::deadlock;
    if (at_host && (root.watchdog || was_paused_throughout(root))) return Cause::storm;
    if (at_host && is_held_back(view_, root)) return Cause::slow_receiver;
    if (loads_ != nullptr) {
      if (at_host || loads_->drains_to_one_host(root.port)) return Cause::incast;
      return loads_->has_freer_twin(root.port, kClearlyLessBusy) ? Cause::hash_collision
                                                                 : Cause::oversubscription;
    }
    if (converge_on_one_host(congestion.flows, view_.rate(root.port))) return Cause::incast;
    // A flow that has a link to itself would fill any equal path just as well.
    const bool is_shared = congestion.flows.size() > 1 ||
                           utilisation_[root.port] > view_.utilisation(root) + kShareOfOthers;
    return !at_host && is_shared && has_a_freer_path(congestion) ? Cause::hash_collision
                                                                 : Cause::oversubscription;
  }

  // On a link at least as fast as that host's, so that no other path would help them.
  bool converge_on_one_host(const std::vector<const FlowSample*>& flows, Rate link_rate) const {
    if (flows.empty()) return false;
    const FlowSample& first = *flows.front();
    return view_.rate(first.destination) <= link_rate &&
           std::ranges::all_of(
               flows,
               [&](const FlowSample* flow) { return flow->destination == first.destination; }) &&
           std::ranges::any_of(
               flows, [&](const FlowSample* flow) { return flow->source() != first.source(); });
  }

  bool has_a_freer_path(const Congestion& congestion) {
    const double limit = kClearlyLessBusy * utilisation_[congestion.root->port];
    for (size_t i = 0; i < std::min(congestion.flows.size(), kFlowsTried); ++i) {
      const FlowSample& flow = *congestion.flows[i];
      const auto busiest = [&](PortId port, double rest) {
        const bool is_own =
            port != congestion.root->port && std::ranges::find(flow.path, port) != flow.path.end();
        return is_own ? rest : std::max(rest, utilisation_[port]);
      };
      if (cheapest_path(topology_, routing_, flow.source(), flow.destination, busiest).cost < limit)
        return true;
    }
    return false;
  }

  void add_victims(Congestion& congestion) {
    std::map<QpId, std::pair<const FlowSample*, Time>> victims;
    for (const Congestion::Pause& pause : congestion.pauses) {
      for (const FlowSample* flow :
           flows_[view_.index(pause.port, congestion.root->traffic_class)]) {
        if (goes_on_by(*flow, congestion.root->port) && congestion.cause != Cause::deadlock)
          continue;
        victims[flow->id] = {flow, std::max(victims[flow->id].second, pause.duration)};
      }
    }
    for (const auto& [id, victim] : victims) congestion.victims.push_back(victim);
  }

  const FabricView& view_;
  const Topology& topology_;
  const Telemetry& telemetry_;
  Routing& routing_;
  const LinkLoads* loads_;
  // These three go by FabricView::index.
  std::unordered_map<size_t, const QueueSample*> queues_;
  std::unordered_map<size_t, std::vector<const FlowSample*>> flows_;
  std::map<size_t, Congestion> found_;
  std::unordered_map<PortId, double> utilisation_;
  std::set<const QueueSample*> deadlocks_;
};

std::vector<Congestion> RootCauseFinder::find(const Telemetry& telemetry) {
  if (std::ranges::none_of(telemetry.queues, [&](const QueueSample& queue) {
        return queue.was_pausing() || is_congested(view_, telemetry, queue);
      }))
    return {};
  if (!links_) links_.emplace(view_.topology());
  links_->follow(telemetry);
  if (!loads_ && view_.settings().reads_switches()) loads_.emplace(view_);
  if (loads_) loads_->update(telemetry);
  Round round(view_, telemetry, links_->routing(), loads_ ? &*loads_ : nullptr);
  for (const QueueSample& queue : telemetry.queues) round.add(queue);
  return round.finish();
}

}  // namespace weir
