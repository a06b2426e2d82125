// The keys of each item of `faults`.
#pragma once

#include "weir/core/config/fault.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

// clang-format off
struct LinkDown : Section {
  LinkDown() : Section("link-down", "Frames sent to the link are lost") {}

  Row link{this, "link", link_ends(), required("[h0, leaf0]"),
      "The two ends of the link. The fault affects both directions. It also affects all parallel "
      "links, unless an end names its port"};
  Key<Time> reroute_after{this, "reroute_after", {Time(), 60_s}, by_default(Time()),
      "How long routes take to change, after the failure and again after the recovery"};
};

struct SwitchDown : Section {
  SwitchDown() : Section("switch-down", "All the links of a switch go down") {}

  Row node{this, "switch", name_of_one("a switch"), required("spine0"), "The switch that fails"};
  const Key<Time>& reroute_after = share(of<LinkDown>().reroute_after);
};

struct Loss : Section {
  // After `all`, in the order of PacketKind.
  enum class Frames : uint8_t { all, data, ack, cnp, pause };

  Loss() : Section("loss", "Each frame on a link is lost by chance") {}

  const Row& link = share(of<LinkDown>().link);
  Key<double> probability{this, "probability", {0, 1}, required("0.001"),
      "The chance that a frame is lost"};
  Key<Frames> frames{this, "frames", {"all", "data", "ack", "cnp", "pause"}, by_default("all"),
      "Which kind of frame can be lost"};
};

struct CrcErrors : Section {
  CrcErrors()
      : Section("crc-errors",
                "Bits are corrupted at random, so long frames are lost more often") {}

  const Row& link = share(of<LinkDown>().link);
  Key<double> bit_error_rate{this, "bit_error_rate", {1e-15, 1}, required("1e-9"),
      "The chance that a bit is corrupted"};
};

struct SlowReceiver : Section {
  SlowReceiver()
      : Section("slow-receiver",
                "A host takes data slowly. Its NIC pauses at 256 KB and resumes at 128 KB") {}

  Row host{this, "host", name_of_one("a host"), required("h0"), "The faulty host"};
  Key<double> drain{this, "drain", {0.001, 1}, required("25%"),
      "The share of the line rate at which the host takes data"};
};

struct PauseStorm : Section {
  PauseStorm()
      : Section("pause-storm", "A host's NICs pause every lossless priority without end") {}

  const Row& host = share(of<SlowReceiver>().host);
};

struct PfcDeadlock : Section {
  PfcDeadlock()
      : Section("pfc-deadlock",
                "Packets circle among switches, for 1 ms by default. If that fills their buffers, "
                "they stay paused when the loop is gone") {}

  Row host{this, "host", name_of_one("a host"), required("h0"),
      "The host whose incoming packets are caught in the loop"};
  Row loop{this, "loop", list_of(name_of_one("switches"), 2), required("[leaf0, spine0]"),
      "The switches of the loop: two or more, each linked to the next"};
};

struct BadTelemetry : Section {
  BadTelemetry()
      : Section("bad-telemetry", "The controller's samples go missing, come late or lack counters") {}

  Row node{this, "switch", either({one_of({"all"}), name_of_one("a switch")}), by_default("all"),
      "The switch whose samples are affected"};
  Key<double> missing{this, "missing", {0, 1}, by_default(0), "The chance that a sample is lost"};
  Key<Time> lag{this, "lag", {Time(), 60_s}, by_default(Time()), "How late samples are"};
  Row absent{this, "absent",
      list_of(one_of({kSwitchCounterNames.begin(), kSwitchCounterNames.end()}), 1),
      no_default("[marks]"), "Under `telemetry: switch`, counters that the switch does not have"};
  Key<Fault::CounterJump> counters{this, "counters", {"steady", "reset", "wrap"}, implied("steady"),
      "Under `telemetry: switch`, `reset` restarts the switch's counters from 0, and `wrap` sets "
      "them just short of wrapping"};
};

struct AnyFault : Section {
  AnyFault() : Section("fault", "An item of [`faults`](scenario.md#faults). Each kind adds keys") {}

  Key<Time> at{this, "at", {Time(), kLongestTime}, by_default(Time()), "When the fault starts"};
  Key<Time> duration{this, "duration", {1_ns, kLongestTime}, derived("For good"),
      "How long the fault lasts"};
  KindKey<LinkDown, SwitchDown, Loss, CrcErrors, SlowReceiver, PauseStorm, PfcDeadlock,
          BadTelemetry>
      kind{this, required("link-down"), "What goes wrong"};
};
// clang-format on

}  // namespace weir::formats::keys
