#pragma once

#include "weir/verbs/device/queue_pair.h"

namespace weir::verbs {

// A UD queue pair. The NIC paces its datagrams to each peer as one flow.
class DatagramPair final : public QueuePair {
 public:
  explicit DatagramPair(QueuePairParts parts);
  ~DatagramPair() override;

  void receive(Time now, const Packet& packet, const RoceFrame& frame) override;

 private:
  class Flow;
  struct Peer {
    std::unique_ptr<Attachment> attachment;
    std::unique_ptr<Flow> flow;
  };

  void send(Time now, SendRequest request, const PostSend& posted,
            const AddressHandle* address) override;
  void stop_sending(Time now) override;
  Flow& flow_to(const Route& route);
  // Fills in the adapter's outgoing frame.
  void load(Time now, SendRequest& request);

  std::map<std::pair<uint32_t, uint32_t>, Peer> peers_;  // by address and number
};

}  // namespace weir::verbs
