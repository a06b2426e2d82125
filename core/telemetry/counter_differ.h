#pragma once

#include "weir/core/telemetry/sampled_flows.h"

namespace weir {

// Turns the switches' running totals into a round of telemetry. A counter may wrap. One that is
// absent, or was reset, is unknown for that span.
class CounterDiffer {
 public:
  explicit CounterDiffer(const FabricView& view);

  // Which of the fabric's ports each of a switch's own is; kNoPort for one that is none of them. At
  // first they are in the topology's order. Its next reading is then its first.
  void set_ports(NodeId node, std::vector<PortId> ports);
  SampledFlows& flows() { return flows_; }

  // A switch is silent until its second reading, and whenever it has not polled its chip anew.
  Telemetry diff(const FabricReading& reading);

 private:
  struct Source {
    std::vector<PortId> ports;
    std::optional<uint64_t> clock_ns{};
    Time watermarks_changed_at{};
    std::vector<PortId> down{};

    PortId port(uint32_t own) const { return own < ports.size() ? ports[own] : kNoPort; }
  };

  struct Tuning {
    std::optional<Thresholds> first;
    bool was_changed = false;
  };

  bool is_tuned(const QueueReading& reading, size_t index);
  bool read_switch(Source& source, const SwitchReading& reading, Telemetry& telemetry);
  QueueSample sample_of(const QueueReading& reading, PortId port, ClassId id, Time span);
  void take_thresholds(const QueueReading& reading, QueueSample& sample) const;
  void add_pausing(Telemetry& telemetry) const;

  const FabricView& view_;
  std::vector<Source> sources_;      // by switch
  std::vector<CounterValues> last_;  // by FabricView::index
  std::vector<Tuning> tunings_;      // likewise
  std::array<std::optional<ClassId>, kPriorities> class_at_{};
  SampledFlows flows_;
};

}  // namespace weir
