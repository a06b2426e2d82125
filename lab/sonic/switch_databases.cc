#include "weir/lab/sonic/switch_databases.h"

#include <cmath>
#include <utility>

#include "weir/core/ip_address.h"
#include "weir/core/topology/addresses.h"
#include "weir/core/topology/buffer_sizes.h"
#include "weir/core/topology/port_classes.h"
#include "weir/formats/counters/description.h"
#include "weir/formats/dumps/sonic_names.h"
#include "weir/os/wait.h"

namespace weir::lab {
namespace {

namespace dumps = formats::dumps;
using agent::Db;
using agent::Hash;
using agent::Redis;
using formats::counters::sonic_port_name;

std::string oid_of(uint64_t type, uint64_t number) {
  return fmt::format("oid:0x{:x}{:012x}", type, number + 1);
}

std::string in_milliseconds(Time time) { return std::to_string(os::to_milliseconds(time).count()); }

}  // namespace

std::string port_oid(uint32_t port) { return oid_of(0x1, port); }
std::string queue_oid(uint32_t port, Priority priority) {
  return oid_of(0x15, port * kPriorities + priority);
}
std::string group_oid(uint32_t port, Priority priority) {
  return oid_of(0x1a, port * kPriorities + priority);
}

std::string neighbour_address(const Topology& topology, PortId port) {
  constexpr uint32_t kLinksBetweenSwitches = 0xac100000;  // 172.16.0.0
  const PortId peer = far_port(port);
  return to_string(IpAddress::v4(topology.is_nic(peer) ? ip_address(topology, peer)
                                                       : kLinksBetweenSwitches + peer));
}

void SwitchDatabases::configure_queues(PortId port, std::vector<Redis::Command>& config) const {
  const Rate rate = fabric_.topology.port(port).link.rate;
  for (const TrafficClass& each : fabric_.policy.classes) {
    const Thresholds thresholds = initial_thresholds(fabric_.policy, each, fabric_.topology, port);
    const TrafficClass here = class_at(fabric_.policy, each, fabric_.topology, port);
    const std::string profile = fmt::format(
        "CLASS{}_{}M{}", each.priority, rate.count() / (1_Mbps).count(),
        fabric_.policy.by_port.empty() ? "" : '_' + sonic_port_name(fabric_.topology, port));
    const std::string cell =
        fmt::format("{}|{}", sonic_port_name(fabric_.topology, port), each.priority);
    if (each.marks) {
      config.push_back(
          Redis::set("WRED_PROFILE|" + profile,
                     {{"ecn", "ecn_all"},
                      {"wred_green_enable", "true"},
                      {dumps::kConfigKmin, std::to_string(thresholds.kmin.count())},
                      {dumps::kConfigKmax, std::to_string(thresholds.kmax.count())},
                      {dumps::kConfigPmax, std::to_string(std::lround(100 * thresholds.pmax))}}));
      config.push_back(Redis::set("QUEUE|" + cell, {{"wred_profile", profile}}));
    }
    Hash buffer{{"pool", "ingress_lossless_pool"},
                {"size", std::to_string(kIngressReserve.count())}};
    if (const std::optional<Bytes> fixed = here.tuning_at(rate).pfc.threshold) {
      buffer["static_th"] = std::to_string(fixed->count());
    } else {
      buffer[dumps::kConfigAlpha] = std::to_string(std::ilogb(thresholds.pfc_alpha));
    }
    config.push_back(Redis::set("BUFFER_PROFILE|" + profile, buffer));
    config.push_back(Redis::set("BUFFER_PG|" + cell, {{"profile", profile}}));
  }
}

void SwitchDatabases::boot() {
  const Topology& topology = fabric_.topology;
  const formats::counters::SwitchDescription description =
      formats::counters::describe_switch(topology, node_);
  const auto polled_every = [](const char* group, Time interval) {
    return Redis::set(
        fmt::format("FLEX_COUNTER_TABLE|{}", group),
        {{"FLEX_COUNTER_STATUS", "enable"}, {"POLL_INTERVAL", in_milliseconds(interval)}});
  };
  const Time interval = fabric_.policy.controller.interval;
  std::vector<Redis::Command> config{
      {"FLUSHALL"},
      Redis::set(dumps::kMetadata, {{"hostname", description.name}}),
      polled_every("PORT", interval),
      polled_every("QUEUE", interval),
      polled_every("WRED_ECN_QUEUE", interval),
      polled_every("QUEUE_WATERMARK", std::max(interval, kQuickestWatermarkPoll))};
  std::vector<Redis::Command> state;
  std::vector<Redis::Command> neighbours;
  std::vector<Redis::Command> oids;
  Hash port_oids;
  for (const PortId port : topology.node(node_).ports) {
    const uint32_t index = topology.port(port).index;
    const formats::counters::PortDescription& own = description.ports[index];
    config.push_back(Redis::set(
        "PORT|" + own.name,
        {{"admin_status", "up"}, {"speed", std::to_string(own.speed.count() / (1_Mbps).count())}}));
    config.push_back(Redis::set("DEVICE_NEIGHBOR|" + own.name,
                                {{"name", own.neighbour}, {"port", own.neighbour_port}}));
    config.push_back(Redis::set("DEVICE_NEIGHBOR_METADATA|" + own.neighbour,
                                {{"type", own.leads_to_switch ? "LeafRouter" : "Server"}}));
    configure_queues(port, config);
    state.push_back(Redis::set("PORT_INDEX_TABLE|" + own.name,
                               {{"index", std::to_string(interface_index_of(topology, port))}}));
    neighbours.push_back(
        Redis::set(fmt::format("NEIGH_TABLE:{}:{}", own.name, neighbour_address(topology, port)),
                   {{"family", "IPv4"}}));
    neighbours.push_back(Redis::set("PORT_TABLE:" + own.name, {{"oper_status", "up"}}));
    for (const TrafficClass& each : fabric_.policy.classes) {
      const std::string name = fmt::format("{}:{}", own.name, each.priority);
      oids.push_back(Redis::set(dumps::kQueueOids, {{name, queue_oid(index, each.priority)}}));
      oids.push_back(Redis::set(dumps::kGroupOids, {{name, group_oid(index, each.priority)}}));
    }
    port_oids[own.name] = port_oid(index);
  }
  // Last, since a reader takes it as the sign that the rest is there.
  oids.push_back(Redis::set(dumps::kPortOids, port_oids));
  redis_.run(Db::config, config);
  redis_.run(Db::state, state);
  redis_.run(Db::appl, neighbours);
  redis_.run(Db::counters, oids);
}

void SwitchDatabases::publish_routes(Routing& routing) {
  const Topology& topology = fabric_.topology;
  std::vector<Redis::Command> commands;
  for (PortId nic = 0; nic < topology.port_count(); ++nic) {
    if (!topology.is_nic(nic)) continue;
    std::vector<std::string> ports;
    std::vector<std::string> addresses;
    for (const PortId hop : routing.next_hops(node_, nic)) {
      ports.push_back(sonic_port_name(topology, hop));
      addresses.push_back(neighbour_address(topology, hop));
    }
    const std::string key = "ROUTE_TABLE:" + to_string(IpAddress::v4(ip_address(topology, nic)));
    commands.push_back(
        ports.empty() ? Redis::remove(key)
                      : Redis::set(key, {{"ifname", fmt::to_string(fmt::join(ports, ","))},
                                         {"nexthop", fmt::to_string(fmt::join(addresses, ","))}}));
  }
  redis_.run(Db::appl, commands);
}

void SwitchDatabases::publish(const SwitchReading& reading) {
  std::vector<Redis::Command> commands{{"MULTI"}};
  const auto put = [&](const std::string& key, const std::string& field,
                       const std::optional<std::string>& value) {
    commands.push_back(value ? Redis::set(key, {{field, *value}})
                             : Redis::Command{"HDEL", key, field});
  };
  for (const QueueReading& queue : reading.queues) {
    const std::string queue_key = "COUNTERS:" + queue_oid(queue.port, queue.priority);
    std::optional<SwitchCounter> last;
    for (const dumps::CounterField& field : dumps::kCounterFields) {
      // The others of a counter are other chips' names for it.
      if (std::exchange(last, field.counter) == field.counter) continue;
      const std::optional<uint64_t> value = queue.counters[field.counter];
      put(field.is_of_port ? "COUNTERS:" + port_oid(queue.port) : queue_key,
          name_of(field, queue.priority),
          value ? std::optional(std::to_string(*value)) : std::nullopt);
    }
    const std::optional<uint64_t> storms = queue.counters[SwitchCounter::watchdog];
    put(queue_key, dumps::kWatchdogState,
        storms ? std::optional<std::string>(*storms != 0 ? "stormed" : "operational")
               : std::nullopt);
  }
  put(dumps::kTimeStamps, dumps::kQueueTimeStamp, std::to_string(reading.clock_ns));
  commands.push_back({"EXEC"});
  redis_.run(Db::counters, commands);

  commands.clear();
  for (const PortId port : fabric_.topology.node(node_).ports) {
    const bool is_down = std::ranges::count(reading.down, fabric_.topology.port(port).index) != 0;
    put("PORT_TABLE:" + sonic_port_name(fabric_.topology, port), "oper_status",
        is_down ? "down" : "up");
  }
  redis_.run(Db::appl, commands);
}

}  // namespace weir::lab
