// The work requests that real programs made in a lab, and what each waited for.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "weir/core/topology/topology.h"
#include "weir/core/workload/pattern.h"

namespace weir {

struct Recording {
  static constexpr size_t kMostRequests = 1'000'000;
  static constexpr size_t kMostFrames = 100'000;

  // What became of an earlier request: it arrived at its receiver, or was done at its sender.
  struct Event {
    uint32_t request;
    bool is_arrival;
  };
  // Its two ends are queue pairs 2k and 2k + 1. Between NICs of one host it is a loopback.
  struct Connection {
    std::array<PortId, 2> nics;
    uint16_t udp_source_port = 0;
    Bytes mtu;
    Time timeout;
    uint8_t reads_at_once = kMostReadsAtOnce;
  };
  struct Request {
    uint32_t program;  // each posts its own in order
    QpId qp;
    Message message;
    Time pause;  // from the last of `after`, and from the program's last request
    std::vector<Event> after;
  };
  // What the programs' kernels sent, such as the TCP of their start-up. It is little, but under
  // congestion one frame more or less changes which packets are marked.
  struct Frame {
    GuestFrame sent;
    Time pause;  // from `after`, and from its host's last frame
    std::optional<Event> after;
  };

  PortId nic_of(QpId qp) const { return connections[qp / 2].nics[qp % 2]; }

  std::vector<Connection> connections;
  std::vector<Request> requests;
  std::vector<Frame> frames;
  // The programs ran on for this long after that request, which was the last to be done.
  uint32_t last_done = 0;
  Time tail;
};

// Plays a recording back.
class Replay final : public Pattern {
 public:
  Replay(Recording recording, const Topology& topology);

  WorkloadGraph build() const override;
  PatternSize bounds() const override;
  PatternTraits traits() const override;
  void adjust(std::span<QueuePairSpec> queue_pairs) const override;

 private:
  struct Place {
    std::array<RankId, 2> ranks;
    NodeId host;  // of its first end
    std::optional<Rate> loopback;
  };

  Recording recording_;
  std::vector<Place> places_;          // by connection
  std::vector<RankId> frame_senders_;  // the first rank of each one's host
};

}  // namespace weir
