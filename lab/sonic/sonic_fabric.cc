#include "weir/lab/sonic/sonic_fabric.h"

#include <fmt/format.h>

#include "weir/core/big_endian.h"
#include "weir/core/error.h"
#include "weir/formats/scenario_file.h"
#include "weir/lab/net/links.h"
#include "weir/lab/state/lab_folder.h"
#include "weir/os/files.h"

namespace weir::lab {
namespace {

// Of OVS's sFlow. Each switch's agent has one of those after it.
constexpr uint16_t kOvsSflowPort = 6343;
constexpr size_t kVlanTagAt = 12;
constexpr uint32_t kVlanTagSize = 4;

uint16_t sflow_port_of(const Topology& topology, NodeId node) {
  return static_cast<uint16_t>(kOvsSflowPort + 1 + node - topology.host_count());
}

std::filesystem::path socket_of(const FabricView& view, const Testbed& testbed, NodeId node,
                                const char* ending) {
  return testbed.folder() / (view.topology().node(node).name + ending);
}

os::Command redis_command(const std::filesystem::path& socket, const Testbed& testbed) {
  // It is the server only under that name.
  const std::filesystem::path program = testbed.folder() / "redis-server";
  if (!std::filesystem::exists(program))
    std::filesystem::create_symlink(need_redis_server(), program);
  return {.arguments = {program, "--port", "0", "--unixsocket", socket, "--unixsocketperm", "600",
                        "--save", "", "--dir", testbed.folder(), "--loglevel", "warning"},
          .network_namespace = testbed.switch_namespace().fd()};
}

}  // namespace

// Debian's redis-tools has the program, and redis-server adds only a link to it and a service.
std::filesystem::path need_redis_server() {
  const std::optional<std::filesystem::path> server = os::find_program("redis-server");
  return server ? *server : os::need_program("redis-check-rdb", "redis-tools");
}

SonicFabric::SonicSwitch::SonicSwitch(const FabricView& view, Testbed& testbed, NodeId own_node)
    : node(own_node),
      server("the Redis of " + view.topology().node(node).name,
             redis_command(socket_of(view, testbed, node, ".redis"), testbed),
             socket_of(view, testbed, node, ".redis")),
      agent("the agent of " + view.topology().node(node).name,
            {.arguments = {os::own_program("bin/weir"), "agent", "switch", "--write", "--redis",
                           server.address(), "--sflow-port",
                           std::to_string(sflow_port_of(view.topology(), node)), "--listen",
                           "unix:" + socket_of(view, testbed, node, ".agent").string()},
             .network_namespace = testbed.switch_namespace().fd()},
            socket_of(view, testbed, node, ".agent")),
      redis(server.address()),
      databases(testbed.context().scenario, node, redis),
      orchestrator(view, node, redis) {}

SonicFabric::SonicFabric(const FabricView& view, Testbed& testbed, sdn::QueueTable& queues,
                         Time restart_after, Warn warn)
    : view_(view),
      testbed_(testbed),
      queues_(queues),
      restart_after_(restart_after),
      warn_(std::move(warn)),
      flows_(testbed.folder(), view.topology()),
      vlans_(view.topology()) {
  const Topology& topology = view.topology();
  start_sflow();
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node)
    switches_.emplace_back(view, testbed, node);
  if (view.settings().nic_tuning) write_host_policy();
  for (NodeId host = 0; view.settings().nic_tuning && host < topology.host_count(); ++host)
    hosts_.emplace_back(testbed.folder(), topology.node(host).name);
  for (SonicSwitch& each : switches_) {
    each.server.await_listening();
    boot(each);
    each.agent.await_listening();
  }
  for (HostAgent& host : hosts_) host.process().await_listening();
}

void SonicFabric::write_host_policy() const {
  os::replace_file(
      testbed_.folder() / kHostPolicyFile,
      formats::policy_file_of(formats::load_fabric(testbed_.folder() / kScenarioInForce)));
}

// OVS samples a frame only on the bridge by which it enters, which is always the trunk's.
void SonicFabric::start_sflow() {
  {
    const NetworkNamespace::Visit visit(testbed_.switch_namespace());
    bring_up("lo");
    sflow_.emplace(kOvsSflowPort);
  }
  testbed_.ovs().configure(
      {"--", "--id=@s", "create", "sflow", "agent=127.0.0.1", "header=128", "polling=0",
       fmt::format("target=\"127.0.0.1:{}\"", kOvsSflowPort),
       fmt::format("sampling={}", sflow_sampling_rate(view_.topology().slowest_rate())), "--",
       "set", "bridge", kTrunkBridge, "sflow=@s"});
}

// There its VLAN tag names the port that it is for.
void SonicFabric::relay_sflow() {
  for (agent::PacketSample& sample : sflow_->receive()) {
    std::vector<uint8_t>& header = sample.header;
    if (header.size() < kVlanTagAt + kVlanTagSize ||
        load_big_endian(header, kVlanTagAt, 2) != 0x8100)
      continue;
    const PortId port = vlans_.port_of(load_big_endian(header, kVlanTagAt + 2, 2) & 0xfffU);
    if (port == kNoPort) continue;
    header.erase(header.begin() + kVlanTagAt, header.begin() + kVlanTagAt + kVlanTagSize);
    sample.frame_length -= kVlanTagSize;
    sample.input = interface_index_of(view_.topology(), port);
    sflow_->send(sflow_port_of(view_.topology(), view_.owner(port)), sample);
  }
}

std::vector<std::string> SonicFabric::controller_options() {
  std::vector<std::string> options{"--write"};
  const auto add = [&](const char* option, NodeId node, const KeptProcess& agent) {
    options.insert(options.end(),
                   {option, view_.topology().node(node).name + '=' + agent.address()});
  };
  for (const SonicSwitch& each : switches_) add("--switch", each.node, each.agent);
  for (NodeId host = 0; host < hosts_.size(); ++host) add("--agent", host, hosts_[host].process());
  return options;
}

void SonicFabric::with_databases(SonicSwitch& each, const std::function<void()>& use) {
  try {
    if (each.server.is_running()) use();
  } catch (const RunError&) {
    each.server.end();
  }
}

void SonicFabric::boot(SonicSwitch& each) {
  each.redis = agent::Redis(each.server.address());
  each.orchestrator.forget_thresholds();
  with_databases(each, [&] {
    each.databases.boot();
    each.databases.publish_routes(flows_.routing());
  });
}

void SonicFabric::route(const sdn::Routes& routes) {
  testbed_.trunk().change_flows([&] { flows_.route(routes); });
  for (SonicSwitch& each : switches_)
    with_databases(each, [&] { each.databases.publish_routes(flows_.routing()); });
}

void SonicFabric::tend(Time now) {
  for (SonicSwitch& each : switches_) {
    if (each.server.tend(now, restart_after_, warn_)) boot(each);
    each.agent.tend(now, restart_after_, warn_);
  }
  for (HostAgent& host : hosts_) host.process().tend(now, restart_after_, warn_);
}

void SonicFabric::publish(const FabricReading& reading) {
  relay_sflow();
  for (size_t i = 0; i < switches_.size(); ++i) {
    if (reading.switches[i])
      with_databases(switches_[i], [&] { switches_[i].databases.publish(*reading.switches[i]); });
  }
  for (NodeId host = 0; host < hosts_.size(); ++host) {
    if (const uint64_t cnps = reading.nics[host].cnps.value_or(0); cnps > 0)
      hosts_[host].count_cnps(cnps);
  }
}

void SonicFabric::write_thresholds(const Orchestrator::Changes& changes) {
  std::vector<ThresholdChange> writes;
  if (!changes.thresholds.empty()) queues_.refresh(true);
  for (const auto& [index, wanted] : changes.thresholds) {
    const auto port = static_cast<PortId>(index / view_.policy().class_count());
    const auto id = static_cast<ClassId>(index % view_.policy().class_count());
    const std::optional<Thresholds> present = queues_.present({port, id});
    if (present && present != wanted)
      writes.push_back({{.port = port, .traffic_class = id, .thresholds = *present}, wanted, ""});
  }
  if (!writes.empty()) queues_.write(writes);
}

void SonicFabric::follow_writes(Fabric& fabric) {
  const Topology& topology = view_.topology();
  for (SonicSwitch& each : switches_) {
    Orchestrator::Changes changes;
    with_databases(each, [&] { each.orchestrator.follow(changes); });
    write_thresholds(changes);
    if (changes.pins.empty()) continue;
    testbed_.trunk().change_flows([&] {
      for (const auto& [key, egress] : changes.pins) {
        const std::optional<PortId> source = nic_with_address(topology, key.source);
        const std::optional<PortId> destination = nic_with_address(topology, key.destination);
        if (!source || !destination) continue;
        flows_.pin(each.node,
                   {.destination = *destination,
                    .udp_source_port = key.udp_source_port,
                    .path = {*source}},
                   egress);
      }
    });
  }
  for (NodeId host = 0; host < hosts_.size(); ++host)
    fabric.tune(host, hosts_[host].tuning(view_.policy()));
}

void SonicFabric::follow_policy() {
  for (SonicSwitch& each : switches_) boot(each);
  if (!hosts_.empty()) write_host_policy();
  for (HostAgent& host : hosts_) host.process().restart();
}

}  // namespace weir::lab
