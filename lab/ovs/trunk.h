#pragma once

#include <array>
#include <functional>

#include "weir/lab/frames/frame_context.h"
#include "weir/lab/net/lane_sockets.h"
#include "weir/lab/ovs/bridges.h"
#include "weir/lab/ovs/daemons.h"

namespace weir::lab {

// Takes frames through OVS. A frame goes in as it starts along its link, and the engine needs the
// answer only when it arrives; so OVS works on a batch while virtual time runs on, and time stops
// only for an answer that is late.
class Trunk {
 public:
  // What a frame gains on the trunk: the tag, and a trailer by which it is known again.
  static constexpr size_t kOverhead = 12;
  static size_t largest_frame(const Scenario& scenario) {
    return largest_lab_frame(scenario.transport) + kOverhead;
  }

  // It creates its lanes, and the bridges at their other end. `home` is OVS's namespace.
  Trunk(const Scenario& scenario, const NetworkNamespace& home, EngineIo io,
        OvsDevice::Type lane_type, FrameStore& frames, OvsDaemons& ovs);

  void submit(FrameHandle handle, PortId ingress);
  // Frames are sent in batches. This sends one that is not yet full.
  void flush();
  // The port that OVS sent the frame out of, or kNoPort if it dropped it. The frame's bytes are now
  // those that came back.
  PortId await(FrameHandle handle);
  // Runs something that may change the flow tables. Frames that have yet to arrive go through
  // again, so that each is forwarded by the tables of the moment at which it arrives.
  void change_flows(const std::function<void()>& change);

  // For a frame that is no part of the run.
  void disregard_one() { --frames_forwarded_; }
  uint64_t frames_forwarded() const { return frames_forwarded_; }
  std::vector<std::unique_ptr<FrameSocket>>& sockets() { return lanes_; }

 private:
  void collect_until(const std::function<bool()>& done);
  bool collect_available();
  void accept(FrameBytes& bytes, uint16_t vlan);
  std::string describe_missing();

  const Topology& topology_;
  VlanMap vlans_;

  FrameStore& frames_;
  OvsDaemons& ovs_;
  LaneSockets lane_sockets_;
  std::vector<std::unique_ptr<FrameSocket>> lanes_;
  size_t next_lane_ = 0;
  bool is_changing_flows_ = false;
  std::vector<FrameHandle> unsent_;
  std::array<IncomingFrame, FrameSocket::kBatch> inbox_;
  size_t inside_ = 0;
  uint32_t next_serial_ = 0;
  uint64_t frames_forwarded_ = 0;
};

}  // namespace weir::lab
