#include "weir/experiments/sweep/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "weir/experiments/evidence.h"
#include "weir/experiments/wording.h"
#include "weir/formats/text/csv.h"

namespace weir::experiments {
namespace {

constexpr auto kColumnOrder = std::to_array<std::string_view>(
    {"duration", "share_skipped", "workloads.", "flows.", "fabric.", "classes.", "controller."});

// Past the last for one that is not a figure, such as `format`.
ptrdiff_t column_rank(const std::string& metric) {
  return std::ranges::find_if(kColumnOrder,
                              [&](std::string_view start) { return metric.starts_with(start); }) -
         kColumnOrder.begin();
}

double figure_of(const SweepResults::Run& run, size_t column) {
  return column < run.figures.size() ? run.figures[column] : NAN;
}

// Each axis's cells: its heading, and then one for each value. A quantity also gets a number.
std::vector<std::vector<std::string>> axis_cells(const Design& design) {
  std::vector<std::vector<std::string>> all;
  for (const Axis& axis : design.axes) {
    const std::optional<Numbers> numbers = as_numbers(axis.values);
    const bool has_unit = numbers && !numbers->unit.empty();
    std::vector<std::string>& cells = all.emplace_back();
    cells.push_back(formats::csv_text(axis.key) +
                    (has_unit ? ',' + formats::csv_text(axis.key + '_' + numbers->unit) : ""));
    for (size_t i = 0; i < axis.values.size(); ++i)
      cells.push_back(formats::csv_text(axis.values[i]) +
                      (has_unit ? fmt::format(",{}", numbers->values[i]) : ""));
  }
  return all;
}

}  // namespace

void SweepResults::add(Run run, const std::optional<formats::Metrics>& metrics) {
  if (metrics) {
    run.figures.reserve(metrics->values().size());
    for (const auto& [name, value] : metrics->values()) {
      const size_t column = columns_.try_emplace(name, columns_.size()).first->second;
      run.figures.resize(std::max(run.figures.size(), column + 1), NAN);
      run.figures[column] = value.value_or(NAN);
    }
    run.unfinished = unfinished_workloads(*metrics);
    if (!sample_ && run.status <= RunStatus::unmet) sample_ = metrics;
    for (const RepeatedNote& note : group_notes(metrics->warnings())) add_warning(note);
  }
  runs_.push_back(std::move(run));
}

void SweepResults::add_warning(const RepeatedNote& note) {
  constexpr size_t kMostWarnings = 12;
  // One setting's warnings must leave room for the others'.
  constexpr ptrdiff_t kMostOfASetting = 3;
  const size_t each = design_.runs_of_setting();
  const auto is_of_this_setting = [&](const Warning& other) {
    return other.first_run / each == runs_.size() / each;
  };
  const auto is_alike = [&](const Warning& other) { return other.note.pattern == note.pattern; };
  if (const auto known = std::ranges::find_if(warnings_, is_alike); known != warnings_.end()) {
    ++known->runs;
    known->differs_by_run |= known->note.first != note.first;
  } else if (warnings_.size() < kMostWarnings &&
             std::ranges::count_if(warnings_, is_of_this_setting) < kMostOfASetting) {
    warnings_.push_back({note, runs_.size()});
  } else {
    ++warnings_left_out_;
  }
}

std::vector<std::string> SweepResults::warnings() const {
  std::vector<std::string> lines;
  for (const auto& [note, first_run, count, differs_by_run] : warnings_) {
    const std::string others = count == 1
                                   ? ""
                                   : fmt::format(", and {}{}", differs_by_run ? "likewise " : "",
                                                 counted(count - 1, "more run"));
    lines.push_back(count == runs_.size() && !differs_by_run
                        ? note.text()
                        : fmt::format("{}{}: {}", name_of_run(first_run), others, note.text()));
  }
  if (warnings_left_out_ != 0)
    lines.push_back(fmt::format("and {}; each run's result.json has its own",
                                counted(warnings_left_out_, "more warning")));
  return lines;
}

std::span<const SweepResults::Run> SweepResults::runs_of(size_t setting, bool in_lab) const {
  return std::span(runs_).subspan(
      setting * design_.runs_of_setting() + (in_lab ? design_.seeds : 0), design_.seeds);
}

std::string SweepResults::name_of_run(size_t position) const {
  const size_t each = design_.runs_of_setting();
  return fmt::format("{}, seed {}{}", design_.name_of(position / each), runs_[position].seed,
                     position % each < design_.seeds ? "" : ", in the lab");
}

bool SweepResults::has_all_runs(size_t setting, bool in_lab) const {
  return std::ranges::all_of(runs_of(setting, in_lab),
                             [](const Run& run) { return run.status <= RunStatus::unmet; });
}

std::optional<double> SweepResults::value(const Run& run, const std::string& metric) const {
  const auto column = columns_.find(metric);
  if (column == columns_.end() || run.status > RunStatus::unmet ||
      std::isnan(figure_of(run, column->second)) || is_cut_short(metric, run.unfinished))
    return std::nullopt;
  return figure_of(run, column->second);
}

std::vector<double> SweepResults::values(size_t setting, const std::string& metric,
                                         bool in_lab) const {
  std::vector<double> found;
  for (const Run& run : runs_of(setting, in_lab)) {
    const std::optional<double> figure = value(run, metric);
    if (!figure) return {};
    found.push_back(*figure);
  }
  return found;
}

std::string SweepResults::csv() const {
  std::vector<std::pair<std::string, size_t>> columns(columns_.begin(), columns_.end());
  std::erase_if(columns, [](const auto& column) {
    return column_rank(column.first) == std::ssize(kColumnOrder);
  });
  std::ranges::stable_sort(columns, {},
                           [](const auto& column) { return column_rank(column.first); });
  const std::vector<std::vector<std::string>> axes = axis_cells(design_);

  std::string csv;
  for (const std::vector<std::string>& cells : axes) csv += cells[0] + ',';
  csv += "seed,backend,status";
  for (const auto& [name, column] : columns) csv += ',' + formats::csv_text(name);
  csv += ",detail,run\n";
  const size_t each = design_.runs_of_setting();
  for (size_t position = 0; position < runs_.size(); ++position) {
    const Run& run = runs_[position];
    for (size_t axis = 0; axis < axes.size(); ++axis)
      csv += axes[axis][1 + design_.value_index(position / each, axis)] + ',';
    csv += fmt::format("{},{},{}", run.key.empty() ? "" : std::to_string(run.seed),
                       position % each < design_.seeds ? "sim" : "lab", run.status_name());
    for (const auto& [name, column] : columns) {
      csv += ',';
      if (!std::isnan(figure_of(run, column)))
        fmt::format_to(std::back_inserter(csv), "{}", run.figures[column]);
    }
    std::string detail = run.detail;
    std::ranges::replace(detail, '\n', ' ');
    // As a path, since a spreadsheet would take some bare keys for numbers.
    csv += fmt::format(",{},{}\n", formats::csv_text(detail),
                       run.key.empty() ? "" : "runs/" + run.key);
  }
  return csv;
}

}  // namespace weir::experiments
