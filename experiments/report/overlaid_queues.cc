#include "weir/experiments/report/queue_depths.h"

namespace weir::experiments::report {

Json overlaid_queues(const ShownRuns& shown) {
  constexpr size_t kMostOverlaid = 4;
  if (shown.is_pair || shown.runs.size() < 2) return nullptr;
  std::vector<std::map<Queue, Depths>> by_run;
  std::map<Queue, Depths> deepest;  // of each queue, in any run
  std::vector<Series> each_ones_own;
  for (size_t run = 0; run < shown.runs.size(); ++run) {
    const std::map<Queue, Depths>& own = by_run.emplace_back(read_depths(shown.runs[run]));
    for (const auto& [queue, depths] : own) {
      if (peak_of(depths) >= peak_of(deepest[queue])) deepest[queue] = depths;
    }
    for (const Queue& queue : deepest_first(own, 1))
      add_depths(own.at(queue), each_ones_own.emplace_back(shown.series(
                                    run, shown.runs[run].name + ", at " + queue.first)));
  }
  Choice queues("Together");
  const std::string own_title = "The deepest queue of each";
  queues.add(own_title, {with_choice_of_series(depth_chart(own_title, each_ones_own))});
  for (const Queue& queue : deepest_first(deepest, kMostOverlaid)) {
    std::vector<Series> series;
    for (size_t run = 0; run < shown.runs.size(); ++run)
      add_depths(by_run[run][queue], series.emplace_back(shown.series(run, shown.runs[run].name)));
    if (deepest.size() > 1)
      queues.add(name_of(queue),
                 {with_choice_of_series(
                     depth_chart("Queue " + name_of(queue) + ", in each that kept it", series))});
  }
  return queues.json();
}

}  // namespace weir::experiments::report
