#include "weir/service/metrics.h"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <iterator>
#include <sstream>
#include <stdexcept>

namespace weir::service {

void Scrape::family(MetricRow row) {
  using prometheus::MetricType;
  const Metric& metric = table_.rows[static_cast<size_t>(row)];
  label_names_ = label_names(metric);
  families_.push_back({.name = fmt::format("{}_{}", table_.prefix, metric.name),
                       .help = std::string(metric.help),
                       .type = metric.is_counter() ? MetricType::Counter : MetricType::Gauge,
                       .metric = {}});
}

void Scrape::sample(double value, const LabelValues& label_values) {
  if (label_values.size() != label_names_.size())
    throw std::logic_error(families_.back().name + " has other labels in its table");
  prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
  for (size_t i = 0; i < label_values.size(); ++i) {
    if (!label_values[i].empty()) metric.label.push_back({label_names_[i], label_values[i]});
  }
  metric.counter.value = metric.gauge.value = value;  // the family's type chooses
}

std::string Scrape::text() const { return prometheus::TextSerializer().Serialize(families_); }

std::vector<std::string> label_names(const Metric& metric) {
  std::istringstream names{std::string(metric.labels)};
  return {std::istream_iterator<std::string>(names), std::istream_iterator<std::string>()};
}

}  // namespace weir::service
