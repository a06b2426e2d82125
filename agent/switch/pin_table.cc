#include "weir/agent/switch/pin_table.h"

#include <boost/algorithm/string.hpp>

#include "weir/core/error.h"
#include "weir/core/ip_address.h"
#include "weir/core/parse_number.h"
#include "weir/formats/dumps/sonic_names.h"

namespace weir::agent {
namespace {

namespace dumps = formats::dumps;

// No chip's limit is known, and other users of ACLs need room too.
constexpr size_t kMostPins = 256;
constexpr std::chrono::minutes kIdlePinLasts{5};
constexpr std::chrono::seconds kAdoptionPeriod{10};

std::string dotted(uint32_t address) { return to_string(IpAddress::v4(address)); }

std::string rule_key(const FlowKey& flow) {
  return fmt::format("{}{:08X}_{:08X}_{}", kPinRules, flow.source, flow.destination,
                     flow.udp_source_port);
}

std::optional<FlowKey> flow_in(const Hash& row, const char* source, const char* destination,
                               const char* source_port) {
  const std::string port = dumps::text_in(row, source_port);
  const auto from = dumps::parse_ipv4(dumps::text_in(row, source));
  const auto to = dumps::parse_ipv4(dumps::text_in(row, destination));
  const auto number = parse_number<uint16_t>(port.substr(0, port.find('&')));
  return from && to && number ? std::optional(FlowKey{*from, *to, *number}) : std::nullopt;
}

}  // namespace

std::optional<PinRule> PinRule::of(const Hash& row) {
  const std::optional<FlowKey> flow = flow_in(row, "SRC_IP", "DST_IP", "L4_SRC_PORT");
  const std::string target = dumps::text_in(row, "REDIRECT_ACTION");
  const size_t at = target.find('@');
  if (!flow || at == std::string::npos) return std::nullopt;
  return PinRule{*flow, target.substr(0, at), target.substr(at + 1)};
}

// The longest prefix that has the flow's destination.
Hash PinTable::route_of(Pin& pin) {
  if (Hash known = redis_.hash(Db::appl, pin.route); !known.empty()) return known;
  const uint32_t address = pin.rule.flow.destination;
  std::vector<std::string> keys{"ROUTE_TABLE:" + dotted(address)};
  for (int length = 32; length >= 0; --length) {
    const auto mask = static_cast<uint32_t>(~uint64_t{0} << static_cast<unsigned>(32 - length));
    keys.push_back(fmt::format("ROUTE_TABLE:{}/{}", dotted(address & mask), length));
  }
  const std::vector<Hash> routes = redis_.hashes(Db::appl, keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    pin.route = keys[i];
    if (!routes[i].empty()) return routes[i];
  }
  return {};
}

std::optional<std::string> PinTable::why_dead(Pin& pin) {
  const PinRule& rule = pin.rule;
  const std::vector<Hash> rows = redis_.hashes(
      Db::appl, std::array{"PORT_TABLE:" + rule.port,
                           fmt::format("NEIGH_TABLE:{}:{}", rule.port, rule.next_hop)});
  if (dumps::text_in(rows[0], "oper_status") != "up") return rule.port + " is down";
  if (rows[1].empty()) return fmt::format("{} has no neighbour {}", rule.port, rule.next_hop);
  Hash route = route_of(pin);
  if (route.contains("nexthop_group"))
    route = redis_.hash(Db::appl, "NEXTHOP_GROUP_TABLE:" + route["nexthop_group"]);
  std::vector<std::string> ports;
  boost::split(ports, route["ifname"], boost::is_any_of(","));
  if (std::ranges::count(ports, rule.port) != 0) return std::nullopt;
  return fmt::format("no route to {} leads out of {}", dotted(rule.flow.destination), rule.port);
}

void PinTable::pin(const FlowKey& flow, const std::string& port, bool is_dry) {
  const dumps::SwitchTables& tables = reader_.tables();
  const std::optional<uint32_t> place = tables.find_port(port);
  if (!place) throw RunError("the switch has no such port");
  const std::vector<uint32_t>& neighbours = tables.description().ports[*place].addresses;
  if (neighbours.size() != 1)
    throw RunError(port + " has no one IPv4 neighbour of its own; pins need routed ports");
  if (pins_.size() == kMostPins && !pins_.contains(flow))
    throw RunError(fmt::format("the switch has {} pins, which is the limit", kMostPins));
  Pin added{{flow, dotted(neighbours.front()), port},
            SwitchClock::now(),
            SwitchClock::now() + confirm_within_};
  if (const std::optional<std::string> obstacle = why_dead(added)) throw RunError(*obstacle);
  if (is_dry) return;

  std::vector<Redis::Command> commands;
  if (redis_.hash(Db::config, kPinTable).empty()) {
    // An ACL table cannot be bound to a member of a port channel.
    const std::vector<std::string> members = redis_.keys(Db::config, "PORTCHANNEL_MEMBER|");
    std::vector<std::string> bound;
    for (const formats::counters::PortDescription& each : tables.description().ports) {
      const auto is_its_row = [&](const std::string& key) {
        return key.ends_with('|' + each.name);
      };
      if (std::ranges::none_of(members, is_its_row)) bound.push_back(each.name);
    }
    commands.push_back(Redis::set(kPinTable, {{"type", "L3"},
                                              {"stage", "ingress"},
                                              {"policy_desc", "Paths that Weir has pinned"},
                                              {"ports@", boost::join(bound, ",")}}));
  }
  commands.push_back(Redis::set(
      rule_key(flow), {{"PRIORITY", "9000"},
                       {"SRC_IP", dotted(flow.source) + "/32"},
                       {"DST_IP", dotted(flow.destination) + "/32"},
                       {"IP_PROTOCOL", "17"},
                       {"L4_SRC_PORT", std::to_string(flow.udp_source_port)},
                       {"L4_DST_PORT", std::to_string(kRocePort)},
                       {"REDIRECT_ACTION", fmt::format("{}@{}", added.rule.next_hop, port)}}));
  pins_.insert_or_assign(flow, std::move(added));
  redis_.run(Db::config, commands);
}

void PinTable::release(const FlowKey& flow) {
  redis_.run(Db::config, std::array{Redis::remove(rule_key(flow))});
  pins_.erase(flow);
  // While it is bound to a port, SONiC will not put that in a port channel.
  if (pins_.empty()) redis_.run(Db::config, std::array{Redis::remove(kPinTable)});
}

void PinTable::adopt() {
  std::map<FlowKey, Pin> present;
  for (const auto& [name, row] : redis_.table(Db::config, kPinRules)) {
    const std::optional<PinRule> rule = PinRule::of(row);
    if (!rule || rule_key(rule->flow) != kPinRules + name) continue;
    const auto known = pins_.find(rule->flow);
    present.emplace(rule->flow,
                    known != pins_.end() && known->second.rule == *rule
                        ? known->second
                        : Pin{*rule, SwitchClock::now(), SwitchClock::now() + confirm_within_});
    present.at(rule->flow).route.clear();  // a longer prefix may have come
  }
  pins_ = std::move(present);
  next_adoption_ = SwitchClock::now() + kAdoptionPeriod;
}

// ASIC_DB also holds every route, so each call searches only a page of it.
void PinTable::confirm() {
  if (std::ranges::none_of(pins_, [](const auto& pin) { return pin.second.deadline.has_value(); }))
    return;
  if (cursor_ == "0") search_began_ = SwitchClock::now();
  const std::vector<std::string> page =
      redis_.scan(Db::asic, dumps::asic_key("ACL_ENTRY", ""), cursor_);
  for (const Hash& entry : redis_.hashes(Db::asic, page)) {
    const auto flow =
        flow_in(entry, dumps::kAsicSource, dumps::kAsicDestination, dumps::kAsicSourcePort);
    const auto pin = flow ? pins_.find(*flow) : pins_.end();
    if (pin == pins_.end() || !pin->second.deadline) continue;
    const Hash next_hop = redis_.hash(
        Db::asic, dumps::asic_key("NEXT_HOP", dumps::text_in(entry, dumps::kAsicRedirect)));
    if (dumps::text_in(next_hop, dumps::kAsicNextHop) == pin->second.rule.next_hop)
      pin->second.deadline.reset();
  }
  if (cursor_ == "0") last_whole_search_began_ = search_began_;
}

void PinTable::tend() {
  const SwitchClock::time_point now = SwitchClock::now();
  if (now >= next_adoption_) adopt();
  confirm();
  std::map<FlowKey, std::string> ended;
  for (auto& [flow, pin] : pins_) {
    pin.last_use = std::max(pin.last_use, reader_.last_seen(flow).value_or(pin.last_use));
    if (const std::optional<std::string> why = why_dead(pin)) {
      ended[flow] = *why;
    } else if (pin.deadline && last_whole_search_began_ >= *pin.deadline) {
      ended[flow] = "it did not reach the chip; orchagent's log says why";
    } else if (now - pin.last_use > kIdlePinLasts) {
      ended[flow] = "sFlow has not shown the flow for 5 minutes";
    }
  }
  for (const auto& [flow, why] : ended) {
    release(flow);
    complain_(fmt::format("the pin of {} to {} was released, since {}", dotted(flow.source),
                          dotted(flow.destination), why));
  }
}

}  // namespace weir::agent
