#include "weir/agent/switch/switch_reader.h"

#include "weir/core/error.h"
#include "weir/formats/dumps/sonic_names.h"

namespace weir::agent {
namespace {

constexpr std::chrono::minutes kDescriptionLasts{1};
constexpr std::chrono::minutes kIdleFlowLasts{1};
constexpr size_t kMostSampledFlows = 16'384;

}  // namespace

SwitchReader::SwitchReader(Redis& redis, std::optional<uint16_t> sflow_port) : redis_(redis) {
  if (sflow_port) sflow_.emplace(*sflow_port);
}

const formats::dumps::SwitchTables& SwitchReader::tables() {
  // A switch that starts again, or splits a port, has other ids.
  Hash oids = redis_.hash(Db::counters, formats::dumps::kPortOids);
  if (oids.empty()) {
    tables_.reset();
    throw RunError(
        "COUNTERS_DB has no ports; wait for the switch to start, or run `counterpoll port enable`");
  }
  if (tables_ && oids == port_oids_ && SwitchClock::now() < described_at_ + kDescriptionLasts)
    return *tables_;
  tables_.emplace(redis_);
  ports_.clear();
  for (const auto& [name, row] : redis_.table(Db::state, "PORT_INDEX_TABLE|")) {
    const auto index = formats::dumps::number_in<uint32_t>(row, "index");
    if (const std::optional<uint32_t> port = tables_->find_port(name); port && index)
      ports_[*index] = *port;
  }
  port_oids_ = std::move(oids);
  described_at_ = SwitchClock::now();
  return *tables_;
}

void SwitchReader::take_samples() {
  if (!sflow_) return;
  const SwitchClock::time_point now = SwitchClock::now();
  std::erase_if(flows_,
                [&](const auto& flow) { return now - flow.second.last_seen > kIdleFlowLasts; });
  for (const PacketSample& sample : sflow_->receive()) {
    const std::optional<SampledRoce> roce = roce_in(sample.header);
    if (!roce ||
        (flows_.size() == kMostSampledFlows && !flows_.contains({roce->key, sample.input})))
      continue;
    Flow& flow = flows_[{roce->key, sample.input}];
    const uint64_t bytes = uint64_t{sample.frame_length} * sample.sampling_rate;
    // A flow's CNPs have its addresses and port, and a DSCP of their own.
    if (flow.bytes == 0 || sample.frame_length > sample.header.size() + 4) flow.dscp = roce->dscp;
    flow.bytes += bytes;
    flow.last_seen = now;
  }
}

// Only chips that are polled in bulk get a stamp. On others, totals that have not moved are an old
// poll's, until the next is overdue. SONiC's stamps are of this clock too.
uint64_t SwitchReader::guess_poll_time(const SwitchReading& reading, PriorityMask priorities) {
  uint64_t bytes = 0;
  for (const QueueReading& queue : reading.queues)
    bytes += queue.counters[SwitchCounter::sent_bytes].value_or(0);
  const std::chrono::nanoseconds interval(to_ns(tables_->description().queue_interval));
  const SwitchClock::time_point now = SwitchClock::now();
  Poll& poll = polls_[priorities];
  if (bytes != poll.bytes || now - poll.seen_at > interval * 3 / 2) poll = {bytes, now};
  return static_cast<uint64_t>(std::chrono::nanoseconds(poll.seen_at.time_since_epoch()).count());
}

SwitchReading SwitchReader::read(PriorityMask priorities) {
  SwitchReading reading = tables().read(priorities);
  if (reading.clock_ns == 0 && !redis_.hash(Db::counters, formats::dumps::kTimeStamps)
                                    .contains(formats::dumps::kQueueTimeStamp)) {
    reading.clock_ns = guess_poll_time(reading, priorities);
  }
  take_samples();
  for (const auto& [place, flow] : flows_) {
    if (const auto port = ports_.find(place.second); port != ports_.end())
      reading.flows.push_back({place.first, port->second, flow.dscp, flow.bytes});
  }
  return reading;
}

std::optional<SwitchClock::time_point> SwitchReader::last_seen(const FlowKey& flow) const {
  std::optional<SwitchClock::time_point> latest;
  for (auto next = flows_.lower_bound({flow, 0}); next != flows_.end() && next->first.first == flow;
       ++next)
    latest = std::max(latest, std::optional(next->second.last_seen));
  return latest;
}

}  // namespace weir::agent
