#include "weir/core/workload/collectives/nccl_tuning.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace weir {
namespace {

using ByProtocol = std::array<double, 3>;
using ByHosts = std::array<double, 3>;  // one, two, and more

struct Latencies {
  ByProtocol base;
  ByProtocol over_nvlink;
  ByProtocol over_network;
};
constexpr Latencies kTreeLatencies{{6.8, 14, 8.4}, {0.6, 1.25, 4}, {5, 8.5, 14}};
constexpr Latencies kRingLatencies{{6.6, 14, 8.4}, {0.6, 1.9, 3.4}, {2.7, 4, 14}};

// In GB/s. All but the first are of one channel.
struct Ceilings {
  double ll_on_one_host;
  double ring_ll128;
  ByHosts tree_ll128;
  ByHosts tree;
  ByHosts nvls_tree;
  double nvls_efficiency;
};
constexpr std::array<Ceilings, 4> kCeilingsByGpu{{
    {39, 20, {20, 20, 20}, {26.5, 18.5, 10}, {}, 0},
    {87.7, 20, {20, 20, 20}, {24, 23.6, 17.8}, {}, 0},
    {141, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}, 0.85},
    {282, 40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}, 0.74},
}};

// The share of its bandwidth that a tree reaches, in tenths, at each power of two from 64 bytes.
constexpr std::array<std::array<int, 23>, 3> kTreeTenths{{
    {10, 10, 10, 10, 9, 8, 7, 7, 7, 7, 6, 5, 4, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10},
    {10, 10, 10, 10, 10, 9, 8, 8, 8, 7, 6, 6, 6, 6, 6, 6, 8, 9, 9, 9, 9, 10, 10},
    {9, 9, 9, 9, 9, 9, 9, 8, 7, 6, 6, 5, 5, 5, 5, 6, 7, 8, 7, 7, 8, 9, 9},
}};

class TuningModel {
 public:
  TuningModel(const TuningCase& call, Protocol protocol)
      : call_(call),
        protocol_(protocol),
        index_(static_cast<size_t>(protocol)),
        ceilings_(kCeilingsByGpu[static_cast<size_t>(call.gpu)]),
        ranks_(call.shape.ranks),
        hosts_(call.shape.hosts),
        scale_(std::min(call.shape.hosts, 3U) - 1),
        levels_(std::floor(std::log2(hosts_))),
        found_(call.search.found) {}

  double of_ring() const {
    double bus = found_ * call_.search.rate;
    if (protocol_ == Protocol::ll) bus = std::min(ll_ceiling(), bus / 2);
    if (protocol_ == Protocol::ll128) bus = std::min(0.92 * bus, found_ * ceilings_.ring_ll128);
    double latency = kRingLatencies.base[index_];
    if (call_.collective == NcclCollective::broadcast) {
      const Latencies& hop = kRingLatencies;
      return total(latency + (hosts_ == 1 ? hop.over_nvlink : hop.over_network)[index_], bus);
    }
    const double laps = call_.collective == NcclCollective::all_reduce ? 2 : 1;
    const double posting =
        hosts_ == 1 ? 0 : (protocol_ == Protocol::simple ? 3 : 1) * (call_.cpu == Cpu::amd ? 2 : 1);
    const double within = std::max(kRingLatencies.over_nvlink[index_], posting);
    const double between =
        (ranks_ == hosts_ ? kTreeLatencies : kRingLatencies).over_network[index_];
    latency += laps * ((ranks_ - hosts_) * within + (hosts_ - 1) * between);
    if (laps == 2 && protocol_ == Protocol::simple && hosts_ > 1 &&
        call_.size.over(64_B) >= call_.search.channels * ranks_)
      latency *= call_.gpu < Gpu::a100 ? 1.9 : 1.4;
    return total(latency, bus * ranks_ / (laps * (ranks_ - 1)));
  }

  double of_tree() const {
    const double rate = hosts_ <= 2 ? call_.search.tree_rate : call_.search.rate;
    double bus = found_ * std::min(0.92 * rate, ceilings_.tree[scale_]);
    if (protocol_ == Protocol::ll) bus = std::min(bus / 3.8, ll_ceiling());
    if (protocol_ == Protocol::ll128) {
      bus = std::min(bus * (hosts_ == 1 ? 7.0 / 9 : 120.0 / 128),
                     found_ * ceilings_.tree_ll128[scale_]);
    }
    // One GPU then has all of a host's links to others.
    if (hosts_ > 1 && (call_.gpu >= Gpu::h100 || ranks_ == hosts_)) bus *= 0.85;
    const auto band = std::bit_width(static_cast<uint64_t>(call_.size.count()) / 64);
    if (band >= 1 && band <= kTreeTenths[index_].size())
      bus *= kTreeTenths[index_][band - 1] / 10.0;
    const double hops = (std::floor(ranks_ / hosts_) - 1) * kTreeLatencies.over_nvlink[index_] +
                        levels_ * kTreeLatencies.over_network[index_];
    return total(kTreeLatencies.base[index_] + 2 * hops, bus / 2);
  }

  double of_nvls() const {
    constexpr double kWithin = 25;
    constexpr double kBetween = 20.9;
    const double heads = call_.shape.gpus_per_host;
    // A head's sums cross its links once, and the others' once more.
    const double share = nominal_nvlink_rate(call_.gpu).over(8_Gbps) / (heads + 1);
    const double searched =
        std::min(call_.gpu == Gpu::b200 ? 90.0 : 60.0, 10 * std::floor(share / 10));
    double rate = 2 * searched * ceilings_.nvls_efficiency * (heads - 1) / heads;
    if (hosts_ > 1) {
      const double nics = 0.96 * call_.shape.nic_rate.over(8_Gbps) * call_.shape.nics_per_gpu;
      rate = std::min({rate, nics * (hosts_ == 2 ? 2 : 1), ceilings_.nvls_tree[scale_]});
    }
    return total(kWithin + 2 * levels_ * kBetween, heads * rate * ranks_ / (2 * (ranks_ - 1)));
  }

 private:
  double ll_ceiling() const {
    if (hosts_ == 1) return ceilings_.ll_on_one_host;
    return (call_.cpu == Cpu::amd ? ByHosts{0, 22.5, 19} : ByHosts{0, 39, 20.4})[scale_];
  }
  double total(double latency, double algbw) const {
    return latency + call_.size.over(1_KB) / algbw;
  }

  const TuningCase& call_;
  Protocol protocol_;
  size_t index_;
  const Ceilings& ceilings_;
  double ranks_;
  double hosts_;
  size_t scale_;
  double levels_;
  double found_;
};

}  // namespace

bool suits_nvls(const GroupShape& shape) {
  return shape.has_nvswitch && shape.is_even && shape.gpus_per_host > 2;
}

std::optional<double> expected_by_nccl(const TuningCase& call, NcclAlgorithm algorithm,
                                       Protocol protocol) {
  const TuningModel model(call, protocol);
  if (algorithm == NcclAlgorithm::ring) return model.of_ring();
  if (call.collective != NcclCollective::all_reduce) return std::nullopt;
  if (algorithm == NcclAlgorithm::tree) return model.of_tree();
  if (protocol != Protocol::simple || call.gpu < Gpu::h100 || !suits_nvls(call.shape))
    return std::nullopt;
  return model.of_nvls();
}

}  // namespace weir
