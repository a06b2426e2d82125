#pragma once

#include <map>

#include "weir/core/control/telemetry.h"
#include "weir/core/topology/topology.h"
#include "weir/sdn-controller/ovs/ovsdb.h"

namespace weir::sdn {

// Thresholds live in OVSDB, in one Queue row for each switch port and class. They are kept in
// `external_ids`, which ovs-vswitchd ignores; a write to `other_config` makes it reconfigure.
struct QueueKey {
  PortId port;
  ClassId traffic_class;
  auto operator<=>(const QueueKey&) const = default;
};

// A new row's `external_ids`.
StringMap initial_queue_row(const Topology& topology, const Policy& policy, QueueKey key);

// The Queue rows as they change, whoever writes them.
class QueueTable {
 public:
  struct Change {
    QueueKey key;
    std::optional<Thresholds> thresholds;  // none if the row is invalid,
    std::string complaint;                 // for this reason
  };

  QueueTable(const std::filesystem::path& run_folder, const Topology& topology,
             const Policy& policy);

  // One transaction, so no reader sees Kmin above Kmax in between. It writes only the values that
  // change, and so keeps what someone else set meanwhile.
  void write(const std::vector<Decision>& decisions);
  // With `catch_up`, every change committed so far; without, those that have arrived.
  std::vector<Change> take_changes(bool catch_up);

 private:
  void on_row(const std::string& uuid, const Json& row);

  const Topology& topology_;
  const Policy& policy_;
  Ovsdb database_;
  std::map<std::pair<std::string, std::string>, QueueKey> keys_by_name_;
  std::map<QueueKey, std::string> uuids_;
  std::map<QueueKey, StringMap> changed_;
};

}  // namespace weir::sdn
