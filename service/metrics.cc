#include "weir/service/metrics.h"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <utility>

namespace weir::service {

void Scrape::family(std::string_view name, std::string_view help) {
  using prometheus::MetricType;
  families_.push_back({.name = fmt::format("{}_{}", prefix_, name),
                       .help = std::string(help),
                       .type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge,
                       .metric = {}});
}

void Scrape::sample(double value, Labels labels) {
  prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
  metric.label = std::move(labels);
  metric.counter.value = metric.gauge.value = value;  // the family's type chooses
}

std::string Scrape::text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace weir::service
