#include "weir/lab/sonic/orchestrator.h"

#include <cmath>
#include <set>

#include "weir/core/ip_address.h"
#include "weir/formats/dumps/sonic_names.h"
#include "weir/lab/sonic/switch_databases.h"

namespace weir::lab {
namespace {

using agent::Db;
using agent::Hash;
using agent::Redis;
using formats::dumps::asic_key;
using formats::dumps::number_in;
using formats::dumps::text_in;

// What ASIC_DB would hold for the profile. Empty if SONiC would drop it.
Hash ramp_in_chip(const Hash& profile) {
  namespace dumps = formats::dumps;
  for (const auto& [field, value] : profile) {
    const std::string rest = field.substr(field.find('_') + 1);
    if (field != "ecn" && !field.starts_with("wred_") && rest != "min_threshold" &&
        rest != "max_threshold" && rest != "drop_probability")
      return {};
  }
  const auto kmin = number_in<uint32_t>(profile, dumps::kConfigKmin);
  const auto kmax = number_in<uint32_t>(profile, dumps::kConfigKmax);
  const auto percent = number_in<uint8_t>(profile, dumps::kConfigPmax);
  if (!kmin || !kmax || !percent || *kmin > *kmax || *percent > 100) return {};
  return {{dumps::kAsicKmin, std::to_string(*kmin)},
          {dumps::kAsicKmax, std::to_string(*kmax)},
          {dumps::kAsicPmax, std::to_string(*percent)}};
}

Hash buffer_in_chip(const Hash& profile) {
  const auto exponent = number_in<int>(profile, formats::dumps::kConfigAlpha);
  if (!exponent || std::exp2(*exponent) < kMinPfcAlpha || std::exp2(*exponent) > kMaxPfcAlpha)
    return {};
  return {{formats::dumps::kAsicAlpha, std::to_string(*exponent)}};
}

std::string entry_key(const FlowKey& flow) {
  const uint64_t number =
      hash_of((uint64_t{flow.source} << 32U) | flow.destination, flow.udp_source_port);
  return asic_key("ACL_ENTRY", fmt::format("oid:0x8{:012x}", number >> 16U));
}

}  // namespace

void Orchestrator::follow(Changes& changes) {
  std::vector<Redis::Command> asic;
  follow_queues(changes, asic);
  follow_pins(changes, asic);
  redis_.run(Db::asic, asic);
}

// SONiC rounds Pmax and alpha. While they are as the policy's round, the port keeps the exact ones.
Thresholds Orchestrator::thresholds_of(const Queue& queue, PortId port, ClassId id) const {
  Thresholds thresholds = view_.initial_thresholds(port, id);
  if (!queue.ramp.empty()) {
    const int64_t percent = *number_in<int64_t>(queue.ramp, formats::dumps::kAsicPmax);
    thresholds.kmin = Bytes(*number_in<int64_t>(queue.ramp, formats::dumps::kAsicKmin));
    thresholds.kmax = Bytes(*number_in<int64_t>(queue.ramp, formats::dumps::kAsicKmax));
    if (percent != std::lround(100 * thresholds.pmax))
      thresholds.pmax = static_cast<double>(percent) / 100;
  }
  const auto exponent = number_in<int>(queue.buffer, formats::dumps::kAsicAlpha);
  if (exponent && *exponent != std::ilogb(thresholds.pfc_alpha))
    thresholds.pfc_alpha = std::exp2(*exponent);
  return thresholds;
}

void Orchestrator::follow_queues(Changes& changes, std::vector<Redis::Command>& asic) {
  const Topology& topology = view_.topology();
  auto ramps = redis_.table(Db::config, "WRED_PROFILE|");
  auto buffers = redis_.table(Db::config, "BUFFER_PROFILE|");
  auto queue_rows = redis_.table(Db::config, "QUEUE|");
  auto group_rows = redis_.table(Db::config, "BUFFER_PG|");
  for (const PortId port : topology.node(node_).ports) {
    for (ClassId id = 0; id < view_.policy().class_count(); ++id) {
      const Priority priority = view_.policy().classes[id].priority;
      const uint32_t index = topology.port(port).index;
      const std::string cell =
          fmt::format("{}|{}", formats::counters::sonic_port_name(topology, port), priority);
      const size_t written = asic.size();
      const auto bind = [&](Hash& applied, const Hash& wanted, const std::string& owner,
                            const char* field, const char* type) {
        if (wanted.empty() || std::exchange(applied, wanted) == wanted) return;
        const std::string oid =
            fmt::format("oid:0x{:x}", hash_of(std::hash<std::string>()(owner), 0) >> 8U);
        asic.insert(asic.end(),
                    {Redis::set(asic_key(type, oid), wanted), Redis::set(owner, {{field, oid}})});
      };
      Queue& queue = queues_[view_.index(port, id)];
      bind(queue.ramp, ramp_in_chip(ramps[text_in(queue_rows[cell], "wred_profile")]),
           asic_key("QUEUE", queue_oid(index, priority)), formats::dumps::kWredOfQueue, "WRED");
      bind(queue.buffer, buffer_in_chip(buffers[text_in(group_rows[cell], "profile")]),
           asic_key("INGRESS_PRIORITY_GROUP", group_oid(index, priority)),
           formats::dumps::kProfileOfGroup, "BUFFER_PROFILE");
      if (asic.size() > written)
        changes.thresholds.emplace_back(view_.index(port, id), thresholds_of(queue, port, id));
    }
  }
}

std::optional<PortId> Orchestrator::next_hop_of(const agent::PinRule& rule) const {
  for (const PortId port : view_.topology().node(node_).ports) {
    if (formats::counters::sonic_port_name(view_.topology(), port) == rule.port &&
        neighbour_address(view_.topology(), port) == rule.next_hop)
      return port;
  }
  return std::nullopt;
}

void Orchestrator::follow_pins(Changes& changes, std::vector<Redis::Command>& asic) {
  std::map<FlowKey, PortId> wanted;
  if (text_in(redis_.hash(Db::config, agent::kPinTable), "type") == "L3") {
    for (const auto& [name, row] : redis_.table(Db::config, agent::kPinRules)) {
      const std::optional<agent::PinRule> rule = agent::PinRule::of(row);
      if (const auto port = rule ? next_hop_of(*rule) : std::nullopt) wanted[rule->flow] = *port;
    }
  }
  for (const auto& [flow, port] : pins_) {
    if (wanted.contains(flow)) continue;
    asic.push_back(Redis::remove(entry_key(flow)));
    changes.pins.emplace_back(flow, std::nullopt);
  }
  for (const auto& [flow, port] : wanted) {
    if (pins_.contains(flow) && pins_.at(flow) == port) continue;
    const auto exactly = [](uint32_t address) {
      return to_string(IpAddress::v4(address)) + "&mask:255.255.255.255";
    };
    const std::string next_hop = fmt::format("oid:0x4{:012x}", port + 1);
    asic.push_back(
        Redis::set(asic_key("NEXT_HOP", next_hop),
                   {{formats::dumps::kAsicNextHop, neighbour_address(view_.topology(), port)}}));
    asic.push_back(Redis::set(
        entry_key(flow),
        {{formats::dumps::kAsicSource, exactly(flow.source)},
         {formats::dumps::kAsicDestination, exactly(flow.destination)},
         {formats::dumps::kAsicSourcePort, fmt::format("{}&mask:0xffff", flow.udp_source_port)},
         {formats::dumps::kAsicRedirect, next_hop}}));
    changes.pins.emplace_back(flow, port);
  }
  pins_ = std::move(wanted);
}

}  // namespace weir::lab
