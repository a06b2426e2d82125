#include "weir/sdn-controller/daemon/metrics.h"

#include "weir/service/metrics.h"

namespace weir::sdn {
namespace {

// One sample for each name, with the count at the same index.
template <class Names, class Counts>
void add_by_label(service::Scrape& scrape, const char* label, const Names& names,
                  const Counts& counts) {
  for (size_t i = 0; i < names.size(); ++i)
    scrape.sample(static_cast<double>(counts[i]), {{label, std::string(names[i])}});
}

void add_thresholds(service::Scrape& scrape, const Controller& controller) {
  const FabricView& view = controller.planner().view();
  const auto family = [&](std::string_view name, std::string_view help, bool of_ecn,
                          const auto& value_of) {
    scrape.family(name, help);
    for (const PortId port : view.topology().switch_ports()) {
      for (ClassId id = 0; id < view.policy().class_count(); ++id) {
        const TrafficClass& traffic_class = view.policy().classes[id];
        const std::optional<Thresholds> thresholds = controller.driver().thresholds(port, id);
        if (!thresholds || (of_ecn && !traffic_class.marks)) continue;
        scrape.sample(static_cast<double>(value_of(*thresholds)),
                      {{"port", view.topology().port_name(port)}, {"class", traffic_class.name}});
      }
    }
  };
  family("kmin_bytes", "Kmin, as the switch last had it.", true,
         [](const Thresholds& t) { return t.kmin.count(); });
  family("kmax_bytes", "Kmax, as the switch last had it.", true,
         [](const Thresholds& t) { return t.kmax.count(); });
  family("pmax_ratio", "Pmax, as the switch last had it.", true,
         [](const Thresholds& t) { return t.pmax; });
  family("pfc_alpha_ratio", "The PFC alpha, as the switch last had it.", false,
         [](const Thresholds& t) { return t.pfc_alpha; });
}

}  // namespace

std::string metrics_text(const Controller& controller) {
  const Controller::Statistics& statistics = controller.statistics();
  service::Scrape scrape("weir_controller");
  scrape.family("rounds_total", "Rounds of telemetry.");
  scrape.sample(static_cast<double>(statistics.rounds));
  scrape.family(
      "unknown_figure_rounds_total",
      "Rounds in which a sample lacked a figure, so that the rules which need it waited.");
  add_by_label(scrape, "figure", kFigureKeys, statistics.rounds_without);
  scrape.family("planning_seconds_total", "Time spent in tuners and guards.");
  scrape.sample(statistics.seconds_planning);
  scrape.family("changes_total", "Changes, by what they were to and how they ended.");
  for (size_t i = 0; i < kOutcomeNames.size(); ++i) {
    const std::string outcome(kOutcomeNames[i]);
    scrape.sample(static_cast<double>(statistics.threshold_changes[i]),
                  {{"of", "thresholds"}, {"outcome", outcome}});
    scrape.sample(static_cast<double>(statistics.flow_changes[i]),
                  {{"of", "flows"}, {"outcome", outcome}});
    scrape.sample(static_cast<double>(statistics.nic_changes[i]),
                  {{"of", "nics"}, {"outcome", outcome}});
  }
  scrape.family("alarms_raised_total", "Alarms raised.");
  add_by_label(scrape, "kind", kAlertNames, statistics.alarms);
  std::array<uint64_t, kAlertNames.size()> active{};
  for (const auto& [key, text] : controller.planner().alerts().active())
    ++active[static_cast<size_t>(key.first)];
  scrape.family("alarms_standing", "Alarms that have not been cleared.");
  add_by_label(scrape, "kind", kAlertNames, active);
  controller.driver().add_metrics(scrape);
  add_thresholds(scrape, controller);
  return scrape.text();
}

}  // namespace weir::sdn
