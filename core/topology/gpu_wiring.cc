#include "weir/core/topology/gpu_wiring.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace weir {
namespace {

// Looks for the order of GPUs that loads the busiest lanes least. It tries the cheapest hop first,
// and gives up after a while, as NCCL's own search does.
class OrderSearch {
 public:
  OrderSearch(const GpuWiring& wiring, const std::vector<uint32_t>& gpus,
              std::vector<uint32_t>& loads)
      : wiring_(wiring), gpus_(gpus), loads_(loads), is_taken_(gpus.size()) {}

  // `last` is `first` for a ring. It adds the order to the loads.
  std::vector<uint32_t> find(uint32_t first, uint32_t last) {
    last_ = last;
    is_taken_[first] = is_taken_[last] = true;
    path_ = {first};
    extend(0);
    for (size_t i = 1; i < best_.size(); ++i) add_load(best_[i - 1], best_[i], 1);
    if (first == last) best_.pop_back();
    return best_;
  }

 private:
  static constexpr int kMostTries = 20'000;

  // A high power, so that the busiest lanes decide.
  double cost_of(uint32_t from, uint32_t to) const {
    double cost = 0;
    for (const uint32_t lane : wiring_.route(gpus_[from], gpus_[to])) {
      const auto weight = [&](uint32_t load) {
        const double share = load / wiring_.lanes()[lane].rate.over(100_Gbps);
        return share * share * share * share;
      };
      cost += weight(loads_[lane] + 1) - weight(loads_[lane]);
    }
    return cost;
  }

  void add_load(uint32_t from, uint32_t to, int change) {
    for (const uint32_t lane : wiring_.route(gpus_[from], gpus_[to]))
      loads_[lane] += static_cast<uint32_t>(change);
  }

  void extend(double cost) {
    const uint32_t at = path_.back();
    std::vector<std::pair<double, uint32_t>> hops;
    for (uint32_t next = 0; next < gpus_.size(); ++next) {
      if (!is_taken_[next]) hops.emplace_back(cost + cost_of(at, next), next);
    }
    if (const double whole = cost + cost_of(at, last_); hops.empty() && whole < least_) {
      least_ = whole;
      best_ = path_;
      best_.push_back(last_);
    }
    std::ranges::sort(hops);
    for (const auto& [so_far, next] : hops) {
      if (so_far >= least_ || ++tries_ > kMostTries) return;
      is_taken_[next] = true;
      path_.push_back(next);
      add_load(at, next, 1);
      extend(so_far);
      add_load(at, next, -1);
      path_.pop_back();
      is_taken_[next] = false;
    }
  }

  const GpuWiring& wiring_;
  const std::vector<uint32_t>& gpus_;
  std::vector<uint32_t>& loads_;
  std::vector<bool> is_taken_;
  uint32_t last_ = 0;
  std::vector<uint32_t> path_;
  std::vector<uint32_t> best_;
  double least_ = std::numeric_limits<double>::infinity();
  int tries_ = 0;
};

}  // namespace

GpuWiring::GpuWiring(uint32_t gpus, LinkSpec between) : gpus_(gpus) {
  for (uint32_t from = 0; from < gpus; ++from) {
    lanes_.insert(lanes_.end(), {between, {between.rate, Time()}});
    for (uint32_t to = 0; to < gpus; ++to) routes_.push_back({2 * from, 2 * to + 1});
  }
}

GpuWiring::GpuWiring(uint32_t gpus, std::vector<NvLink> links)
    : gpus_(gpus), links_(std::move(links)), routes_(size_t{gpus} * gpus) {
  for (const NvLink& link : links_) lanes_.insert(lanes_.end(), 2, link.spec);
  for (uint32_t from = 0; from < gpus; ++from) find_routes_from(from);
}

// Of equal routes it takes the one that sets out to the next higher GPU, so that those across a
// ring all go round the same way and load its links evenly.
void GpuWiring::find_routes_from(uint32_t from) {
  struct Way {
    std::tuple<uint32_t, int64_t, uint32_t> cost;  // GPUs reached, time for a gigabyte, first hop
    std::vector<uint32_t> lanes;
  };
  const auto node_of = [&](uint32_t end) { return std::min(end, gpus_); };
  std::vector<std::optional<Way>> ways(gpus_ + 1);
  ways[from] = Way();
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (uint32_t lane = 0; lane < lanes_.size(); ++lane) {
      const NvLink& link = links_[lane / 2];
      const std::optional<Way>& near = ways[node_of(lane % 2 == 0 ? link.a : link.b)];
      if (!near) continue;
      const uint32_t far = node_of(lane % 2 == 0 ? link.b : link.a);
      Way way = *near;
      auto& [reached, time, first_hop] = way.cost;
      reached += far == gpus_ ? 0 : 1;
      time += time_to_send(1_GB, link.spec.rate).count();
      if (way.lanes.empty()) first_hop = (far + gpus_ - from) % gpus_;
      way.lanes.push_back(lane);
      std::optional<Way>& known = ways[far];
      if (known && known->cost <= way.cost) continue;
      known = std::move(way);
      has_changed = true;
    }
  }
  for (uint32_t to = 0; to < gpus_; ++to)
    routes_[from * gpus_ + to] = ways[to].value_or(Way()).lanes;
}

bool GpuWiring::has_direct_links() const {
  return std::ranges::any_of(
      links_, [](const NvLink& link) { return std::max(link.a, link.b) != kNvSwitch; });
}

std::optional<uint32_t> GpuWiring::cut_off_gpu() const {
  for (uint32_t gpu = 1; gpu < gpus_; ++gpu) {
    if (route(0, gpu).empty()) return gpu;
  }
  return std::nullopt;
}

LinkSpec GpuWiring::between(uint32_t from, uint32_t to) const {
  LinkSpec whole{Rate(INT64_MAX), Time()};
  for (const uint32_t lane : route(from, to))
    whole = {std::min(whole.rate, lanes_[lane].rate), whole.delay + lanes_[lane].delay};
  return whole;
}

Rate GpuWiring::rate_of(uint32_t gpu) const {
  if (links_.empty()) return lanes_.front().rate;
  Rate rate;
  for (const NvLink& link : links_)
    rate += link.a == gpu || link.b == gpu ? link.spec.rate : Rate();
  return rate;
}

std::vector<uint32_t> GpuWiring::order_for(const std::vector<uint32_t>& gpus, uint32_t channel,
                                           bool is_ring) const {
  const std::scoped_lock lock(mutex_);
  Channels& found = found_[{gpus, is_ring}];
  found.loads.resize(lanes_.size());
  const auto count = static_cast<uint32_t>(gpus.size());
  while (found.orders.size() <= channel) {
    const auto first = static_cast<uint32_t>(found.orders.size() % count);
    found.orders.push_back(OrderSearch(*this, gpus, found.loads)
                               .find(first, is_ring ? first : (first + count - 1) % count));
  }
  return found.orders[channel];
}

}  // namespace weir
