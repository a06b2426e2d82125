// What real switches and NICs can report: running totals, and samples of packets.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "weir/core/config/switch_counter.h"
#include "weir/core/telemetry/telemetry.h"

namespace weir {

// Any of them may be absent.
class CounterValues {
 public:
  std::optional<uint64_t> operator[](SwitchCounter counter) const {
    const auto place = static_cast<size_t>(counter);
    return is_present_[place] ? std::optional(values_[place]) : std::nullopt;
  }
  void set(SwitchCounter counter, std::optional<uint64_t> value) {
    const auto place = static_cast<size_t>(counter);
    is_present_[place] = value.has_value();
    values_[place] = value.value_or(0);
  }
  bool is_empty() const { return is_present_.none(); }
  bool operator==(const CounterValues&) const = default;

 private:
  std::array<uint64_t, kSwitchCounters> values_{};
  std::bitset<kSwitchCounters> is_present_;
};

// Here and below a port goes by its place among its own switch's.
struct QueueReading {
  uint32_t port = 0;
  Priority priority = 0;
  CounterValues counters{};
  Thresholds thresholds{};  // as the chip has them; a Kmax or an alpha of 0 is not known

  bool operator==(const QueueReading&) const = default;
};

// What a switch can tell one RoCE flow by. The addresses are IPv4, in host byte order.
struct FlowKey {
  uint32_t source = 0;
  uint32_t destination = 0;
  uint16_t udp_source_port = 0;

  auto operator<=>(const FlowKey&) const = default;
};

// What sFlow has seen of a flow as it came in by one port.
struct FlowReading {
  FlowKey key;
  uint32_t ingress = 0;
  uint8_t dscp = 0;
  uint64_t bytes = 0;  // so far: each sample's length, times the sampling rate
};

struct SwitchReading {
  Time at{};              // by the reader's clock
  uint64_t clock_ns = 0;  // by the switch's own, when it polled its chip
  Time watermark_interval{};
  std::vector<QueueReading> queues{};
  std::vector<FlowReading> flows{};
  std::vector<uint32_t> down{};
};

struct FabricReading {
  Time at{};
  std::vector<std::optional<SwitchReading>> switches{};  // nothing from one that did not answer
  std::vector<NicSample> nics{};
};

// The quickest that SONiC's `counterpoll` allows.
inline constexpr Time kQuickestCounterPoll = 100_ms;
inline constexpr Time kQuickestWatermarkPoll = 1_s;
// SONiC's default: one packet in as many as the link has megabits a second.
constexpr int64_t sflow_sampling_rate(Rate link_rate) {
  return std::max<int64_t>(256, link_rate.count() / (1_Mbps).count());
}

}  // namespace weir
