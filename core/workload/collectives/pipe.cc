#include "weir/core/workload/collectives/pipe.h"

#include <vector>

namespace weir {
namespace {
constexpr Bytes kGrant = 64_B;
}

Pipe::Pipe(WorkloadGraph& graph, Kind kind, const Lanes& lanes, SeriesSpec series, uint32_t member,
           uint32_t slices_in_window, StepId launched)
    : graph_(&graph), slices_in_window_(slices_in_window) {
  const bool splits = kind == Kind::ideal;
  const uint32_t turns = splits ? 1 : lanes.count;
  const StepId grant =
      kind == Kind::shared_memory
          ? kNoStep
          : graph.add_transfer({far_qp(lanes.qp), kNoFlow, turns}, kGrant, series.slicing.count());
  writes_ = series.parts = splits ? lanes.count : 1;
  std::vector<StepId> writes;
  for (; series.part < writes_; ++series.part) {
    writes.push_back(graph.add_transfer(
        {lanes.qp + 2 * series.part, lanes.flow + series.part, turns}, series, member));
    graph.order(grant, writes.back(), Pace::behind(0));
    graph.order(launched, writes.back());
  }
  first_write_ = writes.front();
  admission_ = grant == kNoStep ? first_write_ : grant;
  arrived_ = graph.join_each(writes);
  // After its grant a slice waits in the sender's own buffer, and no later word reaches the sender.
  passed_on_ = kind == Kind::proxied ? grant : arrived_;
}

void Pipe::feed(StepId data, Pace pace) {
  for (uint32_t i = 0; i < writes_; ++i) graph_->order(data, first_write_ + i, pace);
}

void Pipe::open_window(StepId ready) {
  graph_->order(ready, admission_);
  hold_back(arrived_);
}

void Pipe::hold_back(StepId passed_on) {
  if (graph_->steps()[admission_].count > slices_in_window_)
    graph_->order(passed_on, admission_, Pace::behind(slices_in_window_));
}

}  // namespace weir
