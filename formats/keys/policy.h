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

  Row udp_port{this, "udp_port", ports(), no_default(), "The UDP source or destination port"};
  Row tcp_port{this, "tcp_port", ports(), no_default(), "The TCP source or destination port"};
  Row protocol{this, "protocol", either({one_of(names_in(kProtocols)), kProtocolNumber.type()}),
      no_default(), "The IP protocol"};
  Row subnet{this, "subnet", text_of("an address or a prefix"), no_default(),
      "The source or destination address, IPv4 or IPv6"};
  Row source{this, "source", subnet.type, no_default(), "The source address, IPv4 or IPv6"};
  Row destination{this, "destination", subnet.type, no_default(),
      "The destination address, IPv4 or IPv6"};
  Key<uint8_t> dscp{this, "dscp", kDscp, no_default(), "The DSCP that the sender set"};
  Key<uint16_t> vlan{this, "vlan", {1, 4094}, no_default(), "The VLAN ID of the outermost tag"};
  Row cgroup{this, "cgroup", text_of("a path"), no_default(),
      "The sending socket's cgroup v2, or one above it, at most 12 levels deep"};
};

struct Ecn : Section {
  Ecn()
      : Section("ecn",
                "A threshold is a size, or a drain time at each link's rate: 32 us is 400 KB at "
                "100 Gb/s. Under the [adaptive tuner](model-telemetry.md#the-adaptive-tuner), "
                "`auto` is the tuner's starting value") {}

  Row kmin{this, "kmin", queue_depth(), by_default("auto"),
      "The queue depth at which marking starts. `auto` is 32 us"};
  Row kmax{this, "kmax", queue_depth(), by_default("auto"),
      "The queue depth from which every packet is marked. `auto` is 128 us"};
  Key<double> pmax{this, "pmax", {0, 1}, by_default(EcnSettings{}.pmax),
      "The marking probability at `kmax`"};
};

struct Pfc : Section {
  Pfc() : Section("pfc", "A class's share of the buffer") {}

  Key<double> alpha{this, "alpha", {kMinPfcAlpha, kMaxPfcAlpha}, by_default(PfcSettings{}.alpha),
      "The dynamic threshold. An ingress pauses, or a lossy queue drops, when it holds this "
      "multiple of the free shared buffer"};
  AutoKey<Bytes> threshold{this, "threshold", {1_B, kLargestBuffer}, implied("auto"),
      "A static threshold, in place of `alpha`"};
  AutoKey<Bytes> headroom{this, "headroom", {0_B, kLargestBuffer}, by_default("auto"),
      "The headroom of each ingress port. `auto` is what can still arrive on its link after a "
      "pause"};
  AutoKey<Bytes> resume_gap{this, "resume_gap", {0_B, kLargestBuffer}, implied("auto"),
      "How far below its threshold an ingress must drain to resume. `auto` is three frames"};
};

struct ByRate : Section {
  ByRate() : Section("by_rate", "Overrides a class's settings on the ports of one rate") {}

  Key<Rate> rate{this, "rate", {kSlowestLink, kFastestLink}, required("400Gbps"),
      "The link rate of the ports to override"};
  Row ecn{this, "ecn", mapping<Ecn>(), derived("The class's"),
      "The class's marking thresholds on ports of this rate"};
  Row pfc{this, "pfc", mapping<Pfc>(), derived("The class's"),
      "The class's share of the buffer on ports of this rate"};
};

inline Type one_rule() { return either({one_of({"any"}), mapping<Rule>()}); }

struct Class : Section {
  Class() : Section("class", "A [traffic class](policy.md#classes)") {}

  Key<std::string> name{this, "name", {}, required("training"),
      "The name by which workloads, results and `--set` refer to the class"};
  Row match{this, "match", either({one_rule(), called("a list of those", list_of(one_rule(), 1))}),
      by_default("{udp_port: 4791}"),
      "Which packets belong to the class. `any` matches every IP packet"};
  Key<uint8_t> dscp{this, "dscp", kDscp, derived("26 in the first class", "8"),
      "The DSCP that the class's packets are marked with. If you give only this or `priority`, "
      "the other follows, at eight DSCPs to a priority"};
  Key<Priority> priority{this, "priority", kPriority, derived("3 in the first class"),
      "The class's queue, and its bit in pause frames"};
  Key<bool> lossless{this, "lossless", {}, derived("`true` for RoCE"),
      "Whether PFC protects the class"};
  Row cc{this, "cc",
      either({one_of({kRateControlNames.begin(), kRateControlNames.end()}),
          of<AlgorithmFile>().file.type, mapping<AlgorithmFile>()}),
      derived("`dcqcn` for RoCE, or else `none`"), "The class's [rate control](algorithms.md)"};
  Row dcqcn{this, "dcqcn", either({of<Dcqcn>().preset.type, mapping<Dcqcn>()}), by_default("{}"),
      "DCQCN's settings, if `cc` is `dcqcn`: a preset, or changes to one"};
  Row timely{this, "timely", mapping<Timely>(), by_default("{}"),
      "TIMELY's settings, if `cc` is `timely`"};
  Row swift{this, "swift", mapping<Swift>(), by_default("{}"),
      "Swift's settings, if `cc` is `swift`"};
  Row hpcc{this, "hpcc", mapping<Hpcc>(), by_default("{}"), "HPCC's settings, if `cc` is `hpcc`"};
  Row parameters{this, "parameters",
      map_of("a mapping like `{GAIN: 6.25%}`",
          either({{.form = Type::Form::integer}, text_of("a quantity")}), "^[A-Z][A-Z0-9_]*$"),
      no_default(),
      "Macros to define, if `cc` is a C file. Times become nanoseconds, sizes bytes, rates bits a "
      "second, and percentages fractions of `WEIR_ONE`"};
  Key<bool> telemetry{this, "telemetry", {}, by_default(false),
      "Whether ACKs carry [each switch's load](algorithms.md#in-band-telemetry), if `cc` is a C "
      "file"};
  Row ecn{this, "ecn", either({{.form = Type::Form::off, .phrase = "`off`"}, mapping<Ecn>()}),
      derived("`{}` if `cc` is `dcqcn` or a file, or else `off`"),
      "The class's ECN marking thresholds. Senders react to marks only if `cc` is `dcqcn` or a "
      "file"};
  Row pfc{this, "pfc", mapping<Pfc>(), by_default("{}"), "The class's share of the buffer"};
  Row by_rate{this, "by_rate", list_of(mapping<ByRate>()), no_default(),
      "Other values for ports of one rate, as in `[{rate: 400Gbps, ecn: {kmin: 800KB}}]`"};
  Key<Scheduling> scheduling{this, "scheduling", {"ets", "strict"}, by_default("ets"),
      "Strict classes are served first, highest priority first"};
  Key<double> link_share{this, "share", {0.01, 1}, derived("An even part of what is left"),
      "The share of a congested link that an `ets` class is guaranteed"};
  Key<Rate> max_rate{this, "max_rate", kPace, no_default(),
      "A cap on all of the class's traffic from each NIC"};
  Key<Rate> max_flow_rate{this, "max_flow_rate", kPace, no_default(),
      "A cap on each queue pair, and on each other flow by its addresses and ports"};
  Row objective{this, "objective", mapping<Bounds>(), derived("The controller's"),
      "The class's own bounds on delay and pauses"};
};

struct Cnp : Section {
  Cnp() : Section("cnp", "Congestion notification packets (CNPs)") {}

  Key<uint8_t> dscp{this, "dscp", kDscp, by_default(Policy{}.cnp_dscp),
      "The DSCP that CNPs are marked with"};
  Key<Priority> priority{this, "priority", kPriority, by_default(Policy{}.cnp_priority),
      "The queue that CNPs use"};
  Key<Scheduling> scheduling{this, "scheduling", {"ets", "strict"}, implied("strict"),
      "How switches serve the CNPs' priority. With `ets`, it gets the `share` of a class that has "
      "the same priority"};
};

struct Watchdog : Section {
  Watchdog() : Section("watchdog", "The [PFC watchdog](policy.md#watchdog)") {}

  Key<Time> detect{this, "detect", {10_us, 60_s}, by_default(WatchdogSettings{}.detect),
      "How long a queue must stay paused to count as a storm"};
  Key<Time> restore{this, "restore", {10_us, 60_s}, derived("`detect`"),
      "How long a queue must go without a pause for the storm to be over"};
  Key<Time> poll{this, "poll", {1_us, 60_s}, derived("A quarter of the shorter of those"),
      "How often the watchdog checks the queues; at most `detect`"};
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

  Row switches{this, "switches", one_or_more_names(), required("[leaf0]"),
      "The switches to override"};
  Row ports{this, "ports", one_or_more_names(), derived("All"),
      "The ports to override. Give a port's own name, such as `Ethernet8`, or its neighbour's"};
  Row traffic_class{this, "class", name_of_one("a name"), derived("The policy's first"),
      "The class that differs"};
  Row ecn{this, "ecn", of<Class>().ecn.type, derived("The class's"),
      "The class's marking thresholds on these ports"};
  Row pfc{this, "pfc", mapping<Pfc>(), derived("The class's"),
      "The class's share of the buffer on these ports"};
  Key<bool> lossless{this, "lossless", {}, derived("The class's"),
      "With `false`, these ports neither send nor obey the class's pauses"};
  Key<Priority> priority{this, "priority", kPriority, derived("The class's"),
      "Maps the class's DSCP to another priority on these ports. Give it in place of `ecn`, `pfc` "
      "and `lossless`"};
  Key<Priority> cnp_priority{this, "cnp_priority", kPriority, derived("That of `cnp`"),
      "Maps the CNPs' DSCP to another priority on these ports. It needs an item of its own"};
};

struct PolicyFile : Section {
  PolicyFile()
      : Section("policy", "A [policy](policy.md), in a scenario or as a file of its own") {}

  Row version{this, "version", kVersions.type(), implied(kVersionIfLeftOut),
      "The version of the file's format. Weir refuses one newer than it knows"};
  Row classes{this, "classes", list_of(mapping<Class>(), 1, kPriorities),
      by_default("[{name: training}]"),
      "The traffic classes. A packet belongs to the first that matches it"};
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
