// Ultra Ethernet's sender-based congestion control, NSCC, with the behaviour and the constants of
// the consortium's simulator, ultraethernet/uet-htsim. Windows are in bytes of frames.
#pragma once

#include "weir/core/config/transport.h"

namespace weir {

class Nscc {
 public:
  Nscc(const TransportSettings& settings, Rate line_rate);

  Bytes window() const { return Bytes(static_cast<int64_t>(window_)); }

  struct Ack {
    Bytes acknowledged;
    std::optional<Time> round_trip;  // none if the packet has been sent again since
    bool is_marked;
  };
  // `in_flight` is what remains so.
  void on_ack(Time now, const Ack& ack, Bytes in_flight);
  void on_trim(Time now, Bytes size, Bytes in_flight);
  void on_timeout(Bytes size);

 private:
  Time measure_delay(const Ack& ack);
  void average_in(Time delay);
  bool adapts_quickly(Time now, bool is_marked, Time delay, Bytes in_flight);
  void increase_below_target(double acknowledged, Time delay);
  void decrease(Time now);
  void apply_increases(Time now);
  void set_window(double window);
  double largest_window() const;

  const UecSettings& settings_;
  Rate line_rate_;
  double frame_;
  double payload_;
  double scale_;  // this fabric's bandwidth-delay product over the one that the constants are for
  Time base_round_trip_;
  double window_;
  Time average_delay_;

  double earned_ = 0;  // an increase, times the window
  double acknowledged_since_increase_ = 0;
  Time last_increase_;
  Time last_decrease_;
  double acknowledged_without_delay_ = 0;
  bool is_racing_ = false;

  std::optional<Time> period_end_;
  double achieved_in_period_ = 0;
  bool has_lost_ = false;
  double to_ignore_ = 0;  // what was in flight at the last quick adaptation
};

}  // namespace weir
