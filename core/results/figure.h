// What a row of the table of figures is made of.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "weir/core/results/result.h"
#include "weir/core/results/time_breakdown.h"

namespace weir {

enum class FigureUnit : uint8_t { count, ratio, microseconds, bytes, gigabytes_per_s, flag, text };

// A figure that does not apply to this workload or class, and so is left out.
struct NoFigure {};
// nullptr is a figure that the run cannot give. It is not 0, and must not meet an expectation.
using FigureValue = std::variant<NoFigure, std::nullptr_t, bool, uint64_t, double, Time, Bytes,
                                 std::string_view, std::string>;

// The run that a figure is read from, and which of a row's figures is wanted.
struct FigureSource {
  FigureSource(const Scenario& its_scenario, const RunResult& its_run);

  const Scenario& scenario;
  const RunResult& run;
  std::vector<SlowRank> slow_ranks;
  std::vector<const PortResult*> slow_links;
  size_t item = 0;  // of the row's list
  size_t group = 0;
  size_t member = 0;

  size_t items_in(std::string_view list) const;
  const WorkloadSpec& spec() const { return scenario.workloads[item]; }
  PatternTraits traits() const { return spec().pattern->traits(); }
  const WorkloadResult& workload() const { return run.workloads[item]; }
  const ClassResult& traffic_class() const { return run.classes[item]; }
  const SlowRank& slow_rank() const { return slow_ranks[item]; }
  const PortResult& slow_link() const { return *slow_links[item]; }
};

struct FigureRow {
  // Its path in result.json. "[]" marks a list, such as that of the workloads.
  std::string_view name;
  FigureUnit unit;
  std::string_view help;
  FigureValue (*read)(const FigureSource& of);
  // A row that has these stands for NAME.MEMBER, or for NAME.GROUP.MEMBER.
  std::span<const std::string_view> members{};
  std::span<const std::string_view> groups{};

  // "workloads", "classes" or another; or empty.
  constexpr std::string_view list() const {
    const size_t end = name.find("[]");
    return end == std::string_view::npos ? "" : name.substr(0, end);
  }
  // Its path within an item of that list, or else within the file.
  constexpr std::string_view key() const {
    return list().empty() ? name : name.substr(list().size() + std::string_view("[].").size());
  }
};

// For the rows' readers.
namespace figure_parts {

inline constexpr auto kTimeStatistics =
    std::to_array<std::string_view>({"mean", "p50", "p99", "max"});
inline constexpr auto kLatencyStatistics =
    std::to_array<std::string_view>({"p50", "p99", "p999", "max"});
inline constexpr auto kSlowdownStatistics =
    std::to_array<std::string_view>({"flows", "p50", "p99"});
inline constexpr auto kSlowdownBands = std::to_array<std::string_view>(
    {"all", "to_10KB", "to_100KB", "to_1MB", "to_10MB", "over_10MB"});
static_assert(kSlowdownBands.size() == 1 + kSizeBands.size());

inline FigureValue if_known(bool is_known, const FigureValue& value) {
  return is_known ? value : nullptr;
}
inline FigureValue if_it_applies(bool applies, const FigureValue& value) {
  return applies ? value : NoFigure();
}

// The few flows that ended before a run failed do not speak for the rest. A run that was stopped on
// purpose has the figures of what was done.
FigureValue if_flows_ended(const FigureSource& of, const FigureValue& value);
FigureValue if_workload_ended(const FigureSource& of, const FigureValue& value);

FigureValue time_statistic(const FigureSource& of, const TimeSummary& times, uint64_t samples);
FigureValue latency_statistic(const FigureSource& of);
FigureValue slowdown_statistic(const FigureSource& of, const FlowSummary& flows);
FigureValue time_of_iterations(const FigureSource& of, Time time);
// These two apply to a job whose ranks follow scripts.
FigureValue time_in_an_iteration(const FigureSource& of, std::optional<Time> time);
FigureValue part_of_an_iteration(const FigureSource& of,
                                 Time (*part)(const RankTime& mean, size_t member));
FigureValue rate_of_workload(const FigureSource& of, std::optional<double> rate, double unit);
FigureValue queue_delay_p99(const CongestionSummary& congestion);
FigureValue objective_met(const FigureSource& of);
FigureValue changes_that_were(const FigureSource& of, Outcome outcome);

}  // namespace figure_parts
}  // namespace weir
