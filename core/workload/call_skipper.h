#pragma once

#include <map>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "weir/core/config/queue_pair.h"
#include "weir/core/topology/topology.h"
#include "weir/core/workload/graph.h"
#include "weir/core/workload/job_records.h"
#include "weir/core/workload/learnt_times.h"
#include "weir/core/workload/script_plan.h"

namespace weir {

// Decides which calls of a fast run need no messages. A call whose group is in one host takes about
// the same time whenever it has those GPUs' links to itself. So it is run until that time is known,
// and from then on mostly just waited for.
//
// It runs in full while another call uses those links. One that starts during a skipped call cannot
// slow that, so the time of such overlaps is counted, and a rank skips nothing that could take it
// past kTolerance.
//
// Each host learns for itself, so no result depends on the threads. A call that comes once in an
// iteration is learnt from another host too, through the coordinator.
class CallSkipper {
 public:
  static constexpr double kTolerance = 0.005;  // of the time so far plus an iteration's compute

  enum class Verdict : uint8_t {
    run,        // this rank goes ahead
    hold,       // it waits for the rest of its group
    run_group,  // it is the last, and they all go ahead
    skip_group  // it is the last, and each ends after time_of() its seat
  };

  // `queue_pairs` are those of all workloads, among which the graph's start at `first_qp`. It skips
  // nothing before `from`.
  CallSkipper(const WorkloadGraph& graph, std::span<const QueuePairSpec> queue_pairs, QpId first_qp,
              const Topology& topology, Time from);

  // `elapsed` is since the job's start.
  Verdict enter(Time now, Time elapsed, uint32_t seat);
  // True if its group has just learnt a time that the coordinator should share().
  bool leave(Time now, uint32_t seat);
  Time time_of(uint32_t seat) const { return times_[seat]; }
  // In one pass, but for its entries and exits.
  uint64_t runs_of(uint32_t group) const { return groups_[group].runs; }

  // The rest is for the coordinator. What this iteration's skipped calls would have sent.
  std::vector<FlowCredit> credits() const;
  void begin_iteration();
  // With the groups that are like this one, and have yet to begin the call.
  void share(uint32_t group);

 private:
  struct GroupState {
    bool uses_domain = false;
    bool is_skippable = true;
    bool has_begun = false;
    const std::vector<uint32_t>* alike = nullptr;  // null unless they share what they learn
    LearntTimes learnt;

    // Of the pass that its ranks are entering.
    bool is_held = false;
    uint32_t entered = 0;
    Time first_entered_at;
    // Of the last that all have entered.
    bool is_skipped = false;
    bool is_sample = false;
    uint32_t left = 0;
    Time all_entered_at;

    uint64_t runs = 0;
    std::vector<std::pair<FlowId, Bytes>> flows;  // of one pass

    uint32_t skips = 0;  // these three are of this iteration
    Time first_skip = kNever;
    Time last_skip_end;
  };
  struct RankState {
    uint32_t calls = 0;  // that use its links now
    uint32_t overlaps = 0;
    Time skips_until;
    Time doubt;  // for how long other calls have overlapped its skipped ones
  };

  RankState& rank_at(uint32_t seat) { return ranks_[plan_.seats[seat].actor]; }
  std::span<Time> times_of(const ScriptPlan::Group& members) {
    return std::span(times_).subspan(members.first_seat, members.size());
  }
  bool may_skip(Time elapsed, uint32_t seat);
  void take_links(Time now, uint32_t seat);

  const ScriptPlan& plan_;
  Time from_;
  std::vector<GroupState> groups_;
  // By call, wiring and the GPUs of a host.
  std::map<std::tuple<CallId, const GpuWiring*, std::vector<uint32_t>>, std::vector<uint32_t>>
      alike_;
  std::vector<Time> times_;                // from the last entry to a seat's exit
  std::vector<uint32_t> overlaps_before_;  // by seat, its rank's when it entered
  std::vector<RankState> ranks_;           // by actor
};

}  // namespace weir
