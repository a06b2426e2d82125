#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "weir/core/fluid/fluid_traffic.h"
#include "weir/core/nic/host.h"

namespace weir {

// Carries the messages of a fast run, as fluid or as packets. When it is told to change, each queue
// pair goes over once all that it has sent the old way is acknowledged, even within a message.
class FluidNetwork final : public MessageListener, FluidListener {
 public:
  using PostPackets = std::function<void(Time now, QpId qp, Bytes message)>;

  // The fabric's transports must tell this of their messages, and it tells the listener.
  FluidNetwork(const FabricParts& parts, MessageListener& listener, PostPackets post_packets);
  // Once the fabric has its hosts and ports.
  void attach(std::span<const std::unique_ptr<Host>> hosts, std::span<const PacerConfig> pacers,
              BulkPath& path, uint64_t seed, Scheduler& coordinator);

  // These are called at a queue pair's host.
  void post(Time now, QpId qp, Bytes message, const TrainLimits& limits = {});
  void follow_pace(Time now, QpId qp);

  // The rest is for the coordinator.
  void on_timer(Time now);
  bool is_fluid() const { return is_fluid_; }
  // False, with no change, if some queue pair has no route that fluid can take.
  bool use_fluid(Time now);
  void use_packets(Time now);
  FluidTraffic& traffic() { return *traffic_; }
  bool is_idle(QpId qp) const { return !ends_[qp].flow || ends_[qp].flow->is_idle(); }
  // Of the message that is arriving from this sender, beyond what its transport has.
  Bytes partly_delivered(Time now, QpId sender) const;
  Bytes carried_as_fluid() const;

 private:
  // Messages that go as packets are counted. One may have been cut short, with its rest to follow.
  struct End {
    std::unique_ptr<FluidFlow> flow;
    Bytes received{};  // of a message that comes in parts
    uint32_t posted = 0;
    uint32_t sent = 0;
    uint32_t acknowledged = 0;
    uint32_t delivered = 0;  // of the far end's
    bool is_held = false;    // until the packets in the queues on its way have left
    uint32_t cut_short = 0;  // its number; they count from 1
  };
  struct alignas(64) Tally {
    Bytes carried;
  };

  void sent(Time now, QpId sender) override;
  void delivered(Time now, QpId sender, Bytes size) override;
  void acknowledged(Time now, QpId sender) override;
  void failed(Time now, QpId sender, const std::string& why) override {
    listener_.failed(now, sender, why);
  }
  bool may_flow(const FluidFlow& /*flow*/) const override { return is_fluid_; }
  void segment_sent(Time now, FluidFlow& flow, const Segment& segment) override;
  void segment_arrived(Time now, const FluidFlow& flow, const Segment& segment) override;
  void segment_acknowledged(Time now, FluidFlow& flow, const Segment& segment) override;
  void hear(std::span<const FluidNews> news) override { traffic_->hear(news); }

  FluidFlow& flow_of(QpId qp);
  void send_waiting(Time now, FluidFlow& flow);
  void take_back(QpId qp);

  FabricParts parts_;
  MessageListener& listener_;
  PostPackets post_packets_;
  WireSizes sizes_;
  bool is_fluid_ = false;
  std::vector<End> ends_;  // by queue pair
  std::span<const std::unique_ptr<Host>> packet_hosts_;
  std::deque<FluidHost> hosts_;
  std::vector<Tally> tallies_;  // by host
  std::optional<FluidTraffic> traffic_;
  std::optional<Timer<FluidNetwork>> timer_;
  std::vector<FluidFlow*> held_;
  Time holds_until_;
};

}  // namespace weir
