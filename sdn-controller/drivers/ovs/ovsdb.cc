#include "weir/sdn-controller/drivers/ovs/ovsdb.h"

#include "weir/core/error.h"

namespace weir::sdn {
namespace {
constexpr const char* kDatabase = "Open_vSwitch";
}

Ovsdb::Ovsdb(os::Stream server)
    : rpc_(std::move(server), [this](const std::string& method, const Json& params) {
        if (method == "update") report(params.at(1));
      }) {}

Json Ovsdb::transact(const Json& operations, os::Deadline deadline) {
  Json params = operations;
  params.insert(params.begin(), kDatabase);
  Json results = rpc_.call("transact", std::move(params), deadline);
  for (const Json& result : results) {
    if (result.contains("error")) throw RunError("an OVSDB transaction failed: " + result.dump());
  }
  return results;
}

void Ovsdb::watch(const std::string& table, const Json& columns, RowListener listener) {
  listeners_[table] = std::move(listener);
  report(rpc_.call("monitor", Json::array({kDatabase, table, {{table, {{"columns", columns}}}}})));
}

// ovsdb-server sends a connection's pending updates before any reply.
void Ovsdb::catch_up() { transact(Json::array()); }

void Ovsdb::report(const Json& table_updates) try {
  for (const auto& table : table_updates.items()) {
    if (!listeners_.contains(table.key()))
      throw RunError("ovsdb-server reported on a table that is not watched");
    for (const auto& row : table.value().items()) {
      if (row.value().contains("new")) listeners_.at(table.key())(row.key(), row.value()["new"]);
    }
  }
} catch (const Json::exception& error) {
  throw RunError(std::string("ovsdb-server sent a malformed update: ") + error.what());
}

Json Ovsdb::encode_map(const StringMap& map) {
  Json pairs = Json::array();
  for (const auto& [key, value] : map) pairs.push_back(Json::array({key, value}));
  return Json::array({"map", pairs});
}

StringMap Ovsdb::decode_map(const Json& value) {
  StringMap map;
  for (const Json& pair : value.at(1)) map.emplace(pair.at(0), pair.at(1));
  return map;
}

}  // namespace weir::sdn
