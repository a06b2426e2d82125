#include "weir/formats/scenario/recording.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/formats/scenario/patterns.h"
#include "weir/formats/scenario/recording_lines.h"

namespace weir::formats {
namespace {

PortId read_recorded_nic(const Setting& item, const keys::Row& host_key,
                         const keys::Key<uint32_t>& nic_key, const Topology& topology) {
  const std::vector<PortId>& nics = topology.node(read_host(item.at(host_key), topology)).ports;
  return nics[item.get(nic_key.up_to(static_cast<uint32_t>(nics.size() - 1)))];
}

Recording::Connection read_recorded_connection(const Setting& item, const Scenario& scenario) {
  const auto& key = item.allow<keys::RecordedConnection>();
  return {{read_recorded_nic(item, key.from, key.from_nic, scenario.topology),
           read_recorded_nic(item, key.to, key.to_nic, scenario.topology)},
          static_cast<uint16_t>(item.get(key.udp_port)),
          std::min(Bytes(item.get(key.mtu)), scenario.transport.mtu),
          item.given(key.timeout).value_or(Time()),
          static_cast<uint8_t>(item.get(key.reads_at_once))};
}

template <class Value>
void put_value(Node& mapping, const keys::Row& key, const Value& value) {
  mapping.child(key.name).replace_with({.kind = Node::Kind::scalar, .text = keys::as_text(value)});
}

Node connection_node(const Recording::Connection& connection, const Topology& topology) {
  const auto& key = keys::of<keys::RecordedConnection>();
  const auto [from, to] = connection.nics;
  Node node{.kind = Node::Kind::mapping};
  put_value(node, key.from, topology.owner_name(from));
  put_value(node, key.to, topology.owner_name(to));
  if (topology.port(from).index != 0) put_value(node, key.from_nic, topology.port(from).index);
  if (topology.port(to).index != 0) put_value(node, key.to_nic, topology.port(to).index);
  put_value(node, key.udp_port, connection.udp_source_port);
  put_value(node, key.mtu, connection.mtu.count());
  if (connection.timeout != Time())
    put_value(node, key.timeout, std::min(connection.timeout, keys::kLongestRecordedTimeout));
  if (connection.reads_at_once != kMostReadsAtOnce)
    put_value(node, key.reads_at_once, connection.reads_at_once);
  return node;
}

}  // namespace

Patterns read_patterns(const WorkloadSource& source, const keys::RecordedRequests& key) {
  const Setting& section = source.section;
  const Scenario& scenario = source.scenario;
  if (!scenario.transport.is_reliable_connection()) {
    section.fail(
        fmt::format("a recording is of RC queue pairs, which {} lacks; use roce or infiniband",
                    name_of(scenario.transport.kind)));
  }
  Recording recording;
  if (const std::optional<Setting> list = section.optional(key.connections)) {
    for (const Setting& item : list->items())
      recording.connections.push_back(read_recorded_connection(item, scenario));
  }
  if (const std::optional<Setting> requests = section.optional(key.requests))
    read_requests(*requests, scenario.topology, recording);
  if (const std::optional<Setting> frames = section.optional(key.frames))
    read_frames(*frames, scenario, recording);
  if (scenario.transport.kind == TransportKind::infiniband) recording.frames.clear();
  recording.tail = section.get(key.tail);
  const auto last = static_cast<uint32_t>(std::max<size_t>(1, recording.requests.size()) - 1);
  recording.last_done = section.given(key.tail_after.up_to(last)).value_or(last);
  return {std::make_shared<Replay>(std::move(recording), scenario.topology)};
}

void put_recording(const Recording& recording, const Topology& topology, Node& workload) {
  const auto& key = keys::of<keys::RecordedRequests>();
  workload.children.remove_if(
      [](const Node& child) { return keys::of<keys::RealPrograms>().allows(child.key); });
  put_value(workload, keys::of<keys::Workload>().kind, key.title);
  put_value(workload, key.tail, recording.tail);
  if (!recording.requests.empty()) {
    put_value(workload, key.tail_after, recording.last_done);
    Node& list = workload.child(key.connections.name);
    list.kind = Node::Kind::list;
    for (const Recording::Connection& connection : recording.connections)
      list.children.push_back(connection_node(connection, topology));
    put_value(workload, key.requests, requests_text(recording));
  }
  if (!recording.frames.empty()) put_value(workload, key.frames, frames_text(recording, topology));
}

}  // namespace weir::formats
