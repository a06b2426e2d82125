#pragma once

#include "weir/verbs/device/queue_pair.h"

namespace weir::verbs {

// An RC queue pair. The model's transport numbers, acknowledges and repeats its packets; this gives
// them contents, and checks what a peer asks of the program's memory.
class ReliablePair final : public QueuePair, RcProgram {
 public:
  explicit ReliablePair(QueuePairParts parts) : QueuePair(IBV_QPT_RC, std::move(parts)) {}

  void receive(Time now, const Packet& packet, const RoceFrame& frame) override;

 private:
  // The peer's message that is arriving.
  struct Incoming {
    RdmaOperation operation;
    Segment target;  // of a WRITE
    uint64_t received = 0;
  };

  void start_receiving(const QpAttributes& next) override;
  void start_sending(const QpAttributes& next) override;
  void send(Time now, SendRequest request, const PostSend& posted,
            const AddressHandle* address) override;
  void stop_sending(Time now) override;

  void load_request(Time now, uint32_t message, Bytes offset, Bytes size) override;
  void store_response(Time now, Bytes offset, Bytes size) override;
  void completed(Time now) override;
  void gave_up(Time now, std::optional<uint8_t> syndrome) override;
  std::optional<uint8_t> take_request(Time now, const RcHeader& header) override;
  std::optional<uint8_t> take_read(Time now, const RcHeader& header, bool is_repeat,
                                   RemotePlace& place) override;
  void load_response(Time now, RemotePlace place, Bytes size) override;
  void refused(Time now, uint8_t syndrome) override;
  void count(RcEvent event) override;

  void hand_over(Time now);
  void fail(Time now, size_t culprit, ibv_wc_status status);
  std::optional<uint8_t> begin_message(const RcHeader& header);
  std::optional<uint8_t> store_write(const RcHeader& header, const Incoming& message);
  std::optional<uint8_t> store_send(const Incoming& message);
  void end_message(Time now, const RcHeader& header);
  uint8_t not_ready() const { return kReceiverNotReady | attributes_.rnr_timer; }

  Route route_;
  std::unique_ptr<Attachment> attachment_;
  std::unique_ptr<RcTransport> transport_;
  size_t handed_over_ = 0;  // of the sends
  size_t reads_handed_over_ = 0;
  const RoceFrame* frame_ = nullptr;  // that the transport is taking in
  std::optional<Incoming> incoming_;
  uint32_t messages_arrived_ = 0;
  bool has_heard_peer_ = false;
  bool has_reported_fault_ = false;  // by a receive's completion, which saves an event
};

}  // namespace weir::verbs
