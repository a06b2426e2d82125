// Where the time of each job's iteration went: in the mean, and rank by rank.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "weir/core/results/figure_name.h"
#include "weir/experiments/report/run_sections.h"
#include "weir/experiments/time_spent.h"

namespace weir::experiments::report {
namespace {

constexpr size_t kMostBars = 32;

// Draws the bars of one workload, all in one unit.
class TimeBars {
 public:
  TimeBars(const ShownRuns& shown, const std::string& workload)
      : workload_(workload),
        parts_(parts_of_iteration(workload)),
        unit_(shown.runs[0]
                  .metrics.value("workloads[].iteration_us"_figure.of(workload))
                  .value_or(0)) {}

  Json of_runs(const ShownRuns& shown) const {
    std::vector<Bar> bars;
    for (const ShownRun& run : shown.runs) {
      if (!run.metrics.value(parts_[0].metric)) continue;
      Bar& bar =
          bars.emplace_back(Bar{shown.runs.size() == 1 ? "the mean of all ranks" : run.name, {}});
      for (const TimePart& part : parts_)
        bar.lengths.push_back(run.metrics.value(part.metric).value_or(0) / unit_.in_us);
    }
    return draw("An iteration of " + workload_, bars);
  }

  Blocks of_ranks(const formats::Table& table) const {
    Ranks ranks = table.rows();
    std::erase_if(ranks, [&](const Row& rank) { return rank.text("workload") != workload_; });
    std::map<double, Ranks> groups;
    for (const Row& rank : ranks) groups[rank.number("group")].push_back(rank);
    std::vector<Bar> bars;
    const bool is_by_group =
        ranks.size() > kMostBars && groups.size() > 1 && groups.size() <= kMostBars;
    if (is_by_group) {
      for (const auto& [number, group] : groups) bars.push_back(mean_of(group));
    } else {
      const size_t each = (ranks.size() + kMostBars - 1) / kMostBars;
      for (size_t first = 0; first < ranks.size(); first += each)
        bars.push_back(
            mean_of(std::span(ranks).subspan(first, std::min(each, ranks.size() - first))));
    }
    return {draw("The ranks of " + workload_, bars),
            bars.size() == ranks.size()
                ? Json()
                : paragraph(fmt::format(
                      "Each bar is the mean of {}. ranks.csv has each rank.",
                      is_by_group ? "ranks that do the same, such as a stage of a pipeline"
                                  : "neighbouring ranks"))};
  }

 private:
  using Row = formats::Table::Row;
  using Ranks = std::vector<Row>;

  Bar mean_of(std::span<const Row> ranks) const {
    Bar bar{ranks.size() == 1 ? ranks[0].text("rank")
                              : fmt::format("{} to {} ({} ranks)", ranks.front().text("rank"),
                                            ranks.back().text("rank"), ranks.size()),
            {}};
    for (const TimePart& part : parts_) {
      const std::string column = part.name + "_us";
      double sum = 0;
      for (const Row& rank : ranks) sum += rank.number(column);
      bar.lengths.push_back(sum / static_cast<double>(ranks.size()) / unit_.in_us);
    }
    return bar;
  }

  Json draw(const std::string& title, const std::vector<Bar>& bars) const {
    std::vector<std::string> labels(parts_.size());
    std::ranges::transform(parts_, labels.begin(), &TimePart::label);
    return stacked_bars(title, fmt::format("time in an iteration ({})", unit_.name), labels, bars);
  }

  std::string workload_;
  std::vector<TimePart> parts_;
  TimeUnit unit_;
};

Blocks time_of_workload(const ShownRuns& shown, const std::string& workload) {
  const TimeBars bars(shown, workload);
  const Json overview = bars.of_runs(shown);
  if (overview.is_null()) return {};
  // Then the page has opened with the answer.
  const bool is_alone = shown.which.empty() && shown.runs.size() == 1 &&
                        scripted_workloads(shown.runs[0].metrics).size() == 1;
  Choice runs("Run");
  for (const ShownRun& run : shown.runs) {
    const std::string answer = describe_iteration(run.metrics, workload);
    if (answer.empty()) continue;
    Blocks blocks{is_alone ? Json() : paragraph(answer),
                  table("Time of " + workload, iteration_rows(run.metrics, workload), {0})};
    if (const std::optional<formats::Table> ranks = run.table(formats::kRanksFile)) {
      for (Json& block : bars.of_ranks(*ranks)) blocks.push_back(std::move(block));
    }
    blocks.insert(
        blocks.end(),
        {table("Slowest ranks of " + workload, slowest_rank_rows(run.metrics, workload), {0}),
         run.metrics.slowest_links().empty()
             ? paragraph("No link had a queue, a pause or a drop that matters.")
             : table("Slowest links", slowest_link_rows(run.metrics), {0})});
    runs.add(run.name, std::move(blocks));
  }
  return {overview, runs.json()};
}

}  // namespace

Json time_section(const ShownRuns& shown) {
  constexpr size_t kMostJobs = 8;
  const std::vector<std::string> workloads = scripted_workloads(shown.runs[0].metrics);
  Choice jobs("Workload");
  for (const std::string& workload :
       std::span(workloads).first(std::min(workloads.size(), kMostJobs)))
    jobs.add(workloads.size() == 1 ? "" : workload, time_of_workload(shown, workload));
  return section(
      "Where the time went",
      "Communication counts where no compute hides it. In the bubble a rank waits for "
      "another stage of its pipeline. Perfetto shows each task, from the run's trace.json.",
      {jobs.json(), cut_note("first", kMostJobs, workloads.size(), "jobs", "ranks.csv has all.")});
}

}  // namespace weir::experiments::report
