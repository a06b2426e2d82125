#pragma once

#include <functional>
#include <set>

#include "weir/core/link/port.h"
#include "weir/core/nic/cnp_limiter.h"
#include "weir/core/nic/host.h"
#include "weir/core/nic/pacer.h"
#include "weir/core/nic/receive_buffer.h"

namespace weir {

// A host's port. CNPs and ACKs go first. Data packets are made when the link can take them, so only
// guest packets queue up in the host.
class Nic final : public Port, public TransportPort {
 public:
  Nic(const NicConfig& config, Host& host, HostPath& path);

  [[gnu::flatten]] void arrive(Time now, const Packet& packet) override;
  void expect(const Packet& packet) const override;
  void has_more_to_send(Time now, QpId qp) override;
  void evict(QpId qp) { pacer_.evict(qp); }
  // Sends a packet that has been through the host path already.
  void send_guest(Time now, const Packet& packet);
  Bytes guest_backlog(Priority priority) const { return pacer_.guest_backlog(priority); }
  void configure(Time now, const PacerConfig& pacer, const std::optional<CnpConfig>& cnps);
  uint64_t cnps_sent() const { return cnps_sent_; }
  const HostPath& host_path() const { return path_; }
  void order(Time now, QpId qp, const weir_pace_order& order);
  void tune(const std::optional<DcqcnTuning>& tuning) { path_.tune(id(), tuning); }

  // These two are for flows that travel as fluid. The first is true if a marked packet of this
  // queue pair, arriving then, makes it send a CNP, which the caller is to carry.
  bool answer_mark(Time at, QpId qp);
  void on_pace_change(std::function<void(Time now, QpId qp)> tell) {
    tell_of_pace_ = std::move(tell);
  }

  // Pauses the switch on every lossless priority, until each such call has been undone.
  void hold_peer(Time now, bool hold);
  // Adds or lifts a limit on how fast the host takes data. The lowest in force holds.
  void limit_drain(Time now, Rate rate, bool add);

 private:
  friend Port;

  [[gnu::flatten]] void fire(Time now) override { wake(*this, now); }
  [[gnu::flatten, gnu::noinline]] void serve_now(Time now) { serve(*this, now); }
  void deliver(Time now, const Packet& arrived);
  void reply(Time now, const Packet& packet) override;
  bool is_lossy(QpId qp) const override {
    return (lossless_ & mask_of(host_.queue_pairs[qp].priority)) == 0;
  }
  void report_setback(Time now, QpId qp) override;
  void report_loss(Time now, QpId qp) override;
  // For a CNP that answers no packet at hand.
  void send_own_cnp(Time now, QpId qp);
  const Packet* take_next(Time now, PriorityMask blocked);
  Time next_work(PriorityMask blocked) const {
    return without(replying_, blocked) != 0 ? Time() : pacer_.next_work(blocked);
  }
  void queue_reply(Priority priority, const Packet& packet);

  Host& host_;
  HostPath& path_;
  bool receiving_ = false;
  bool has_new_work_ = false;
  PriorityMask replying_ = 0;
  PriorityMask lossless_;
  std::optional<Priority> ack_priority_;
  int holds_ = 0;
  std::unique_ptr<ReceiveBuffer> receive_buffer_;
  std::unique_ptr<CnpLimiter> cnp_limiter_;  // null in the ideal NIC
  uint64_t cnps_sent_ = 0;
  Packet outgoing_;
  Pacer pacer_;
  Bytes receive_headroom_;
  std::multiset<Rate> drain_limits_;
  std::array<Fifo<Packet>, kPriorities> replies_;
  std::function<void(Time now, QpId qp)> tell_of_pace_;
};

}  // namespace weir
