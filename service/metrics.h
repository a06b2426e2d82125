#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <vector>

#include "weir/service/metric_table.h"

namespace weir::service {

// One for each of a metric's labels, in the table's order.
using LabelValues = std::vector<std::string>;

// What one scrape reports. The counts live in eBPF maps and in the controller, and are read when
// Prometheus asks, so there is no registry.
class Scrape {
 public:
  explicit Scrape(MetricTable table) : table_(table) {}

  // The samples that follow are this metric's.
  void family(MetricRow row);
  // A label whose value is empty is left out, which means the same to Prometheus.
  void sample(double value, const LabelValues& label_values = {});

  std::string text() const;

 private:
  MetricTable table_;
  std::vector<std::string> label_names_;  // of the last family
  std::vector<prometheus::MetricFamily> families_;
};

std::vector<std::string> label_names(const Metric& metric);

}  // namespace weir::service
