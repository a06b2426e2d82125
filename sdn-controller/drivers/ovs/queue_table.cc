#include "weir/sdn-controller/drivers/ovs/queue_table.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/core/parse_number.h"
#include "weir/core/topology/port_classes.h"
#include "weir/os/trust.h"
#include "weir/sdn-controller/guards/write_order.h"

namespace weir::sdn {
namespace {

StringMap encode(const Thresholds& thresholds) {
  return {{"kmin", std::to_string(thresholds.kmin.count())},
          {"kmax", std::to_string(thresholds.kmax.count())},
          {"pmax", fmt::to_string(thresholds.pmax)},
          {"pfc_alpha", fmt::to_string(thresholds.pfc_alpha)}};
}

double decode_number(const std::string& key, const std::string& text) {
  const std::optional<double> number = parse_number<double>(text);
  if (!number) throw InputError(fmt::format("{} is '{}'; set it to a number", key, text));
  return *number;
}

// A bare number is bytes, as is usual in OVSDB.
Bytes decode_size(const std::string& key, const std::string& text) {
  if (text.empty()) throw InputError(key + " is missing; set it to a size");
  const bool bare = text.find_first_not_of("0123456789") == std::string::npos;
  return parse_quantity<Bytes>(bare ? text + "B" : text);
}

QueueTable::Change decode(QueueKey key, StringMap row, const TrafficClass& traffic_class,
                          Rate rate) {
  static const std::set<std::string> known{"switch", "port", "class",    "kmin",
                                           "kmax",   "pmax", "pfc_alpha"};
  for (const auto& [name, value] : row) {
    if (!known.contains(name))
      return {key, std::nullopt,
              fmt::format("unknown key '{}'; use kmin, kmax, pmax or pfc_alpha", name)};
  }
  try {
    Thresholds thresholds = initial_thresholds(traffic_class, rate);
    thresholds.pfc_alpha = decode_number("pfc_alpha", row["pfc_alpha"]);
    if (traffic_class.marks) {
      thresholds.kmin = decode_size("kmin", row["kmin"]);
      thresholds.kmax = decode_size("kmax", row["kmax"]);
      thresholds.pmax = decode_number("pmax", row["pmax"]);
    } else if (row.contains("kmin") || row.contains("kmax") || row.contains("pmax")) {
      return {key, std::nullopt, "the class does not use ECN; give it `ecn` in the policy"};
    }
    if (const auto defect = find_defect(thresholds)) return {key, std::nullopt, *defect};
    return {key, thresholds, {}};
  } catch (const InputError& error) {
    return {key, std::nullopt, error.what()};
  }
}

// Sets the values in which `after` differs.
Json mutation(const std::string& uuid, const Thresholds& before, const Thresholds& after) {
  StringMap values = encode(after);
  const StringMap old = encode(before);
  std::erase_if(values, [&](const auto& value) { return old.at(value.first) == value.second; });
  Json keys = Json::array();
  for (const auto& [key, value] : values) keys.push_back(key);
  return {{"op", "mutate"},
          {"table", "Queue"},
          {"where", Json::array({Json::array({"_uuid", "==", Json::array({"uuid", uuid})})})},
          {"mutations",
           Json::array({Json::array({"external_ids", "delete", Json::array({"set", keys})}),
                        Json::array({"external_ids", "insert", Ovsdb::encode_map(values)})})}};
}

}  // namespace

StringMap initial_queue_row(const Topology& topology, const Policy& policy, QueueKey key) {
  const TrafficClass& traffic_class = policy.classes[key.traffic_class];
  StringMap row = encode(initial_thresholds(policy, traffic_class, topology, key.port));
  if (!traffic_class.marks) row = {*row.find("pfc_alpha")};
  row["switch"] = topology.owner_name(key.port);
  row["port"] = topology.port_name(key.port);
  row["class"] = traffic_class.name;
  return row;
}

QueueTable::QueueTable(std::filesystem::path run_folder, const Topology& topology,
                       const Policy& policy)
    : run_folder_(std::move(run_folder)), topology_(topology), policy_(policy) {
  for (const PortId port : topology.switch_ports()) {
    for (ClassId id = 0; id < policy.class_count(); ++id) {
      keys_by_name_[{topology.port_name(port), policy.classes[id].name}] = {port, id};
    }
  }
  refresh(false);
}

void QueueTable::refresh(bool catch_up) {
  try {
    if (database_) return catch_up ? database_->catch_up() : database_->poll();
  } catch (const RunError&) {
    database_.reset();
  }
  try {
    const std::filesystem::path socket = run_folder_ / Ovsdb::kSocket;
    if (!os::require_not_squatted(socket)) return;
    std::optional<os::Stream> server = os::Stream::try_connect(socket, Ovsdb::kServer);
    if (!server) return;
    database_.emplace(std::move(*server))
        .watch("Queue", Json::array({"external_ids"}),
               [this](const std::string& uuid, const Json& row) { on_row(uuid, row); });
    ++connections_;
  } catch (const Error&) {
    database_.reset();
  }
}

void QueueTable::on_row(const std::string& uuid, const Json& columns) {
  StringMap values = Ovsdb::decode_map(columns.at("external_ids"));
  const auto known = keys_by_name_.find({values["port"], values["class"]});
  if (known == keys_by_name_.end()) return;
  const QueueKey key = known->second;
  Row& row = rows_[key];
  row.uuid = uuid;
  if (std::exchange(row.values, values) == values) return;  // as on a new connection
  row.decoded =
      decode(key, values, policy_.classes[key.traffic_class], topology_.port(key.port).link.rate);
  changed_.insert(key);
}

std::vector<QueueTable::Change> QueueTable::take_changes() {
  std::vector<Change> changes;
  for (const QueueKey key : std::exchange(changed_, {})) changes.push_back(rows_[key].decoded);
  return changes;
}

std::optional<Thresholds> QueueTable::present(QueueKey key) const {
  const auto row = rows_.find(key);
  return row == rows_.end() ? std::nullopt : row->second.decoded.thresholds;
}

void QueueTable::write(std::vector<ThresholdChange>& changes) {
  const auto lose_unless = [&](const auto& expected, const char* why) {
    for (ThresholdChange& change : changes) {
      if (change.outcome != Outcome::applied) continue;
      if (is_connected() &&
          present({change.seen.port, change.seen.traffic_class}) == expected(change))
        continue;
      change.outcome = Outcome::lost;
      change.reason += fmt::format("; lost: {}", is_connected() ? why : "OVSDB is away");
    }
  };
  refresh(true);
  lose_unless([](const ThresholdChange& change) { return change.seen.thresholds; },
              "its row is missing, invalid or was changed meanwhile");
  Json operations = Json::array();
  for (const ThresholdChange& change : changes) {
    if (change.outcome != Outcome::applied) continue;
    Thresholds state = change.seen.thresholds;
    for (const Thresholds& next : write_order(state, change.after)) {
      operations.push_back(mutation(rows_[{change.seen.port, change.seen.traffic_class}].uuid,
                                    std::exchange(state, next), next));
    }
  }
  if (operations.empty()) return;
  try {
    database_->transact(operations);
  } catch (const RunError&) {
    database_.reset();  // reading back on a new connection shows whether it was committed
  }
  refresh(true);
  lose_unless([](const ThresholdChange& change) { return change.after; },
              "it did not read back as written");
}

}  // namespace weir::sdn
