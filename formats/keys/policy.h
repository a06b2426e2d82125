// The keys of a policy and its classes.
#pragma once

#include <array>

#include "weir/formats/keys/controller.h"
#include "weir/formats/keys/format.h"
#include "weir/formats/keys/rate_control.h"

namespace weir::formats::keys {

enum class Scheduling : uint8_t { ets, strict };

inline constexpr Values<int> kVersions{1, kScenarioVersion};
inline constexpr Values<uint8_t> kDscp{0, kHighestDscp};
inline constexpr Values<Priority> kPriority{0, kPriorities - 1};
inline constexpr Values<uint16_t> kPort{1, UINT16_MAX};
inline constexpr Values<uint8_t> kProtocolNumber{1, UINT8_MAX};
inline constexpr Values<Bytes> kDepthAsSize{0_B, kLargestBuffer};
inline constexpr Values<Time> kDepthAsTime{Time(), 100_ms};

struct NamedProtocol {
  std::string_view name;
  IpProtocol number;
};

inline constexpr std::array<NamedProtocol, 7> kProtocols{{{"tcp", IpProtocol::tcp},
                                                          {"udp", IpProtocol::udp},
                                                          {"sctp", IpProtocol::sctp},
                                                          {"icmp", IpProtocol::icmp},
                                                          {"icmpv6", IpProtocol::icmpv6},
                                                          {"gre", IpProtocol::gre},
                                                          {"esp", IpProtocol::esp}}};

inline Type ports() {
  return either({kPort.type(), text_of("a range like `5000-5100`", "^[0-9]+ *(- *[0-9]+)?$")});
}

inline Type queue_depth() {
  return either({one_of({"auto"}), kDepthAsSize.type(), kDepthAsTime.type()});
}

// clang-format off
struct Rule : Section {
  Rule() : Section("rule", "A packet must meet all the keys of a [rule](policy.md#match)") {}

  Row udp_port{this, "udp_port", ports(), no_default(), "At either end"};
  Row tcp_port{this, "tcp_port", ports(), no_default(), "At either end"};
  Row protocol{this, "protocol", either({one_of(names_in(kProtocols)), kProtocolNumber.type()}),
      no_default(), "Of IP"};
  Row subnet{this, "subnet", text_of("an address or a prefix"), no_default(),
      "IPv4 or IPv6, at either end"};
  Row source{this, "source", subnet.type, no_default(), "The same, of the sender"};
  Row destination{this, "destination", subnet.type, no_default(), "The same, of the receiver"};
  Key<uint8_t> dscp{this, "dscp", kDscp, no_default(), "The one that the sender set"};
  Key<uint16_t> vlan{this, "vlan", {1, 4094}, no_default(), "The outermost tag's number"};
  Row cgroup{this, "cgroup", text_of("a path"), no_default(),
      "The sending socket's cgroup v2, or one above it, at most 12 levels deep"};
};

struct Ecn : Section {
  Ecn()
      : Section("ecn",
                "A threshold is a size, or a drain time at each link's rate: 32 us is 400 KB at "
                "100 Gb/s. Under the [adaptive tuner](model-telemetry.md#the-adaptive-tuner), `auto` is "
                "where that starts") {}

  Row kmin{this, "kmin", queue_depth(), by_default("auto"), "Marking starts here. `auto` is 32 us"};
  Row kmax{this, "kmax", queue_depth(), by_default("auto"),
      "Every packet is marked from here on. `auto` is 128 us"};
  Key<double> pmax{this, "pmax", {0, 1}, by_default(EcnSettings{}.pmax),
      "The marking probability at `kmax`"};
};

struct Pfc : Section {
  Pfc() : Section("pfc", "A class's share of the buffer") {}

  Key<double> alpha{this, "alpha", {kMinPfcAlpha, kMaxPfcAlpha}, by_default(PfcSettings{}.alpha),
      "The multiple of the free pool at which an ingress pauses, or a lossy queue drops"};
  AutoKey<Bytes> threshold{this, "threshold", {1_B, kLargestBuffer}, implied("auto"),
      "A static size, in place of `alpha`"};
  AutoKey<Bytes> headroom{this, "headroom", {0_B, kLargestBuffer}, by_default("auto"),
      "For each ingress. `auto` is what can still arrive on that link after a pause"};
  AutoKey<Bytes> resume_gap{this, "resume_gap", {0_B, kLargestBuffer}, implied("auto"),
      "How far below its threshold an ingress must drain to resume. `auto` is three frames"};
};

struct ByRate : Section {
  ByRate() : Section("by_rate", "What differs from its class on the ports of one rate") {}

  Key<Rate> rate{this, "rate", {kSlowestLink, kFastestLink}, required("400Gbps"), "Of those ports"};
  Row ecn{this, "ecn", mapping<Ecn>(), derived("The class's"), "Their marking thresholds"};
  Row pfc{this, "pfc", mapping<Pfc>(), derived("The class's"), "Their share of the buffer"};
};

inline Type one_rule() { return either({one_of({"any"}), mapping<Rule>()}); }

struct Class : Section {
  Class() : Section("class", "A [traffic class](policy.md#classes)") {}

  Key<std::string> name{this, "name", {}, required("training"),
      "For workloads, results and `--set`"};
  Row match{this, "match", either({one_rule(), called("a list of those", list_of(one_rule(), 1))}),
      by_default("{udp_port: 4791}"),
      "Which packets it has. `any` takes all IP"};
  Key<uint8_t> dscp{this, "dscp", kDscp, derived("26 in the first class", "8"),
      "What its packets are marked with. This or `priority` gives the other, at eight DSCPs to a "
      "priority"};
  Key<Priority> priority{this, "priority", kPriority, derived("3 in the first class"),
      "Its queue, and its bit in pause frames"};
  Key<bool> lossless{this, "lossless", {}, derived("`true` for RoCE"), "Whether PFC protects it"};
  Row cc{this, "cc",
      either({one_of({kRateControlNames.begin(), kRateControlNames.end()}),
          of<AlgorithmFile>().file.type, mapping<AlgorithmFile>()}),
      derived("`dcqcn` for RoCE, or else `none`"),
      "Its [rate control](algorithms.md)"};
  Row dcqcn{this, "dcqcn", either({of<Dcqcn>().preset.type, mapping<Dcqcn>()}), by_default("{}"),
      "If `cc` is `dcqcn`: a preset, or changes to one"};
  Row timely{this, "timely", mapping<Timely>(), by_default("{}"), "If `cc` is `timely`"};
  Row swift{this, "swift", mapping<Swift>(), by_default("{}"), "If `cc` is `swift`"};
  Row hpcc{this, "hpcc", mapping<Hpcc>(), by_default("{}"), "If `cc` is `hpcc`"};
  Row parameters{this, "parameters",
      map_of("a mapping like `{GAIN: 6.25%}`",
          either({{.form = Type::Form::integer}, text_of("a quantity")}), "^[A-Z][A-Z0-9_]*$"),
      no_default(),
      "Macros for a C file. A time becomes nanoseconds, a size bytes, a rate bits a second, and a "
      "percentage a fraction of `WEIR_ONE`"};
  Key<bool> telemetry{this, "telemetry", {}, by_default(false),
      "Whether a C file's ACKs bring [each switch's load](algorithms.md#in-band-telemetry)"};
  Row ecn{this, "ecn", either({{.form = Type::Form::off, .phrase = "`off`"}, mapping<Ecn>()}),
      derived("`{}` if `cc` is `dcqcn` or a file, or else `off`"),
      "Its marking thresholds. Under any other `cc`, switches mark and nobody reacts"};
  Row pfc{this, "pfc", mapping<Pfc>(), by_default("{}"), "Its share of the buffer"};
  Row by_rate{this, "by_rate", list_of(mapping<ByRate>()), no_default(),
      "Other values for ports of one rate, as in `[{rate: 400Gbps, ecn: {kmin: 800KB}}]`"};
  Key<Scheduling> scheduling{this, "scheduling", {"ets", "strict"}, by_default("ets"),
      "Strict classes are served first, highest priority first"};
  Key<double> link_share{this, "share", {0.01, 1}, derived("An even part of what is left"),
      "The least that an `ets` class gets of a congested link"};
  Key<Rate> max_rate{this, "max_rate", kPace, no_default(),
      "A cap on all of the class's traffic from each NIC"};
  Key<Rate> max_flow_rate{this, "max_flow_rate", kPace, no_default(),
      "A cap on each queue pair, and on each other flow by its addresses and ports"};
  Row objective{this, "objective", mapping<Bounds>(), derived("The controller's"),
      "Its own bounds on delay and pauses"};
};

struct Cnp : Section {
  Cnp() : Section("cnp", "Congestion notifications") {}

  Key<uint8_t> dscp{this, "dscp", kDscp, by_default(Policy{}.cnp_dscp),
      "What they are marked with"};
  Key<Priority> priority{this, "priority", kPriority, by_default(Policy{}.cnp_priority),
      "Their queue"};
  Key<Scheduling> scheduling{this, "scheduling", {"ets", "strict"}, implied("strict"),
      "With `ets`, switches serve that priority as any other, by the `share` of a class that has "
      "it"};
};

struct Watchdog : Section {
  Watchdog() : Section("watchdog", "The [PFC watchdog](policy.md#watchdog)") {}

  Key<Time> detect{this, "detect", {10_us, 60_s}, by_default(WatchdogSettings{}.detect),
      "How long a queue is paused before that is a storm"};
  Key<Time> restore{this, "restore", {10_us, 60_s}, derived("`detect`"),
      "How long it has no pause before the storm is over"};
  Key<Time> poll{this, "poll", {1_us, 60_s}, derived("A quarter of the shorter of those"),
      "How often it looks; at most `detect`"};
  Key<WatchdogSettings::Action> action{this, "action", {"drop", "forward", "alert"},
      by_default("drop"),
      "`drop` discards the queue's packets, `forward` ignores the pauses, and `alert` only "
      "reports"};
};

inline Type one_or_more_names() {
  return either({name_of_one("a name"), list_of(name_of_one("names"), 1)});
}

struct ByPort : Section {
  ByPort() : Section("by_port", "What [differs](policy.md#ports-that-differ) on some switches' ports") {}

  Row switches{this, "switches", one_or_more_names(), required("[leaf0]"), "Those switches"};
  Row ports{this, "ports", one_or_more_names(), derived("All"),
      "Each by its own name, such as `Ethernet8`, or by its neighbour's"};
  Row traffic_class{this, "class", name_of_one("a name"), derived("The policy's first"),
      "The class that differs"};
  Row ecn{this, "ecn", of<Class>().ecn.type, derived("The class's"), "Its marking thresholds"};
  Row pfc{this, "pfc", mapping<Pfc>(), derived("The class's"), "Its share of the buffer"};
  Key<bool> lossless{this, "lossless", {}, derived("The class's"),
      "With `false`, these ports neither send nor obey its pauses"};
  Key<Priority> priority{this, "priority", kPriority, derived("The class's"),
      "Another that its DSCP leads to, in place of `ecn`, `pfc` and `lossless`"};
  Key<Priority> cnp_priority{this, "cnp_priority", kPriority, derived("That of `cnp`"),
      "Another that the CNPs' DSCP leads to, in place of a class"};
};

struct PolicyFile : Section {
  PolicyFile()
      : Section("policy", "A [policy](policy.md), in a scenario or as a file of its own") {}

  Row version{this, "version", kVersions.type(), implied(kVersionIfLeftOut),
      "The file's format. A later one is refused"};
  Row classes{this, "classes", list_of(mapping<Class>(), 1, kPriorities),
      by_default("[{name: training}]"),
      "A packet is of the first that matches"};
  Row cnp{this, "cnp", mapping<Cnp>(), by_default("{}"), "How congestion notifications travel"};
  Key<PauseScope> flow_control{this, "flow_control", {"pfc", "802.3x"}, by_default("pfc"),
      "Under `802.3x` a pause stops every class on the link"};
  Row watchdog{this, "watchdog", either({Values<bool>::type(), mapping<Watchdog>()}),
      by_default("off"),
      "Ends pause storms and deadlocks"};
  Row controller{this, "controller", mapping<Controller>(), by_default("{}"),
      "What changes thresholds, paths and rates during a run"};
  Row by_port{this, "by_port", list_of(mapping<ByPort>()), no_default(),
      "Switches and ports that differ from the rest"};
};
// clang-format on

}  // namespace weir::formats::keys
