// A trace says only what depends on what, and a stream runs its steps in a fixed order. To find
// one, this rehearses the job on an idle network: as in ASTRA-sim, whatever is free takes the first
// node that is ready. Orders that come from one rehearsal cannot wait for each other in a circle.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <queue>
#include <set>

#include "weir/formats/chakra/dependents.h"
#include "weir/formats/chakra/job.h"

namespace weir::formats::chakra {
namespace {

constexpr Time kRehearsedLatency = 5_us;
constexpr Time kLongestRehearsal = 3600_s * 1000;

class Rehearsal {
 public:
  Rehearsal(const TracedJob& job, Rate rate)
      : job_(job),
        rate_(rate),
        lanes_(job.lanes + 2 * job.traces.size()),
        absent_(job.meetings.size()),
        orders_(job.traces.size()) {
    for (const Trace& trace : job.traces) {
      Rank& rank = ranks_.emplace_back(Rank{Dependents(trace)});
      rank.starts.assign(trace.nodes.size(), kNever);
      rank.waits.reserve(trace.nodes.size());
      // A receive also waits for its message.
      for (const TraceNode& node : trace.nodes)
        rank.waits.push_back(node.dependency_count + (node.kind == Kind::receive ? 1 : 0));
    }
    for (size_t i = 0; i < absent_.size(); ++i)
      absent_[i] = job.meetings[i].collective.empty() ? 1 : job.meetings[i].parties.size();
  }

  std::vector<NodeOrder> run() {
    for (uint32_t trace = 0; trace < ranks_.size(); ++trace) {
      for (uint32_t node = 0; node < ranks_[trace].waits.size(); ++node) {
        if (ranks_[trace].waits[node] == 0) freed_.push_back({trace, node});
      }
    }
    // All that ends at one time comes before any choice, so that like ranks choose alike.
    for (start_what_can(); !endings_.empty(); start_what_can()) {
      now_ = endings_.top().first;
      for (; !endings_.empty() && endings_.top().first == now_; endings_.pop())
        end(endings_.top().second);
    }
    for (uint32_t trace = 0; trace < ranks_.size(); ++trace) {
      const std::vector<Time>& starts = ranks_[trace].starts;
      if (const auto stuck = std::ranges::find(starts, kNever); stuck != starts.end())
        refuse_circle({trace, static_cast<uint32_t>(stuck - starts.begin())});
      std::vector<uint32_t>& order = orders_[trace].starts;
      order.resize(starts.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](uint32_t node) { return starts[node]; });
    }
    return std::move(orders_);
  }

 private:
  using Kind = TraceNode::Kind;
  using Party = Meeting::Party;
  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  struct Rank {
    Dependents dependents;
    std::vector<uint32_t> waits{};  // by node
    std::vector<Time> starts{};
  };
  // A GPU, a CPU or a lane of meetings. It runs one at a time.
  struct Lane {
    LeastFirst<std::pair<uint32_t, uint32_t>>
        ready;  // node and trace; of a meeting, its first party
    std::optional<Party> running;
  };

  static bool is_compute(const TraceNode& node) {
    return node.kind == Kind::gpu || node.kind == Kind::cpu;
  }

  void queue(size_t lane, Party party) {
    lanes_[lane].ready.emplace(party.node, party.trace);
    stirred_.push_back(lane);
  }

  void release(Party party) {
    if (--ranks_[party.trace].waits[party.node] == 0) freed_.push_back(party);
  }

  void finish(Party party) {
    for (const uint32_t later : ranks_[party.trace].dependents.of(party.node))
      release({party.trace, later});
  }

  void on_ready(Party party) {
    const TraceNode& node = job_.node_of(party);
    if (is_compute(node)) {
      queue(job_.lanes + size_t{2} * party.trace + (node.kind == Kind::cpu ? 1 : 0), party);
    } else if (node.kind == Kind::other || node.kind == Kind::receive) {
      ranks_[party.trace].starts[party.node] = now_;
      finish(party);
    } else if (--absent_[node.meeting] == 0) {
      queue(job_.meetings[node.meeting].lane, job_.meetings[node.meeting].parties.front());
    }
  }

  void start_what_can() {
    while (!freed_.empty()) {
      const Party party = freed_.back();
      freed_.pop_back();
      on_ready(party);
    }
    for (const size_t index : stirred_) {
      Lane& lane = lanes_[index];
      if (lane.running || lane.ready.empty()) continue;
      lane.running = {lane.ready.top().second, lane.ready.top().first};
      lane.ready.pop();
      endings_.emplace(now_ + start(*lane.running), index);
    }
    stirred_.clear();
  }

  // Returns how long it takes.
  Time start(Party first) {
    if (now_ > kLongestRehearsal)
      job_.fail(first, "it starts after 1,000 hours; check the durations");
    const TraceNode& node = job_.node_of(first);
    ranks_[first.trace].starts[first.node] = now_;
    if (is_compute(node)) return node.duration;
    const Meeting& meeting = job_.meetings[node.meeting];
    if (node.kind == Kind::collective) {
      for (const Party& party : meeting.parties) ranks_[party.trace].starts[party.node] = now_;
    }
    return kRehearsedLatency + time_to_send(meeting.size, rate_);
  }

  void end(size_t lane) {
    const Party first = lanes_[lane].running.value_or(Party{});
    lanes_[lane].running.reset();
    stirred_.push_back(lane);
    const TraceNode& node = job_.node_of(first);
    if (node.kind == Kind::collective) {
      for (const Party& party : job_.meetings[node.meeting].parties) finish(party);
      return;
    }
    finish(first);
    if (node.kind != Kind::send) return;
    const Party receive = job_.meetings[node.meeting].parties.back();
    orders_[receive.trace].arrivals.push_back(receive.node);
    release(receive);
  }

  // For a node that never started: another that it waits for.
  Party awaited_by(Party party) const {
    const TraceNode& node = job_.node_of(party);
    for (const uint32_t earlier : job_.traces[party.trace].dependencies_of(node)) {
      if (ranks_[party.trace].starts[earlier] == kNever) return {party.trace, earlier};
    }
    const std::vector<Party>& parties = job_.meetings[node.meeting].parties;
    if (node.kind == Kind::receive) return parties.front();
    return *std::ranges::find_if(
        parties, [&](const Party& other) { return ranks_[other.trace].waits[other.node] != 0; });
  }

  [[noreturn]] void refuse_circle(Party at) const {
    for (std::set<std::pair<uint32_t, uint32_t>> seen; seen.emplace(at.trace, at.node).second;)
      at = awaited_by(at);
    // A trace has no cycle of its own, so this one leaves the rank.
    while (awaited_by(at).trace == at.trace) at = awaited_by(at);
    std::vector<std::string> others;
    for (Party next = awaited_by(at); next.trace != at.trace || next.node != at.node;) {
      const Party after = awaited_by(next);
      if (after.trace != next.trace) others.push_back(job_.place_of(next));
      next = after;
    }
    job_.fail(at,
              fmt::format("ranks wait for each other in a cycle, here and at {}; check the order "
                          "of these calls",
                          some_of(others)));
  }

  const TracedJob& job_;
  Rate rate_;
  Time now_;
  std::vector<Rank> ranks_;
  std::vector<Lane> lanes_;     // those of meetings, and then each trace's GPU and CPU
  std::vector<size_t> absent_;  // by meeting: the parties that it waits for
  std::vector<NodeOrder> orders_;
  std::vector<Party> freed_;
  std::vector<size_t> stirred_;  // lanes that may have something to start
  LeastFirst<std::pair<Time, size_t>> endings_;
};

}  // namespace

std::vector<NodeOrder> order_nodes(const TracedJob& job, Rate rate) {
  return Rehearsal(job, rate).run();
}

}  // namespace weir::formats::chakra
