// The keys of each rate control.
#pragma once

#include "weir/core/config/policy.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

// No more than the fastest link, where there is a fabric.
inline constexpr Values<Rate> kPace{1_Mbps, kFastestLink};
inline constexpr Values<double> kWeight{0.001, 1};
inline constexpr Values<double> kSwiftWindow{0.001, 50'000};

template <class T>
Default by_preset(T DcqcnSettings::*member) {
  const std::string usual = as_text(DcqcnSettings{}.*member);
  const std::string paper = as_text(DcqcnSettings::paper().*member);
  return usual == paper ? implied(usual) : derived('`' + usual + "`; `" + paper + "` in `paper`");
}

// clang-format off
struct Dcqcn : Section {
  enum class Preset : uint8_t { nvidia, paper };

  Dcqcn() : Section("dcqcn", "A [preset](policy.md#dcqcn), and changes to it") {}

  Key<Preset> preset{this, "preset", {"nvidia", "paper"}, by_default("nvidia"),
      "`nvidia` follows ConnectX NICs, and `paper` the SIGCOMM 2015 paper. "
      "[Some NICs](nics.md#the-models) make `paper` the default"};
  Key<Feedback> feedback{this, "feedback", {"cnp", "ack"}, implied("cnp"),
      "With `ack`, ACKs echo each mark and no CNP is sent"};
  Key<Time> cnp_interval{this, "cnp_interval", {Time(), 1_s},
      by_preset(&DcqcnSettings::cnp_interval),
      "The least time between CNPs, for each queue pair or [as the NIC counts](nics.md#cnps)"};
  Key<Time> cut_period{this, "cut_period", {Time(), 1_s}, by_preset(&DcqcnSettings::cut_period),
      "All the CNPs in one such period cause one rate cut, at its end. With 0, every CNP causes a "
      "cut"};
  Key<Time> alpha_period{this, "alpha_period", {100_ns, 1_s},
      by_preset(&DcqcnSettings::alpha_period),
      "How often alpha is updated"};
  Key<double> gain{this, "gain", {0.0001, 1}, by_preset(&DcqcnSettings::gain),
      "g, the weight of the last period in alpha"};
  Key<Time> increase_period{this, "increase_period", {1_us, 1_s},
      by_preset(&DcqcnSettings::increase_period), "The period of the timer that raises the rate"};
  Key<Bytes> byte_counter{this, "byte_counter", {0_B, kLargestBuffer},
      by_preset(&DcqcnSettings::byte_counter),
      "The rate also rises each time this much is sent. At least 10 KB, or 0 to turn it off"};
  Key<int> fast_recovery_rounds{this, "fast_recovery_rounds", {0, WEIR_DCQCN_REPLAYED_ROUNDS - 2},
      by_preset(&DcqcnSettings::fast_recovery_rounds),
      "How many increases after a cut leave the target rate unchanged"};
  Key<Rate> additive_step{this, "additive_step", {Rate(), kFastestLink},
      by_preset(&DcqcnSettings::additive_step),
      "What each additive increase adds to the target rate, after fast recovery"};
  Key<Rate> hyper_step{this, "hyper_step", {Rate(), kFastestLink},
      by_preset(&DcqcnSettings::hyper_step),
      "What each hyper increase adds to the target rate, after additive increase"};
  Key<Rate> min_rate{this, "min_rate", kPace, by_preset(&DcqcnSettings::min_rate),
      "The rate is never cut below this"};
  Key<bool> clamp_target{this, "clamp_target", {}, by_preset(&DcqcnSettings::clamp_target),
      "Whether every cut sets the target rate to the rate before the cut. If not, only the first "
      "cut after an increase does"};
  Key<bool> shorten_gaps{this, "shorten_gaps", {}, by_preset(&DcqcnSettings::shorten_gaps),
      "Whether a rate increase shortens the gap between packets that a sender is already waiting "
      "out, or only later gaps"};
};

struct Timely : Section {
  Timely() : Section("timely", "The settings of [TIMELY](algorithms.md#the-built-in-ones)") {}

  Key<Time> t_low{this, "t_low", {Time(), 1_s}, implied(TimelySettings{}.t_low),
      "Below this round trip the rate rises, whatever the gradient"};
  Key<Time> t_high{this, "t_high", {1_us, 1_s}, implied(TimelySettings{}.t_high),
      "Above this round trip the rate falls, whatever the gradient"};
  Key<Time> min_rtt{this, "min_rtt", {100_ns, 1_s}, implied(TimelySettings{}.min_rtt),
      "The change in round-trip time is divided by this to give the gradient"};
  Key<double> alpha{this, "alpha", kWeight, implied(TimelySettings{}.alpha),
      "The weight of the newest change in round-trip time in the moving average"};
  Key<double> beta{this, "beta", kWeight, implied(TimelySettings{}.beta),
      "The multiplicative decrease factor. A larger one cuts the rate more"};
  AutoKey<Rate> additive_step{this, "additive_step", {Rate(), kFastestLink}, implied("auto"),
      "What an increase adds to the rate. `auto` is a 1000th of the line rate"};
  Key<Rate> min_rate{this, "min_rate", kPace, implied(TimelySettings{}.min_rate),
      "The rate is never cut below this"};
};

struct Swift : Section {
  Swift()
      : Section("swift",
                "The settings of [Swift](algorithms.md#the-built-in-ones). Windows are in "
                "packets") {}

  Key<Time> base_target{this, "base_target", {Time(), 1_s}, implied(SwiftSettings{}.base_target),
      "The fixed part of the target delay"};
  Key<Time> per_hop{this, "per_hop", {Time(), 1_s}, implied(SwiftSettings{}.per_hop),
      "What each switch on the path adds to the target delay"};
  Key<Time> scaling_range{this, "scaling_range", {Time(), 100_ms},
      implied(SwiftSettings{}.scaling_range),
      "The most that a small window adds to the target delay"};
  Key<double> scaling_min_window{this, "scaling_min_window", kSwiftWindow,
      implied(SwiftSettings{}.scaling_min_window),
      "At or below this window, all of `scaling_range` is added to the target delay"};
  Key<double> scaling_max_window{this, "scaling_max_window", kSwiftWindow,
      implied(SwiftSettings{}.scaling_max_window),
      "At or above this window, none of `scaling_range` is added to the target delay"};
  Key<double> additive_step{this, "additive_step", {0.001, 100},
      implied(SwiftSettings{}.additive_step), "Packets added to the window in each round trip"};
  Key<double> beta{this, "beta", kWeight, implied(SwiftSettings{}.beta),
      "The multiplicative decrease factor. A larger one cuts the window more"};
  Key<double> max_decrease{this, "max_decrease", kWeight, implied(SwiftSettings{}.max_decrease),
      "The largest share of the window that one cut takes"};
  Key<double> min_window{this, "min_window", kSwiftWindow, implied(SwiftSettings{}.min_window),
      "The smallest window. A window of less than one packet is paced"};
  Key<double> max_window{this, "max_window", kSwiftWindow, implied(SwiftSettings{}.max_window),
      "The largest window"};
};

struct Hpcc : Section {
  Hpcc() : Section("hpcc", "The settings of [HPCC](algorithms.md#the-built-in-ones)") {}

  Key<double> target{this, "target", {0.01, 1}, implied(HpccSettings{}.target),
      "Eta, the load to aim for on the busiest link. Load is utilisation, plus queue delay "
      "divided by the base round trip"};
  Key<uint32_t> max_stage{this, "max_stage", {0, 1000}, implied(HpccSettings{}.max_stage),
      "Rounds of additive increase before a multiplicative one"};
  AutoKey<Rate> additive_step{this, "additive_step", {Rate(), kFastestLink}, implied("auto"),
      "What each update adds to the rate. `auto` is a 2500th of the line rate"};
  Key<Rate> min_rate{this, "min_rate", kPace, implied(HpccSettings{}.min_rate),
      "The rate is never cut below this"};
};

struct AlgorithmFile : Section {
  AlgorithmFile()
      : Section("cc",
                "A [rate control of your own](algorithms.md), as a resolved scenario has it") {}

  Row file{this, "file", text_of("a C file", "\\.c$"), required("mine.c"),
      "The path of the C file, relative to the file that names it"};
  Row source{this, "source", text_of("text"), derived("The file's text"),
      "The C source itself. If this is given, `file` is not read"};
};
// clang-format on

}  // namespace weir::formats::keys
