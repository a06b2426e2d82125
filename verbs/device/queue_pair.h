#pragma once

#include "weir/verbs/device/completion_queue.h"
#include "weir/verbs/device/receive_queue.h"

namespace weir::verbs {

struct QueuePairParts {
  Handle handle;
  std::shared_ptr<Domain> domain;
  std::shared_ptr<CompletionQueue> send_cq;
  std::shared_ptr<CompletionQueue> receive_cq;
  std::shared_ptr<ReceiveQueue> shared_receives;  // or null
  CreateQp request;
};

// What the kinds of queue pair have in common: states, queues and completions. Its requests throw
// Refusal.
class QueuePair : public Object {
 public:
  void modify(Time now, const ModifyQp& request);
  // `address` may be null.
  void post_send(Time now, const PostSend& request, std::span<const uint8_t> inline_data,
                 const AddressHandle* address);
  void post_receive(const PostReceive& request);
  void release(Time now) final;

  // A frame that names it.
  virtual void receive(Time now, const Packet& packet, const RoceFrame& frame) = 0;

  uint32_t number() const { return number_; }
  const QpAttributes& attributes() const { return attributes_; }

 protected:
  struct SendRequest {
    uint64_t id;
    Message message;
    Segments segments;
    std::optional<std::vector<uint8_t>> copied;  // in place of the segments
    RemotePlace remote;
    uint32_t immediate;
    uint32_t flags;
    uint64_t observed = Outcome::kUnknown;
    bool has_left = false;  // of a datagram
  };
  // Of the last frame of a message that takes a receive request.
  struct Arrival {
    ibv_wc_opcode opcode;
    uint32_t length;
    const RoceFrame& frame;
    bool has_immediate;
    uint64_t observed;
  };

  QueuePair(ibv_qp_type type, QueuePairParts parts);

  // These two come before the state changes, so they may still refuse.
  virtual void start_receiving(const QpAttributes& /*next*/) {}
  virtual void start_sending(const QpAttributes& /*next*/) {}
  // It is to add the request to `sends_`, or refuse it.
  virtual void send(Time now, SendRequest request, const PostSend& posted,
                    const AddressHandle* address) = 0;
  virtual void stop_sending(Time now) = 0;

  bool is_receiving() const;
  const Domain& domain() const { return *parts_.domain; }
  const Domain& receiving_domain() const { return receives_->domain(); }
  Route route_to(const Destination& destination, uint32_t peer_qp, Bytes mtu) const;
  void announce(ibv_event_type type) const { context_.announce(parts_.handle, type); }

  // Of the oldest.
  void complete_send(Time now, ibv_wc_status status);
  // Fills `receiving_`. False if none is posted.
  bool take_receive();
  void complete_receive(const Arrival& arrival);
  void fail_receive(ibv_wc_status status);
  // The send at `culprit` fails so, and any others are flushed.
  void fail_sends(Time now, size_t culprit, ibv_wc_status status);
  void enter_error(Time now);

  Context& context_;
  Adapter& adapter_;
  HardwareCounters& counters_;
  QpAttributes attributes_{};
  std::deque<SendRequest> sends_;
  std::optional<ReceiveRequest> receiving_;

 private:
  void flush_receives();
  void reset(Time now);

  ibv_qp_type type_;
  QueuePairParts parts_;
  std::shared_ptr<ReceiveQueue> receives_;
  uint32_t number_ = 0;
};

}  // namespace weir::verbs
