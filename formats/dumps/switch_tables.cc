#include "weir/formats/dumps/switch_tables.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "weir/core/big_endian.h"
#include "weir/core/ip_address.h"
#include "weir/formats/convert/conversion.h"
#include "weir/formats/dumps/sonic_names.h"

namespace weir::formats::dumps {
namespace {

constexpr Time kUsualQueuePoll = 10_s;
constexpr Time kUsualWatermarkPoll = 60_s;

Time poll_interval(Databases& databases, const std::string& group, Time usual) {
  const auto milliseconds = number_in<uint32_t>(
      databases.hash(Db::config, "FLEX_COUNTER_TABLE|" + group), "POLL_INTERVAL");
  return milliseconds ? std::min(3600_s, 1_ms * *milliseconds) : usual;
}

CounterValues counters_in(const Hash& port, const Hash& queue, const Hash& group,
                          Priority priority) {
  CounterValues values;
  for (const CounterField& field : kCounterFields) {
    if (!values[field.counter])
      values.set(field.counter,
                 number_in(field.is_of_port ? port : queue, name_of(field, priority)));
  }
  if (const std::optional<uint64_t> on_the_way_in = number_in(group, kIngressDrops))
    values.set(SwitchCounter::drops, *on_the_way_in + values[SwitchCounter::drops].value_or(0));
  if (queue.contains(kWatchdogState))
    values.set(SwitchCounter::watchdog, text_in(queue, kWatchdogState) == "stormed" ? 1 : 0);
  return values;
}

}  // namespace

std::optional<uint32_t> parse_ipv4(std::string_view text) {
  const std::optional<IpAddress> address =
      IpAddress::parse(text.substr(0, text.find_first_of("/&")));
  if (!address || !address->is_v4()) return std::nullopt;
  return static_cast<uint32_t>(load_big_endian(address->bytes, 12, 4));
}

SwitchTables::SwitchTables(Databases& databases)
    : databases_(&databases),
      port_oids_(databases.hash(Db::counters, kPortOids)),
      queue_oids_(databases.hash(Db::counters, kQueueOids)),
      group_oids_(databases.hash(Db::counters, kGroupOids)),
      watermark_interval_(poll_interval(databases, "QUEUE_WATERMARK", kUsualWatermarkPoll)),
      description_{text_in(databases.hash(Db::config, kMetadata), "hostname"),
                   {},
                   poll_interval(databases, "QUEUE", kUsualQueuePoll)} {
  for (const auto& [name, oid] : port_oids_) description_.ports.push_back({name});
  std::ranges::sort(description_.ports, natural_less, &counters::PortDescription::name);
  describe_ports();
}

void SwitchTables::describe_ports() {
  std::map<std::string, Hash> ports = databases_->table(Db::config, "PORT|");
  std::map<std::string, Hash> cabled = databases_->table(Db::config, "DEVICE_NEIGHBOR|");
  std::map<std::string, Hash> kinds = databases_->table(Db::config, "DEVICE_NEIGHBOR_METADATA|");
  std::vector<std::string> keys;
  keys.reserve(description_.ports.size());
  for (const counters::PortDescription& port : description_.ports)
    keys.push_back("LLDP_ENTRY_TABLE:" + port.name);
  const std::vector<Hash> heard = databases_->hashes(Db::appl, keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    counters::PortDescription& port = description_.ports[i];
    port.speed =
        1_Mbps * std::min(10'000'000U, number_in<uint32_t>(ports[port.name], "speed").value_or(0));
    port.neighbour = text_in(cabled[port.name], "name");
    port.neighbour_port = text_in(cabled[port.name], "port");
    if (port.neighbour.empty()) {
      port.neighbour = text_in(heard[i], "lldp_rem_sys_name");
      port.neighbour_port = text_in(heard[i], "lldp_rem_port_id");
    }
    port.leads_to_switch = text_in(kinds[port.neighbour], "type").ends_with("Router");
  }
  const std::string prefix = "NEIGH_TABLE:";
  for (const std::string& key : databases_->keys(Db::appl, prefix)) {
    const size_t colon = key.find(':', prefix.size());
    const auto port = find_port(key.substr(prefix.size(), colon - prefix.size()));
    const std::optional<uint32_t> address = parse_ipv4(key.substr(colon + 1));
    if (port && address) description_.ports[*port].addresses.push_back(*address);
  }
}

std::optional<uint32_t> SwitchTables::find_port(std::string_view name) const {
  const auto found = std::ranges::find(description_.ports, name, &counters::PortDescription::name);
  if (found == description_.ports.end()) return std::nullopt;
  return static_cast<uint32_t>(found - description_.ports.begin());
}

std::vector<Hash> SwitchTables::hashes_of(std::span<const QueueReading> queues, const Hash& oids,
                                          Db db, std::string_view prefix) const {
  std::vector<std::string> keys;
  for (const QueueReading& queue : queues) {
    const std::string name =
        fmt::format("{}:{}", description_.ports[queue.port].name, queue.priority);
    keys.push_back(std::string(prefix) + text_in(oids, name));
  }
  return databases_->hashes(db, keys);
}

SwitchReading SwitchTables::read(PriorityMask priorities) const {
  SwitchReading reading{.watermark_interval = watermark_interval_};
  std::vector<std::string> counter_keys;
  std::vector<std::string> state_keys;
  for (uint32_t port = 0; port < description_.ports.size(); ++port) {
    counter_keys.push_back("COUNTERS:" + text_in(port_oids_, description_.ports[port].name));
    state_keys.push_back("PORT_TABLE:" + description_.ports[port].name);
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      if ((priorities & mask_of(priority)) != 0) reading.queues.push_back({port, priority});
    }
  }
  reading.clock_ns =
      number_in(databases_->hash(Db::counters, kTimeStamps), kQueueTimeStamp).value_or(0);
  const std::vector<Hash> queues =
      hashes_of(reading.queues, queue_oids_, Db::counters, "COUNTERS:");
  const std::vector<Hash> groups =
      hashes_of(reading.queues, group_oids_, Db::counters, "COUNTERS:");
  const std::vector<Hash> ports = databases_->hashes(Db::counters, counter_keys);
  for (size_t i = 0; i < queues.size(); ++i) {
    QueueReading& queue = reading.queues[i];
    queue.counters = counters_in(ports[queue.port], queues[i], groups[i], queue.priority);
  }
  read_thresholds(reading.queues);
  const std::vector<Hash> states = databases_->hashes(Db::appl, state_keys);
  for (uint32_t port = 0; port < states.size(); ++port) {
    if (text_in(states[port], "oper_status") == "down") reading.down.push_back(port);
  }
  return reading;
}

std::vector<Hash> SwitchTables::follow(const std::vector<Hash>& rows, const char* field,
                                       std::string_view type) const {
  std::vector<std::string> keys;
  keys.reserve(rows.size());
  for (const Hash& row : rows) keys.push_back(asic_key(type, text_in(row, field)));
  return databases_->hashes(Db::asic, keys);
}

void SwitchTables::read_thresholds(std::span<QueueReading> queues) const {
  const std::vector<Hash> ramps =
      follow(hashes_of(queues, queue_oids_, Db::asic, asic_key("QUEUE", "")), kWredOfQueue, "WRED");
  const std::vector<Hash> buffers =
      follow(hashes_of(queues, group_oids_, Db::asic, asic_key("INGRESS_PRIORITY_GROUP", "")),
             kProfileOfGroup, "BUFFER_PROFILE");
  for (size_t i = 0; i < queues.size(); ++i) {
    const auto size = [&](const char* field) {
      return Bytes(number_in<uint32_t>(ramps[i], field).value_or(0));
    };
    const auto exponent = number_in<int8_t>(buffers[i], kAsicAlpha);
    queues[i].thresholds = {size(kAsicKmin), size(kAsicKmax),
                            number_in<uint8_t>(ramps[i], kAsicPmax).value_or(100) / 100.0,
                            exponent ? std::exp2(*exponent) : 0};
  }
}

}  // namespace weir::formats::dumps
