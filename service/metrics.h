#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <string_view>
#include <vector>

namespace weir::service {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// What one scrape reports. The counts live in eBPF maps and in the controller, and are read when
// Prometheus asks, so there is no registry.
class Scrape {
 public:
  explicit Scrape(std::string_view prefix) : prefix_(prefix) {}

  // A counter if its name ends in _total, and otherwise a gauge. The samples that follow are its
  // own.
  void family(std::string_view name, std::string_view help);
  void sample(double value, Labels labels = {});

  std::string text() const;

 private:
  std::string prefix_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace weir::service
