#include "weir/sdn-controller/daemon/metrics.h"

#include "weir/sdn-controller/drivers/metric_table.h"
#include "weir/service/metrics.h"

namespace weir::sdn {
namespace {

// One sample for each name, with the count at the same index.
template <class Names, class Counts>
void add_by_label(service::Scrape& scrape, const Names& names, const Counts& counts) {
  for (size_t i = 0; i < names.size(); ++i)
    scrape.sample(static_cast<double>(counts[i]), {std::string(names[i])});
}

void add_thresholds(service::Scrape& scrape, const Controller& controller) {
  const FabricView& view = controller.planner().view();
  const auto family = [&](service::MetricRow row, bool of_ecn, const auto& value_of) {
    scrape.family(row);
    for (const PortId port : view.topology().switch_ports()) {
      for (ClassId id = 0; id < view.policy().class_count(); ++id) {
        const TrafficClass& traffic_class = view.policy().classes[id];
        const std::optional<Thresholds> thresholds = controller.driver().thresholds(port, id);
        if (!thresholds || (of_ecn && !traffic_class.marks)) continue;
        scrape.sample(static_cast<double>(value_of(*thresholds)),
                      {view.topology().port_name(port), traffic_class.name});
      }
    }
  };
  family(kMetrics["kmin_bytes"], true, [](const Thresholds& t) { return t.kmin.count(); });
  family(kMetrics["kmax_bytes"], true, [](const Thresholds& t) { return t.kmax.count(); });
  family(kMetrics["pmax_ratio"], true, [](const Thresholds& t) { return t.pmax; });
  family(kMetrics["pfc_alpha_ratio"], false, [](const Thresholds& t) { return t.pfc_alpha; });
}

}  // namespace

std::string metrics_text(const Controller& controller) {
  const Controller::Statistics& statistics = controller.statistics();
  service::Scrape scrape(kMetrics);
  scrape.family(kMetrics["rounds_total"]);
  scrape.sample(static_cast<double>(statistics.rounds));
  scrape.family(kMetrics["unknown_figure_rounds_total"]);
  add_by_label(scrape, kFigureKeys, statistics.rounds_without);
  scrape.family(kMetrics["planning_seconds_total"]);
  scrape.sample(statistics.seconds_planning);
  scrape.family(kMetrics["changes_total"]);
  for (size_t i = 0; i < kOutcomeNames.size(); ++i) {
    const std::string outcome(kOutcomeNames[i]);
    scrape.sample(static_cast<double>(statistics.threshold_changes[i]), {"thresholds", outcome});
    scrape.sample(static_cast<double>(statistics.flow_changes[i]), {"flows", outcome});
    scrape.sample(static_cast<double>(statistics.nic_changes[i]), {"nics", outcome});
  }
  scrape.family(kMetrics["alarms_raised_total"]);
  add_by_label(scrape, kAlertNames, statistics.alarms);
  std::array<uint64_t, kAlertNames.size()> active{};
  for (const auto& [key, text] : controller.planner().alerts().active())
    ++active[static_cast<size_t>(key.first)];
  scrape.family(kMetrics["alarms_standing"]);
  add_by_label(scrape, kAlertNames, active);
  controller.driver().add_metrics(scrape);
  add_thresholds(scrape, controller);
  return scrape.text();
}

}  // namespace weir::sdn
