#pragma once

#include <array>

#include "weir/core/histogram.h"
#include "weir/core/nic/fast_domain.h"
#include "weir/core/nic/gpu_links.h"
#include "weir/core/nic/queue_pair.h"

namespace weir {

// What the NICs of one host share. Of the two tables it touches only its own entries.
struct alignas(64) Host {
  TransportContext transport;
  QueuePairTable& queue_pairs;
  GpuLinks& gpu_links;
  FastDomain fast_domain;
  std::array<DelayHistogram, kPriorities> latencies{};  // of the data that it gets, from NIC to NIC
};

}  // namespace weir
