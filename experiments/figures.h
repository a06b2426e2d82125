// The headline figures of a run, or of a pair with the difference in each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/formats/results/metrics.h"

namespace weir::experiments {

struct Figure {
  std::string group;
  std::string label;
  std::string metric;
  int decimals;
  double scale;                     // from the metric's unit to the label's
  std::optional<double> tolerance;  // within which simulation and lab must agree
  // -1 if less is better, 1 if more is, and 0 if neither or if another figure says the same.
  int better_way = 0;

  // For a sentence: "completion of workload job", and "us".
  std::string name() const;
  std::string unit() const;
  // Both together.
  std::string title() const { return unit().empty() ? name() : name() + " (" + unit() + ')'; }
  // "678 us".
  std::string with_unit(const std::string& number) const {
    return unit().empty() ? number : number + (unit() == "%" ? "" : " ") + unit();
  }

  std::string show(const formats::Metrics& run) const;
  // "+1.2%": the lab against the simulation.
  std::string show_difference(const formats::Metrics& sim, const formats::Metrics& lab) const;
  bool agrees(const formats::Metrics& sim, const formats::Metrics& lab) const;
};

std::vector<Figure> headline_figures(const formats::Metrics& run);
// One that goes by the metric's own name.
Figure figure_for(const std::string& metric);
// The headline figure, if it is one.
Figure figure_for(const std::string& metric, const formats::Metrics& run);

// What a backend is called in front of people.
std::string backend_title(const formats::Metrics& run);

}  // namespace weir::experiments
