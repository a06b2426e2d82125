#include "weir/sdn-controller/daemon/agent_queue_pairs.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "weir/core/topology/addresses.h"
#include "weir/json/message_reader.h"

namespace weir::sdn {

AgentQueuePairs::QueuePair* AgentQueuePairs::find(uint16_t udp_source_port,
                                                  const std::string& device, uint32_t number) {
  for (auto [next, end] = by_port_.equal_range(udp_source_port); next != end; ++next) {
    if (next->second.number == number && next->second.device == device) return &next->second;
  }
  return nullptr;
}

void AgentQueuePairs::update_counts(const Json& queue_pairs, bool keeps_limits) {
  std::multimap<uint16_t, QueuePair> told;
  for (const Json& item : queue_pairs) {
    const MessageReader in(item);
    const auto total = [&](const char* key) {
      return static_cast<uint64_t>(MessageReader::checked(key, in.at(key), 0, 1e19));
    };
    const auto port = static_cast<uint16_t>(in.index("udp_source_port", 1U << 16U));
    QueuePair pair{.device = in.text("dev"),
                   .number = in.index("qp", 1U << 24U),
                   .peer = IpAddress::parse(in.text("peer"))};
    const Counts counted{total("sent_bytes"), total("cnps")};
    // Counts that fall are a new queue pair's.
    if (const QueuePair* known = find(port, pair.device, pair.number);
        known != nullptr && counted.sent_bytes >= known->counted.sent_bytes &&
        counted.cnps >= known->counted.cnps)
      pair = *known;
    pair.counted = counted;
    pair.has_new_counts = true;
    pair.rate = Rate(static_cast<int64_t>(total("rate_bps")));
    if (!keeps_limits) pair.limit = Rate(static_cast<int64_t>(total("limit_bps")));
    told.emplace(port, std::move(pair));
  }
  by_port_ = std::move(told);
}

bool AgentQueuePairs::complete(const Topology& topology, std::span<FlowSample* const> flows) {
  // What tells a queue pair, from the surest down: its number, its peer, and its port alone.
  const auto by_number = [](const FlowSample& flow, const QueuePair& pair) {
    return flow.qp_number == pair.number;
  };
  const auto by_peer = [&](const FlowSample& flow, const QueuePair& pair) {
    return flow.qp_number.value_or(pair.number) == pair.number &&
           pair.peer == IpAddress::v4(ip_address(topology, flow.destination));
  };
  const auto by_port = [&](const FlowSample& flow, const QueuePair& /*pair*/) {
    return !flow.qp_number && by_port_.count(flow.udp_source_port) == 1;
  };
  constexpr int kMatched = -1;
  std::vector<FlowSample*> unmatched(flows.begin(), flows.end());
  std::map<const QueuePair*, QpId> matched;
  bool has_limits = false;
  const auto match = [&](const auto& fits) {
    std::map<QueuePair*, std::vector<FlowSample*>> claims;
    std::map<const FlowSample*, int> fitting;
    for (FlowSample* flow : unmatched) {
      for (auto [next, end] = by_port_.equal_range(flow->udp_source_port); next != end; ++next) {
        if (matched.contains(&next->second) || !fits(*flow, next->second)) continue;
        claims[&next->second].push_back(flow);
        ++fitting[flow];
      }
    }
    for (const auto& [pair, claimants] : claims) {
      if (claimants.size() != 1 || fitting[claimants[0]] != 1) continue;
      matched[pair] = claimants[0]->id;
      fill(*pair, *claimants[0]);
      has_limits |= pair->limit != Rate();
      fitting[claimants[0]] = kMatched;
    }
    std::erase_if(unmatched, [&](const FlowSample* flow) { return fitting[flow] == kMatched; });
  };
  match(by_number);
  match(by_peer);
  match(by_port);
  // A limit goes by the last round that told of its flow.
  std::set<QpId> told;
  for (const FlowSample* flow : flows) told.insert(flow->id);
  for (auto& [port, pair] : by_port_) {
    if (pair.flow && told.contains(*pair.flow)) pair.flow.reset();
    if (const auto found = matched.find(&pair); found != matched.end()) pair.flow = found->second;
  }
  return has_limits;
}

void AgentQueuePairs::fill(QueuePair& pair, FlowSample& flow) {
  const auto supply = [&](Figure figure, auto& member, auto value) {
    if (!flow.knows({figure})) member = value;
    flow.unknown.remove({figure});
  };
  flow.unknown.add({Figure::limit});  // the agent knows it best
  supply(Figure::limit, flow.limit, pair.limit);
  supply(Figure::rate, flow.rate, pair.rate);
  ++pair.rounds;
  // Counts that have not been read again do not show that nothing was sent.
  if (!std::exchange(pair.has_new_counts, false)) return;
  const uint64_t rounds = std::exchange(pair.rounds, 0);
  const std::optional<Counts> before = std::exchange(pair.reported, pair.counted);
  if (!before) return;
  supply(Figure::sent, flow.sent,
         Bytes(static_cast<int64_t>((pair.counted.sent_bytes - before->sent_bytes) / rounds)));
  supply(Figure::cnps, flow.cnps, (pair.counted.cnps - before->cnps) / rounds);
}

bool AgentQueuePairs::set_limit(const FlowChange& change) {
  for (auto [next, end] = by_port_.equal_range(change.seen.udp_source_port); next != end; ++next) {
    QueuePair& pair = next->second;
    if (pair.flow != change.seen.id) continue;
    if (change.limit != kUnknownLimit) pair.limit = change.limit;
    pair.resume = change.resume;
    return true;
  }
  return false;
}

Json AgentQueuePairs::take_pending_limits() {
  Json limits = Json::array();
  for (auto& [port, pair] : by_port_) {
    const Rate resume = std::exchange(pair.resume, Rate());
    if (pair.limit == Rate() && resume == Rate()) continue;
    limits.push_back({{"dev", pair.device},
                      {"qp", pair.number},
                      {"udp_source_port", port},
                      {"limit_bps", pair.limit.count()},
                      {"resume_bps", resume.count()}});
  }
  return limits;
}

}  // namespace weir::sdn
