#include "weir/formats/chakra/rank_steps.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>

#include "weir/formats/keys/limits.h"

namespace weir::formats::chakra {
namespace {

constexpr uint32_t kNoRankStep = UINT32_MAX;
// Nodes that are no step hand on what they wait for, which a trace could make grow by its square.
constexpr size_t kMostHandedOn = 100'000'000;

class StepMaker {
 public:
  StepMaker(const TracedJob& job, uint32_t trace, std::span<const uint32_t> families)
      : job_(job),
        index_(trace),
        trace_(job.traces[trace]),
        families_(families),
        ends_(trace_.nodes.size()) {}

  void add_node(uint32_t place) {
    const TraceNode& node = trace_.nodes[place];
    std::vector<uint32_t> awaited = awaited_by(place);
    if (node.kind == Kind::receive) {
      awaited.push_back(post_receives_up_to(node));
    } else if (node.kind != Kind::other) {
      awaited = {add_step(node, awaited)};
    }
    ends_[place] = {static_cast<uint32_t>(handed_on_.size()),
                    static_cast<uint32_t>(awaited.size())};
    handed_on_.insert(handed_on_.end(), awaited.begin(), awaited.end());
  }

  // Messages are received in the order in which their sender starts them.
  void expect(uint32_t place) { unposted_[trace_.nodes[place].peer].push_back(place); }

  RankSteps joined() {
    RankSteps out;
    std::vector<uint32_t> new_place(steps_.size());
    std::vector<Time> longest_part;
    for (uint32_t i = 0; i < steps_.size(); ++i) {
      Placed& own = steps_[i];
      if (own.previous != kNoRankStep && can_join(steps_[own.previous], own) &&
          out.steps[new_place[own.previous]].duration + own.step.duration <= kLongestTime) {
        const uint32_t whole = new_place[i] = new_place[own.previous];
        out.steps[whole].duration += own.step.duration;
        if (own.step.duration > longest_part[whole]) out.names[whole] = own.name;
        longest_part[whole] = std::max(longest_part[whole], own.step.duration);
        continue;
      }
      new_place[i] = static_cast<uint32_t>(out.steps.size());
      for (uint32_t& earlier : own.step.after) earlier = new_place[earlier];
      longest_part.push_back(own.step.duration);
      out.names.push_back(own.name);
      out.steps.push_back(std::move(own.step));
    }
    return out;
  }

 private:
  using Kind = TraceNode::Kind;

  struct Placed {
    RankStep step;
    uint32_t name;
    uint32_t stream;
    uint32_t previous;  // on its stream
    // If no communication took any time. It is exact for compute that waits for none.
    Time earliest_end{};
    bool is_exact = false;
    bool is_awaited = false;
  };
  struct Stream {
    uint32_t last = kNoRankStep;
    std::unordered_map<uint32_t, uint32_t> has_awaited{};  // the last step, by its stream
  };

  static bool can_join(const Placed& first, const Placed& second) {
    return second.step.duration > Time() && second.step.after.empty() && !first.is_awaited;
  }

  // The last step on each stream.
  std::vector<uint32_t> awaited_by(uint32_t place) {
    std::vector<uint32_t> steps;
    for (const uint32_t earlier : trace_.dependencies_of(trace_.nodes[place])) {
      const auto [first, count] = ends_[earlier];
      if (count > 1 && (work_ += count) > kMostHandedOn)
        job_.fail({index_, place}, "it waits for too many peers at once; trace fewer iterations");
      for (const uint32_t step : std::span(handed_on_).subspan(first, count)) steps.push_back(step);
    }
    const auto stream_of = [&](uint32_t step) { return steps_[step].stream; };
    std::ranges::sort(steps, std::greater(),
                      [&](uint32_t step) { return std::pair(stream_of(step), step); });
    const auto share_stream = [&](uint32_t a, uint32_t b) { return stream_of(a) == stream_of(b); };
    steps.erase(std::unique(steps.begin(), steps.end(), share_stream), steps.end());
    std::ranges::sort(steps);
    return steps;
  }

  RankStep step_for(const TraceNode& node) const {
    if (node.kind == Kind::gpu || node.kind == Kind::cpu)
      return {.kind = node.kind, .duration = node.duration};
    const Meeting& meeting = job_.meetings[node.meeting];
    if (node.kind == Kind::collective)
      return {node.kind, families_[node.group], meeting.collective, meeting.size};
    return {node.kind, int64_t{node.peer} - trace_.rank, "",
            node.kind == Kind::send ? meeting.size : 0_B};
  }

  uint32_t add_step(const TraceNode& node, const std::vector<uint32_t>& awaited) {
    RankStep step = step_for(node);
    if (step.kind == Kind::send || step.kind == Kind::receive)
      step.tag = messages_[{step.kind, step.with}]++ % 2;
    const auto [known, is_new] = stream_numbers_.try_emplace(
        {step.kind, step.with, step.kind == Kind::receive ? step.tag : 0}, streams_.size());
    if (is_new) streams_.emplace_back();
    Stream& stream = streams_[known->second];
    Placed own{std::move(step), node.name, known->second, stream.last};
    const Time free = stream.last == kNoRankStep ? Time() : steps_[stream.last].earliest_end;
    Time start = free;
    own.is_exact =
        own.step.duration > Time() && (stream.last == kNoRankStep || steps_[stream.last].is_exact);
    for (const uint32_t place : awaited) {
      Placed& earlier = steps_[place];
      if (earlier.stream == own.stream || (earlier.is_exact && earlier.earliest_end <= free))
        continue;
      const auto [last, is_first] = stream.has_awaited.try_emplace(earlier.stream, place);
      if (!is_first && last->second >= place) continue;
      last->second = place;
      earlier.is_awaited = true;
      own.step.after.push_back(place);
      own.is_exact &= earlier.is_exact;
      start = std::max(start, earlier.earliest_end);
    }
    own.earliest_end = start + own.step.duration;
    stream.last = static_cast<uint32_t>(steps_.size());
    steps_.push_back(std::move(own));
    return stream.last;
  }

  // A receive's step waits for nothing: in a trace, a send does not wait for its receiver.
  uint32_t post_receives_up_to(const TraceNode& node) {
    std::deque<uint32_t>& unposted = unposted_[node.peer];
    for (; !posted_.contains(node.meeting); unposted.pop_front()) {
      const TraceNode& next = trace_.nodes[unposted.front()];
      posted_[next.meeting] = add_step(next, {});
    }
    return posted_[node.meeting];
  }

  const TracedJob& job_;
  uint32_t index_;
  const Trace& trace_;
  std::span<const uint32_t> families_;
  std::vector<Placed> steps_;
  std::vector<Stream> streams_;
  std::map<std::tuple<Kind, int64_t, uint32_t>, uint32_t> stream_numbers_;
  std::map<std::pair<Kind, int64_t>, uint32_t> messages_;  // so far, by way and peer
  // A node has ended when these steps have: the first and the count of its own in `handed_on_`.
  std::vector<std::pair<uint32_t, uint32_t>> ends_;
  std::vector<uint32_t> handed_on_;
  size_t work_ = 0;
  std::map<uint32_t, std::deque<uint32_t>> unposted_;  // receives, by peer
  std::unordered_map<uint32_t, uint32_t> posted_;      // steps, by meeting
};

}  // namespace

RankSteps steps_of(const TracedJob& job, uint32_t trace, const NodeOrder& order,
                   std::span<const uint32_t> families) {
  StepMaker maker(job, trace, families);
  for (const uint32_t receive : order.arrivals) maker.expect(receive);
  for (const uint32_t node : order.starts) maker.add_node(node);
  return maker.joined();
}

}  // namespace weir::formats::chakra
