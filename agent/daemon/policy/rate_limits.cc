#include "weir/agent/daemon/policy/rate_limits.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "weir/agent/daemon/nic/pacer.h"
#include "weir/json/message_reader.h"
#include "weir/service/agent_calls.h"

namespace weir::agent {
namespace {

// The rates that a call sets, and for which queue pair. Several may share a UDP source port, and a
// number is unique only on its interface.
struct QueuePairLimit {
  std::optional<std::string> device;
  std::optional<uint32_t> qp;
  std::optional<uint32_t> udp_source_port;
  weir_pace_order rates;
};

// A queue pair's place.
using MapSlot = std::pair<const ManagedNic*, QueuePairMaps::Slot>;
using LimitsBySlot = std::map<MapSlot, weir_pace_order>;

Rate read_limit(const MessageReader& in, const char* key) {
  const Rate rate = in.quantity<Rate>(key);
  if (rate != Rate()) in.number(key, 1e6, MessageReader::kLargest);
  return rate;
}

std::map<std::string, Rate> read_class_limits(const Json& list, const Policy& policy) {
  std::map<std::string, Rate> limits;
  for (const Json& item : list) {
    const MessageReader in(item);
    in.allow_keys({"name", "limit_bps"});
    const std::string name = in.text("name");
    if (std::ranges::count(policy.classes, name, &TrafficClass::name) == 0)
      throw RunError(fmt::format("the policy has no class {}", dump(name.substr(0, 60))));
    if (const Rate limit = read_limit(in, "limit_bps"); limit != Rate()) limits[name] = limit;
  }
  return limits;
}

QueuePairLimit read_queue_pair_limit(const Json& item) {
  const MessageReader in(item);
  in.allow_keys({"dev", "qp", "udp_source_port", "limit_bps", "resume_bps"});
  QueuePairLimit limit{};
  if (in.has("dev")) limit.device = in.text("dev");
  if (in.has("qp")) limit.qp = in.index("qp", 1U << 24U);
  if (in.has("udp_source_port")) limit.udp_source_port = in.index("udp_source_port", 1U << 16U);
  if (!limit.qp && !limit.udp_source_port)
    throw RunError(R"(a queue pair needs its "qp" or its "udp_source_port")");
  limit.rates = {static_cast<uint64_t>(read_limit(in, "limit_bps").count()),
                 static_cast<uint64_t>(read_limit(in, "resume_bps").count())};
  return limit;
}

// Finds the queue pair that a limit is for.
class QueuePairIndex {
 public:
  explicit QueuePairIndex(const std::list<ManagedNic>& nics) {
    for (const ManagedNic& nic : nics) {
      const QueuePairMaps& maps = nic.programs().queue_pairs();
      for (const QueuePairMaps::Slot slot : maps.in_use()) {
        by_number_.emplace(maps[slot].own_qp, MapSlot(&nic, slot));
        by_port_.emplace(maps[slot].udp_source_port, MapSlot(&nic, slot));
      }
    }
  }

  // Throws RunError if it fits several.
  std::optional<MapSlot> find(const QueuePairLimit& limit) const {
    std::optional<MapSlot> found;
    auto [next, end] = limit.qp ? by_number_.equal_range(*limit.qp)
                                : by_port_.equal_range(limit.udp_source_port.value_or(0));
    for (; next != end; ++next) {
      const auto [nic, slot] = next->second;
      const uint32_t port = nic->programs().queue_pairs()[slot].udp_source_port;
      if (limit.device.value_or(nic->name()) != nic->name() ||
          limit.udp_source_port.value_or(port) != port)
        continue;
      if (std::exchange(found, next->second)) {
        throw RunError(
            fmt::format(R"(several queue pairs have the {} {}; name one by "qp" and "dev")",
                        limit.qp ? "number" : "UDP source port", next->first));
      }
    }
    return found;
  }

 private:
  std::multimap<uint32_t, MapSlot> by_number_;
  std::multimap<uint32_t, MapSlot> by_port_;
};

void write_limits(const LimitsBySlot& limits, std::list<ManagedNic>& nics) {
  for (ManagedNic& nic : nics) {
    QueuePairMaps& maps = nic.programs().queue_pairs();
    for (const QueuePairMaps::Slot slot : maps.in_use()) {
      const auto given = limits.find({&nic, slot});
      const weir_pace_order limit = given != limits.end() ? given->second : weir_pace_order{};
      if (limit.resume_bps != 0 || limit.limit_bps != maps[slot].order.limit_bps)
        maps.order(slot, limit);
    }
  }
}

}  // namespace

size_t RateLimits::replace(const Json& call, const Policy& policy, std::list<ManagedNic>& nics) {
  const MessageReader in(call);
  in.allow_keys({"classes", "queue_pairs", "lease_s"});
  const std::chrono::duration<double> lease(
      in.number("lease_s", 0.1, 86'400, agent_calls::kLease.count()));
  std::map<std::string, Rate> of_classes = read_class_limits(in.list("classes"), policy);
  const Json& listed = in.list("queue_pairs");
  const QueuePairIndex index(nics);
  LimitsBySlot limits;
  size_t unknown = 0;
  for (const Json& item : listed) {
    const QueuePairLimit limit = read_queue_pair_limit(item);
    const std::optional<MapSlot> slot = index.find(limit);
    if (slot) limits[*slot] = limit.rates;
    unknown += slot ? 0 : 1;
  }
  for (const ManagedNic& nic : nics) {
    if (!of_classes.empty() && nic.pacer() == PacerChoice::none)
      throw RunError("a limit would have no effect with --pacer none");
    if (!listed.empty() && nic.pacer() != PacerChoice::fq)
      throw RunError(fmt::format("only fq can slow a queue pair, and {} has none", nic.name()));
    if (!of_classes.empty() || !limits.empty()) require_room_to_pace(nic.name());
  }
  of_classes_ = std::move(of_classes);
  expiry_.reset();
  if (!of_classes_.empty() || !limits.empty())
    expiry_ =
        std::chrono::steady_clock::now() + std::chrono::round<std::chrono::milliseconds>(lease);
  write_limits(limits, nics);
  return unknown;
}

void RateLimits::clear(std::list<ManagedNic>& nics) {
  of_classes_.clear();
  expiry_.reset();
  write_limits({}, nics);
}

Policy RateLimits::applied_to(Policy policy) const {
  for (TrafficClass& traffic_class : policy.classes) {
    const auto limit = of_classes_.find(traffic_class.name);
    if (limit != of_classes_.end())
      traffic_class.max_rate =
          std::min(limit->second, traffic_class.max_rate.value_or(limit->second));
  }
  return policy;
}

}  // namespace weir::agent
