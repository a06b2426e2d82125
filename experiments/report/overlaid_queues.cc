#include <algorithm>

#include "weir/experiments/report/run_sections.h"

namespace weir::experiments::report {
namespace {

Json one_queue_in_every_run(const ShownRuns& shown, const Queue& queue) {
  std::vector<Series> series;
  for (size_t i = 0; i < shown.runs.size(); ++i) {
    const ShownRun& run = shown.runs[i];
    add_depths(depths_of(run.depths, queue), series.emplace_back(shown.series(i, run.name)));
  }
  return with_choice_of_series(
      depth_chart("Queue " + name_of(queue) + ", in each that kept it", series));
}

}  // namespace

Json overlaid_queues(const ShownRuns& shown) {
  constexpr size_t kMostOverlaid = 4;
  if (shown.is_pair || shown.runs.size() < 2) return nullptr;
  QueuePeaks in_any_run;
  std::vector<Series> each_ones_own;
  for (size_t i = 0; i < shown.runs.size(); ++i) {
    const ShownRun& run = shown.runs[i];
    const QueuePeaks peaks = peaks_of(run.depths);
    for (const auto& [queue, peak] : peaks) in_any_run[queue] = std::max(in_any_run[queue], peak);
    for (const Queue& queue : deepest_first(peaks, 1))
      add_depths(run.depths.at(queue),
                 each_ones_own.emplace_back(shown.series(i, run.name + ", at " + queue.first)));
  }
  Choice queues("Together");
  const std::string own_title = "The deepest queue of each";
  queues.add(own_title, {with_choice_of_series(depth_chart(own_title, each_ones_own))});
  // An only queue is on that chart already.
  for (const Queue& queue : deepest_first(in_any_run, in_any_run.size() > 1 ? kMostOverlaid : 0))
    queues.add(name_of(queue), {one_queue_in_every_run(shown, queue)});
  return queues.json();
}

}  // namespace weir::experiments::report
