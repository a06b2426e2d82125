#include "weir/formats/counters/recording.h"

#include <utility>

#include "weir/formats/counters/messages.h"

namespace weir::formats::counters {
namespace {

std::string recording_line(const nlohmann::json& entry) {
  return entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

bool holds_packets(const QueueReading& queue) {
  return queue.counters[SwitchCounter::occupancy].value_or(0) +
             queue.counters[SwitchCounter::watchdog].value_or(0) >
         0;
}

}  // namespace

RecordingWriter::RecordingWriter()
    : text_(recording_line({{"format", kRecordingFormat}, {"recording", kRecordingKind}})) {}

void RecordingWriter::add(const SwitchDescription& description) {
  text_ += recording_line({{"description", encode(description)}});
}

void RecordingWriter::add(const std::string& switch_name, SwitchReading reading) {
  const SwitchReading last = std::exchange(last_[switch_name], reading);
  size_t place = 0;
  for (const QueueReading& queue : std::exchange(reading.queues, {})) {
    if (place >= last.queues.size() || queue != last.queues[place] || holds_packets(queue))
      reading.queues.push_back(queue);
    ++place;
  }
  std::map<std::pair<FlowKey, uint32_t>, uint64_t> totals;
  for (const FlowReading& flow : last.flows) totals[{flow.key, flow.ingress}] = flow.bytes;
  std::erase_if(reading.flows, [&](const FlowReading& flow) {
    return totals[{flow.key, flow.ingress}] == flow.bytes;
  });
  text_ += recording_line({{"switch", switch_name},
                           {"time_us", to_ns(reading.at) / 1000},
                           {"reading", encode(reading)}});
}

void RecordingWriter::add(const std::string& nic_name, Time at, const NicCounters& counters) {
  text_ +=
      recording_line({{"nic", nic_name}, {"time_us", to_ns(at) / 1000}, {"counters", counters}});
}

std::string recording_of_run(const FabricConfig& fabric, std::span<const FabricReading> readings) {
  const Topology& topology = fabric.topology;
  RecordingWriter writer;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node)
    writer.add(describe_switch(topology, node));
  for (const FabricReading& round : readings) {
    for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
      if (const auto& reading = round.switches[node - topology.host_count()])
        writer.add(topology.node(node).name, *reading);
    }
  }
  return writer.text();
}

}  // namespace weir::formats::counters
