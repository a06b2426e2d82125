#pragma once

#include <map>
#include <set>

#include "weir/core/immovable.h"
#include "weir/core/telemetry/plan.h"
#include "weir/core/topology/topology.h"
#include "weir/sdn-controller/drivers/ovs/ovsdb.h"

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

// The Queue rows as they change, whoever writes them. While the server is away it keeps what it
// last saw, and each call tries once to get it back.
class QueueTable : Immovable {
 public:
  struct Change {
    QueueKey key;
    std::optional<Thresholds> thresholds;  // none if the row is invalid,
    std::string complaint;                 // for this reason
  };

  QueueTable(std::filesystem::path run_folder, const Topology& topology, const Policy& policy);

  // With `catch_up`, takes in every change committed so far; without, those that have arrived.
  void refresh(bool catch_up);
  // The rows that have changed since the last call.
  std::vector<Change> take_changes();
  // Nothing if there is no such row, or it is invalid.
  std::optional<Thresholds> present(QueueKey key) const;

  // Writes the changes that are to be applied, in one transaction and in a safe order, and reads
  // them back. One is lost if the server is away, or if its row is no longer as the sample saw it.
  void write(std::vector<ThresholdChange>& changes);

  bool is_connected() const { return database_.has_value(); }
  uint64_t connections() const { return connections_; }

 private:
  struct Row {
    std::string uuid;
    StringMap values;
    Change decoded;
  };

  void on_row(const std::string& uuid, const Json& columns);

  std::filesystem::path run_folder_;
  const Topology& topology_;
  const Policy& policy_;
  std::optional<Ovsdb> database_;
  uint64_t connections_ = 0;
  std::map<std::pair<std::string, std::string>, QueueKey> keys_by_name_;
  std::map<QueueKey, Row> rows_;
  std::set<QueueKey> changed_;
};

}  // namespace weir::sdn
