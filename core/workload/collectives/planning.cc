#include "weir/core/workload/collectives/planning.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "weir/core/workload/collectives/nccl_tuning.h"

namespace weir {
namespace {

constexpr std::array kProtocols{Protocol::ll, Protocol::ll128, Protocol::simple};
constexpr uint32_t kSlotsInRingSlice = 2;

uint32_t parts_in(Bytes whole, Bytes part, uint32_t most) {
  return static_cast<uint32_t>(std::clamp<double>(std::ceil(whole.over(part)), 1, most));
}

// The data in one slot of a connection's buffer.
Bytes slot_of(Protocol protocol, Bytes window) {
  return std::array{32_KiB, 576'000_B, window / kBufferSlots}[static_cast<size_t>(protocol)];
}

Method ring_of_simple(uint32_t channels, Bytes window) {
  constexpr uint32_t kSlices = kBufferSlots / kSlotsInRingSlice;
  return {channels, window / kSlices, kSlices, 2};
}

// NCCL takes channels away until each thread has enough to do, and each channel 32 KiB of traffic.
uint32_t channels_for(const CollectiveCall& call, Protocol protocol, uint32_t most) {
  Bytes for_all_threads = std::array{4_KiB, 5_KiB, 32_KiB}[static_cast<size_t>(protocol)];
  if (protocol == Protocol::ll && call.kind->shape == ChannelShape::ring)
    for_all_threads = for_all_threads * call.shape.ranks;
  if (!call.is_nvls())
    most = static_cast<uint32_t>(std::clamp<double>(call.size.over(for_all_threads), 1, most));
  const int traffic =
      (call.kind->name == "all-reduce" ? 2 : 1) * (protocol == Protocol::ll ? 4 : 1);
  return parts_in(call.size * traffic, 32_KiB, most);
}

// A tree fills sooner with small slices.
Bytes ll128_tree_slice(const CollectiveCall& call, uint32_t channels, Bytes slice) {
  const double gpus = static_cast<double>(call.shape.ranks) / call.shape.hosts;
  const double steps = 1 + std::floor(std::log2(call.shape.hosts)) + gpus / 10;
  const auto slices = [&] { return std::floor(call.size.over(slice * channels)); };
  while (slices() < 64 * steps / gpus && slice > 128_KiB) slice = slice / 2;
  while (slices() < 16 * steps / gpus && slice > 32_KiB) slice = slice / 2;
  return slice;
}

Bytes nvls_slice(const CollectiveCall& call, uint32_t channels, Bytes slot) {
  Bytes slice = std::min(slot, call.shape.hosts >= 4 ? 64_KiB : 128_KiB);
  const auto shrink = [&](double rounds, Bytes smaller) {
    if (call.size.over(slice * channels * call.shape.gpus_per_host) < rounds)
      slice = std::min(slice, smaller);
  };
  if (call.shape.hosts == 1) {
    shrink(64, 64_KiB);
    shrink(8, 32_KiB);
    shrink(2, 16_KiB);
  } else {
    shrink(4, 64_KiB);
    shrink(1, 32_KiB);
  }
  return slice;
}

Method method_of_collective(const CollectiveCall& call, Protocol protocol, uint32_t channels,
                            Bytes window) {
  Method method{channels_for(call, protocol, channels), slot_of(protocol, window)};
  if (call.is_nvls()) {
    method.uses_nvswitch = true;
    method.slice = nvls_slice(call, method.channels, method.slice);
  } else if (call.kind->shape == ChannelShape::tree) {
    method.streams_in_channel = 2;
    if (protocol == Protocol::ll128)
      method.slice = ll128_tree_slice(call, method.channels, method.slice);
  } else if (protocol == Protocol::simple && !call.is_chain()) {
    method = ring_of_simple(method.channels, window);
  }
  method.protocol = protocol;
  // The channels of a ring or a tree leave a host by each of its GPUs in turn.
  const uint32_t exits = call.kind->shape == ChannelShape::direct ? 1 : call.shape.gpus_per_host;
  method.streams_in_proxy = (method.channels + exits - 1) / exits;
  method.gpu_rate = call.shape.nic_rate * call.shape.nics_per_gpu;
  return method;
}

Method method_of_sends(const CollectiveCall& call, const Choices& choices, uint32_t channels,
                       Bytes window) {
  const GroupShape& shape = call.shape;
  const bool is_local = shape.hosts == 1;
  const bool has_one_peer = call.has_one_peer();
  const Bytes each = has_one_peer ? call.size : call.size / shape.ranks;
  const SendChannels counts = count_send_channels(shape, channels);
  const uint32_t most = choices.channels_for_each_peer.value_or(counts.for_each_peer);
  const uint32_t all = std::max(counts.all, most);
  const Bytes slot = std::min(is_local ? 512_KiB : 128_KiB, window / kBufferSlots);

  // A peer starts with its fair share of the channels, and takes more as its parts grow.
  uint32_t fair = most;
  while (fair > 1 && uint64_t{fair} * shape.ranks > all) fair /= 2;
  Method method{parts_in(each, is_local ? slot / 8 : slot / 2, fair), slot};
  while (each / method.channels > (is_local ? slot * 32 : slot) && 2 * method.channels <= most)
    method.channels *= 2;
  if (!is_local && each > slot * most) method.channels = most;
  method.protocol = is_local && each <= 16_KiB * method.channels ? Protocol::ll : Protocol::simple;
  if (!is_local && each < slot * kBufferSlots) method.slice = slot / (each < slot ? 4 : 2);
  const uint32_t peers = has_one_peer ? 1 : shape.ranks - 1;
  const uint32_t remote = std::clamp(shape.ranks - shape.gpus_per_host, 1U, peers);
  method.streams_in_proxy = std::min(remote * method.channels, all * kRoundsAtOnce);
  method.send_channels = all;
  const uint32_t in_set = is_local ? 1 : std::gcd(kRoundsAtOnce, shape.gpus_per_host);
  const uint32_t laps = (shape.ranks / in_set * method.channels + all - 1) / all;
  method.streams_in_channel = std::min({peers, kRoundsAtOnce, laps * in_set});
  return method;
}

std::optional<NcclAlgorithm> nccl_algorithm_of(const CollectiveKind& kind) {
  if (kind.algorithm == "ring") return NcclAlgorithm::ring;
  if (kind.algorithm == "tree") return NcclAlgorithm::tree;
  if (kind.algorithm == "nvls") return NcclAlgorithm::nvls;
  return std::nullopt;
}

// Sets the call's kind, and returns the protocol.
std::optional<Protocol> choose(CollectiveCall& call, const Choices& choices,
                               const Calibration& calibration, const ChannelSearch& search) {
  const NcclCollective collective = call.kind->name == "all-reduce" ? NcclCollective::all_reduce
                                    : call.is_chain()               ? NcclCollective::broadcast
                                                                    : NcclCollective::all_gather;
  const TuningCase tuning{collective, call.size,       call.shape,
                          search,     calibration.gpu, calibration.cpu};
  std::optional<Protocol> best;
  double soonest = 0;
  for (const CollectiveKind* kind : choices.algorithms) {
    const std::optional<NcclAlgorithm> algorithm = nccl_algorithm_of(*kind);
    if (!algorithm || (algorithm == NcclAlgorithm::nvls && !calibration.has_nvls)) continue;
    for (const Protocol protocol : kProtocols) {
      const bool is_allowed = choices.protocols.empty()
                                  ? protocol != Protocol::ll128 || calibration.has_ll128
                                  : std::ranges::count(choices.protocols, protocol) != 0;
      const std::optional<double> time = expected_by_nccl(tuning, *algorithm, protocol);
      if (!is_allowed || !time || (best && *time >= soonest)) continue;
      call.kind = kind;
      best = protocol;
      soonest = *time;
    }
  }
  return best;
}

}  // namespace

std::vector<const CollectiveKind*> usual_algorithms(std::string_view collective) {
  std::vector<const CollectiveKind*> kinds;
  for (const CollectiveKind& kind : collective_kinds()) {
    if (kind.name == collective && (kinds.empty() || kind.is_nccls())) kinds.push_back(&kind);
  }
  return kinds;
}

GroupShape shape_of(const CollectiveCall& call, const std::vector<RankId>& ranks,
                    const HostRanks& layout) {
  GroupShape shape{call.group_size, 0, call.group_size};
  uint32_t fewest_hosts = call.group_size;
  const size_t span = size_t{call.group_size} * call.stride;
  for (size_t block = 0; block < ranks.size(); block += span) {
    for (size_t first = block; first < block + call.stride; ++first) {
      std::map<uint32_t, uint32_t> gpus_by_host;
      for (size_t at = first; at < block + span; at += call.stride)
        ++gpus_by_host[layout.host_of(ranks[at])];
      for (const auto& [host, gpus] : gpus_by_host)
        shape.gpus_per_host = std::min(shape.gpus_per_host, gpus);
      const auto hosts = static_cast<uint32_t>(gpus_by_host.size());
      shape.hosts = std::max(shape.hosts, hosts);
      fewest_hosts = std::min(fewest_hosts, hosts);
    }
  }
  shape.is_even = fewest_hosts * shape.gpus_per_host == shape.ranks;
  return shape;
}

void plan_bare_call(CollectiveCall& call, uint32_t channels, Bytes window) {
  call.method = ring_of_simple(channels, window);
}

bool plan_as_nccl(CollectiveCall& call, const Choices& choices, const Calibration& calibration,
                  Bytes window) {
  call.kind = choices.algorithms.front();
  const ChannelSearch search = search_channels(call.shape, calibration.gpu);
  uint32_t channels = choices.channels.value_or(search.channels);
  if (call.is_made_of_sends()) {
    call.method = method_of_sends(call, choices, channels, window);
    return true;
  }
  // What NCCL lacks runs as it would if it were written with NCCL's primitives.
  const std::optional<Protocol> protocol =
      call.kind->is_nccls() ? choose(call, choices, calibration, search) : Protocol::simple;
  if (!protocol) return false;
  if (call.is_nvls()) {
    const uint32_t usual = calibration.gpu == Gpu::h100 ? 16 : call.shape.hosts == 1 ? 24 : 32;
    // NVLS has channels of its own, which the setting for the others leaves alone.
    channels = choices.algorithms.size() == 1 ? choices.channels.value_or(usual) : usual;
  }
  call.method = method_of_collective(call, *protocol, channels, window);
  call.method.channels_in_tree = search.found;
  return true;
}

}  // namespace weir
