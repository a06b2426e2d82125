#pragma once

#include <functional>

#include "weir/core/immovable.h"
#include "weir/core/telemetry/plan.h"
#include "weir/core/topology/fabric_config.h"
#include "weir/sdn-controller/protocol/routes.h"
#include "weir/service/metrics.h"

namespace weir::sdn {

using DriverLog = std::function<void(std::string_view text)>;

// The daemon's way to one kind of switch.
class SwitchDriver : Immovable {
 public:
  virtual ~SwitchDriver() = default;
  // Adds what the switches know to what the round's caller gave, which may be only its time.
  virtual void read(Telemetry& telemetry) = 0;
  // Writes the changes that are to be applied, and marks those that were not.
  virtual void write(Plan& plan) = 0;
  // Throws RunError.
  virtual void route(const Routes& routes) = 0;
  // Between rounds.
  virtual void poll() = 0;

  // As the switch last had them.
  virtual std::optional<Thresholds> thresholds(PortId port, ClassId id) const = 0;
  virtual void add_metrics(service::Scrape& scrape) const = 0;
};

template <class Change>
void mark_as_lost(Change& change, std::string_view why) {
  change.outcome = Outcome::lost;
  change.reason.append("; lost: ").append(why);
}

}  // namespace weir::sdn
