#include "weir/sdn-controller/ovs/queue_table.h"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "weir/core/error.h"

namespace weir::sdn {
namespace {

StringMap encode(const Thresholds& thresholds) {
  return {{"kmin", std::to_string(thresholds.kmin.count())},
          {"kmax", std::to_string(thresholds.kmax.count())},
          {"pmax", fmt::to_string(thresholds.pmax)},
          {"pfc_alpha", fmt::to_string(thresholds.pfc_alpha)}};
}

double decode_number(const std::string& key, const std::string& text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) {
    throw InputError(fmt::format("{} is '{}'; set it to a number", key, text));
  }
  return number;
}

// A bare number is bytes, as is usual in OVSDB.
Bytes decode_size(const std::string& key, const std::string& text) {
  if (text.empty()) throw InputError(key + " is missing; set it to a size");
  const bool bare = text.find_first_not_of("0123456789") == std::string::npos;
  return parse_quantity<Bytes>(bare ? text + "B" : text);
}

QueueTable::Change decode(QueueKey key, StringMap& row, const TrafficClass& traffic_class,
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

}  // namespace

StringMap initial_queue_row(const Topology& topology, const Policy& policy, QueueKey key) {
  const TrafficClass& traffic_class = policy.classes[key.traffic_class];
  StringMap row = encode(initial_thresholds(traffic_class, topology.port(key.port).link.rate));
  if (!traffic_class.marks) row = {*row.find("pfc_alpha")};
  row["switch"] = topology.owner_name(key.port);
  row["port"] = topology.port_name(key.port);
  row["class"] = traffic_class.name;
  return row;
}

QueueTable::QueueTable(const std::filesystem::path& run_folder, const Topology& topology,
                       const Policy& policy)
    : topology_(topology), policy_(policy), database_(run_folder) {
  for (const PortId port : topology.switch_ports()) {
    for (ClassId id = 0; id < policy.class_count(); ++id) {
      keys_by_name_[{topology.port_name(port), policy.classes[id].name}] = {port, id};
    }
  }
  database_.watch("Queue", Json::array({"external_ids"}),
                  [this](const std::string& uuid, const Json& row) { on_row(uuid, row); });
}

void QueueTable::on_row(const std::string& uuid, const Json& row) {
  StringMap values = Ovsdb::decode_map(row.at("external_ids"));
  const auto known = keys_by_name_.find({values["port"], values["class"]});
  if (known == keys_by_name_.end()) return;
  uuids_[known->second] = uuid;
  changed_[known->second] = std::move(values);
}

void QueueTable::write(const std::vector<Decision>& decisions) {
  Json operations = Json::array();
  for (const Decision& decision : decisions) {
    const auto uuid = uuids_.find({decision.port, decision.traffic_class});
    if (uuid == uuids_.end()) {
      throw RunError("OVSDB has no Queue row for port " + topology_.port_name(decision.port));
    }
    StringMap values = encode(decision.after);
    const StringMap before = encode(decision.before);
    std::erase_if(values,
                  [&](const auto& value) { return before.at(value.first) == value.second; });
    Json keys = Json::array();
    for (const auto& [key, value] : values) keys.push_back(key);
    operations.push_back(
        {{"op", "mutate"},
         {"table", "Queue"},
         {"where",
          Json::array({Json::array({"_uuid", "==", Json::array({"uuid", uuid->second})})})},
         {"mutations",
          Json::array({Json::array({"external_ids", "delete", Json::array({"set", keys})}),
                       Json::array({"external_ids", "insert", Ovsdb::encode_map(values)})})}});
  }
  database_.transact(operations);
}

std::vector<QueueTable::Change> QueueTable::take_changes(bool catch_up) {
  if (catch_up) {
    database_.catch_up();
  } else {
    database_.handle_available();
  }
  std::vector<Change> changes;
  for (auto& [key, row] : changed_) {
    changes.push_back(
        decode(key, row, policy_.classes[key.traffic_class], topology_.port(key.port).link.rate));
  }
  changed_.clear();
  return changes;
}

}  // namespace weir::sdn
