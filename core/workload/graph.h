// A workload is a graph of transfers and delays, each of which waits for others.
//
// Nothing in it is written out twice. A step has a `count` of runs, such as one for each slice that
// a call sends through a pipe. And a call that scripts make many times has its steps once, which
// then make that many `passes`.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/packet.h"
#include "weir/core/workload/series.h"

namespace weir {

struct ScriptPlan;

using StepId = uint32_t;
using FlowId = uint32_t;
inline constexpr StepId kNoStep = UINT32_MAX;
inline constexpr FlowId kNoFlow = UINT32_MAX;
inline constexpr uint32_t kNoSeries = UINT32_MAX;

// A graph's queue pairs are numbered from 0, and both ends of a connection can send.
struct Connection {
  RankId from;
  RankId to;
  std::optional<uint32_t> nic;  // which of its receiver's, counted round; left out: any
};

// Queue pairs whose messages the switches add up, and send back to each of them.
struct ReductionTree {
  std::vector<QpId> members;
  Bytes switch_memory;  // in each switch, for all the trees of its workload
};

// The messages that results report as one: from the first one's start to the last one's ACK.
struct Flow {
  QpId qp;
  Bytes size;  // in one iteration
};

struct GuestFrame {
  PortId nic;
  Packet packet;
};

// How many runs of an earlier step each run of a step waits for. More than it has means all.
struct Pace {
  uint32_t every = 1;
  uint32_t stride = 0;
  int32_t offset = INT32_MAX;

  static Pace after_all() { return {}; }
  // Each run waits for the one whose number is `lag` less.
  static Pace behind(uint32_t lag) { return {1, 1, 1 - static_cast<int32_t>(lag)}; }

  int64_t needs(uint32_t run) const {
    return int64_t{every == 1 ? run : run / every} * stride + offset;
  }
};

struct Dependency {
  StepId first;
  Pace pace;
};

// Its runs start in order, and count as done in order.
struct Step {
  // A rank's script sets off its `entry` to a call, and goes on after its `exit`.
  // A `completion` is done when its sender has the ACK of the transfer just before it.
  // A `frame` is a delay that ends by sending a guest packet, of which nothing more is heard.
  enum class Kind : uint8_t {
    transfer,
    completion,
    delay,
    frame,
    entry,
    exit,
    request_start,
    request_end
  };

  Kind kind;
  // A transfer's runs take this many connections in turn, and as many flows.
  uint8_t lanes = 1;
  uint8_t first_lane = 0;
  RdmaOperation operation : 2 = RdmaOperation::write;
  bool has_immediate : 1 = false;
  bool has_completion : 1 = false;
  uint32_t subject;  // a transfer's queue pair, or the rank at which any other step runs
  // Picoseconds; or each message's bytes; or with a series, the sender's place in its ring.
  int64_t amount = 0;
  uint32_t record =
      kNoFlow;  // a transfer's flow, a request's or a frame's number, or an exit's seat
  uint32_t series = kNoSeries;
  uint32_t count = 1;
  uint32_t passes = 1;  // in each iteration
  uint32_t group = 0;   // in the plan of the scripts, if there is one

  // Its places in the graph's lists. Only a pass's first run need look at the dependencies before
  // `first_paced`.
  uint32_t first_dependency = 0;
  uint32_t first_paced = 0;
  uint32_t end_of_dependencies = 0;
  uint32_t first_successor = 0;
  uint32_t end_of_successors = 0;

  uint64_t runs() const { return uint64_t{count} * passes; }
  // Its flow ends as it arrives, since a real one has no ACK.
  bool is_datagram() const { return operation == RdmaOperation::datagram; }
};

// Where a transfer's messages go.
struct Lanes {
  QpId qp;
  FlowId flow = kNoFlow;  // with none it is control traffic
  uint32_t count = 1;     // of connections and flows, which follow each other
};

// The two steps of a seat: one rank's part in one distinct call.
struct SeatSteps {
  StepId entry;
  StepId exit;
};

class WorkloadGraph {
 public:
  // Returns the queue pair at `from`; far_qp() of it sends the other way.
  QpId connect(RankId from, RankId to, std::optional<uint32_t> nic = {});
  // The staged messages of one flow take turns, with those of its other lanes.
  FlowId add_flow(QpId qp);
  // Returns a queue pair for each rank. All must be given messages of the same sizes.
  std::vector<QpId> add_tree(const std::vector<RankId>& ranks, uint32_t channel,
                             Bytes switch_memory);
  // No message is over kLargestMessage.
  StepId add_transfer(const Lanes& lanes, Bytes size, uint32_t count);
  StepId add_transfer(const Lanes& lanes, const SeriesSpec& spec, uint32_t member = 0);
  StepId add_message(const Lanes& lane, const Message& message);
  // Of the last step, which is a transfer on one lane.
  StepId add_completion();
  // It runs at the rank of a step next to it, since any will do.
  StepId add_delay(Time duration);
  // At a rank, after `first`.
  StepId add_delay(RankId rank, Time duration, StepId first, Pace pace = {}, uint32_t count = 1);
  StepId add_frame(RankId rank, Time pause, StepId first, const GuestFrame& frame);
  // Two steps that take no time. Results report the time between them as a request's latency.
  std::pair<StepId, StepId> add_request();

  // A call's steps come between its entries and its exits, and each waits for some entry. Calls
  // are added in the plan's order.
  void follow(std::shared_ptr<const ScriptPlan> plan) { scripts_ = std::move(plan); }
  std::vector<StepId> add_entries(std::span<const RankId> ranks);
  // Each comes after its rank's step in `done`.
  void add_exits(std::span<const StepId> done);

  // `then` starts once `first` has reached its receiver or has passed. kNoStep holds nothing up.
  void order(StepId first, StepId then, Pace pace = {});
  // A step that is done when all of these are. Any may be kNoStep.
  StepId join(std::span<const StepId> steps) { return join(steps, Pace::after_all(), 1); }
  StepId join(StepId a, StepId b) { return join(std::array{a, b}); }
  // The same for each run of steps that have one count.
  StepId join_each(std::span<const StepId> steps);
  // A flow of any size, after `first`. Returns the step that is done when all of it has arrived.
  // Its data leaves by `qp`, so a READ is posted at the other end.
  StepId send(QpId qp, Bytes size, StepId first, RdmaOperation operation = RdmaOperation::write);

  // After the last step. It makes the lists below, and gives the flows their sizes.
  void seal();
  // For the staged writes of a ring's pipe, once sealed; and then for all the ring's. Each slice
  // comes to stand for those of many laps, with the sum of their costs and of their `latency`.
  void merge_laps(StepId writes, Time latency);
  const std::vector<Dependency>& dependencies() const { return dependencies_; }
  std::span<const Dependency> dependencies_of(const Step& step) const {
    return {dependencies_.data() + step.first_dependency,
            dependencies_.data() + step.end_of_dependencies};
  }
  // In the order in which they were given.
  std::span<const StepId> successors_of(const Step& step) const {
    return {successors_.data() + step.first_successor, successors_.data() + step.end_of_successors};
  }

  // Where a step starts, and where it is known to be done.
  RankId first_rank_of(const Step& step) const {
    return step.kind == Step::Kind::transfer ? rank_of(step.subject) : step.subject;
  }
  RankId last_rank_of(const Step& step) const {
    return step.kind == Step::Kind::transfer ? rank_of(far_qp(step.subject)) : step.subject;
  }
  RankId rank_of(QpId qp) const {
    return qp % 2 == 0 ? connections_[qp / 2].from : connections_[qp / 2].to;
  }

  // These are of a transfer.
  Bytes size_of(const Step& step, uint32_t run) const {
    if (step.series == kNoSeries) return Bytes(step.amount);
    return series_[step.series].message(run, static_cast<uint32_t>(step.amount)).size;
  }
  Bytes size_of_pass(const Step& step) const;
  // Empty unless it carries a collective's data.
  Portion portion_of(const Step& step, uint32_t run) const;

  const std::vector<Connection>& connections() const { return connections_; }
  const std::vector<Flow>& flows() const { return flows_; }
  const std::vector<GuestFrame>& frames() const { return frames_; }
  const std::vector<Series>& series() const { return series_; }
  const std::vector<ReductionTree>& trees() const { return trees_; }
  const std::vector<Step>& steps() const { return steps_; }
  uint32_t request_count() const { return requests_; }
  // Null unless its ranks follow scripts.
  const ScriptPlan* scripts() const { return scripts_.get(); }
  const std::vector<SeatSteps>& seat_steps() const { return seat_steps_; }  // by seat

 private:
  struct Edge : Dependency {
    StepId then;
  };

  StepId add(const Step& step);
  uint32_t add_series(const SeriesSpec& spec);
  StepId join(std::span<const StepId> steps, Pace pace, uint32_t count);
  void place_delays();
  void list_edges();
  void size_flows();
  // Of one pass, each with the size of its messages.
  std::vector<std::pair<Slicing::Stretch, Bytes>> stretches_of(const Step& step) const;

  std::vector<Connection> connections_;
  std::vector<Flow> flows_;
  std::vector<GuestFrame> frames_;
  std::vector<Series> series_;
  std::vector<ReductionTree> trees_;
  std::vector<Step> steps_;
  std::vector<Dependency> dependencies_;
  std::vector<StepId> successors_;
  std::shared_ptr<const ScriptPlan> scripts_;
  std::vector<SeatSteps> seat_steps_;
  uint32_t requests_ = 0;
  std::map<SeriesSpec, uint32_t> known_series_;
  std::vector<Edge> edges_;  // until it is sealed
};

}  // namespace weir
