#pragma once

#include <deque>

#include "weir/core/wire/roce_frame.h"
#include "weir/verbs/device/network.h"

namespace weir::verbs {

class Adapter;

// Carries frames between the queue pairs of one host at its line rate, as a NIC does without
// using its link.
class Loopback : Immovable {
 public:
  Loopback(Adapter& adapter, TransportContext& context, Rate rate)
      : adapter_(adapter), context_(context), rate_(rate), timer_(context.scheduler, *this) {}

  std::unique_ptr<Attachment> attach(const Route& route);
  void on_timer(Time now);

 private:
  class End;
  struct Looped {
    Time arrival;
    Packet packet;
    RoceFrame frame;
    std::vector<uint8_t> payload;
  };

  void carry(Time sent, const Route& route, const Packet& packet, RoceFrame frame);
  void send_next(Time now);

  Adapter& adapter_;
  TransportContext& context_;
  Rate rate_;
  Timer<Loopback> timer_;
  std::deque<End*> ready_;
  std::deque<Looped> under_way_;
  Time free_at_;
};

}  // namespace weir::verbs
