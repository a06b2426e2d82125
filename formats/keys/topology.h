// The keys of `topology`.
#pragma once

#include "weir/core/topology/fabric_config.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

inline constexpr uint32_t kMostInTier = 4096;
inline constexpr Values<uint32_t> kTier{1, kMostInTier};
inline constexpr Values<uint32_t> kCustomHosts{1, kMostHosts};
inline constexpr Values<Rate> kLinkRate{kSlowestLink, kFastestLink};
inline constexpr Values<Time> kLinkDelay{Time(), 10_ms};
inline constexpr Values<double> kOversubscription{0.01, 1000};
inline constexpr Values<Bytes> kMtu{256_B, 9000_B};
inline constexpr Values<int64_t> kBareMtu{kMtu.least.count(), kMtu.most.count()};

inline constexpr Values<uint32_t> kGpusInHost{1, kMostNics};
inline constexpr std::string_view kNvSwitchName = "switch";

inline Words gpu_wiring_names() { return {kNvSwitchName, "mesh", "ring"}; }

inline Type gpu_link_ends() {
  return called(
      "pairs like `[0, 1]` or `[0, switch]`",
      list_of(either({Values<uint32_t>{0, kMostNics - 1}.type(), one_of({kNvSwitchName})}), 2, 2));
}

// clang-format off
struct Star : Section {
  Star() : Section("star", "One switch, `sw0`") {}

  Key<uint32_t> hosts{this, "hosts", {2, kMostHosts}, required("8"), "All on that switch"};
};

struct LeafSpine : Section {
  LeafSpine() : Section("leaf-spine", "Two tiers. Each leaf has one link to each spine") {}

  Key<uint32_t> leaves{this, "leaves", kTier, required("2"), "`leaf0` and so on"};
  Key<uint32_t> spines{this, "spines", kTier, required("2"), "`spine0` and so on"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", {1, kMostHosts}, required("2"),
      "Under each leaf"};
  Key<uint32_t> nics_per_host{this, "nics_per_host", {1, kMostNics}, by_default(1),
      "With 2, hosts are dual-homed to a pair of leaves"};
  AutoKey<Rate> uplink_rate{this, "uplink_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "Of a leaf's uplinks. `auto` is `rate`, or follows `oversubscription`"};
  Row oversubscription{this, "oversubscription",
      either({kOversubscription.type(), text_of("a ratio like `2:1`", ":1$")}), no_default(),
      "A leaf's host bandwidth over its uplink bandwidth, in place of `uplink_rate`"};
};

struct FatTree : Section {
  FatTree() : Section("fat-tree", "Three tiers. Give `k`, or all five of the counts after it") {}

  Key<uint32_t> k{this, "k", {2, 128}, no_default(),
      "The classic tree of k-port switches; an even number. Any count replaces its part of that"};
  Key<uint32_t> pods{this, "pods", kTier, derived("`k`", "2"), "Each is a leaf-spine"};
  Key<uint32_t> leaves_per_pod{this, "leaves_per_pod", kTier, derived("`k`/2", "2"),
      "Each has one link to each spine of its pod"};
  Key<uint32_t> spines_per_pod{this, "spines_per_pod", kTier, derived("`k`/2", "2"),
      "They have the links to the cores"};
  Key<uint32_t> cores{this, "cores", kTier, derived("The square of `k`/2", "2"),
      "`core0` and so on, divided among each pod's spines"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", kTier, derived("`k`/2", "2"),
      "Under each leaf"};
  const Row& uplink_rate = share(of<LeafSpine>().uplink_rate);
  const Row& oversubscription = share(of<LeafSpine>().oversubscription);
  AutoKey<Rate> core_rate{this, "core_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "Of the links to the cores. `auto` is the uplinks' rate"};
};

struct GpuLink : Section {
  GpuLink() : Section("gpu-link", "A link of a `fast_domain` that differs from the rest") {}

  Row link{this, "link", gpu_link_ends(), required("[0, 1]"), "Its ends"};
  Key<Rate> rate{this, "rate", {kSlowestLink, kFastestDomain}, derived("The fast domain's"),
      "Of payload, each way"};
  Key<Time> delay{this, "delay", kLinkDelay, derived("The fast domain's"), "One way"};
};

inline Type gpu_links() {
  return either({one_of(gpu_wiring_names()), list_of(either({gpu_link_ends(), mapping<GpuLink>()}), 1)});
}

struct HostsDomain : Section {
  HostsDomain() : Section("by_host", "The fast domain of servers that differ from the rest") {}

  Row hosts{this, "hosts", host_list(), required("h2-h3"), "Those servers"};
  AutoKey<Rate> rate{this, "rate", {kSlowestLink, kFastestDomain}, derived("The fast domain's"),
      "As in [`fast_domain`](#fast_domain)"};
  AutoKey<Time> delay{this, "delay", {kLinkDelay.least, kLinkDelay.most},
      derived("The fast domain's"), "Likewise"};
  Row links{this, "links", gpu_links(), derived("The fast domain's"), "Likewise"};
};

struct FastDomain : Section {
  FastDomain() : Section("fast_domain", "Joins the GPUs of a server, as NVLink does") {}

  AutoKey<Rate> rate{this, "rate", {kSlowestLink, kFastestDomain}, by_default("auto"),
      "Of payload, between two GPUs or on each of `links`. `auto` is the calibration's "
      "`nvlink_rate`, or 3600Gbps if that is `ideal`, divided among a GPU's `links`"};
  AutoKey<Time> delay{this, "delay", {kLinkDelay.least, kLinkDelay.most}, by_default("auto"),
      "One way. `auto` is 200ns, to which NCCL's steps add, or 1us if the calibration is `ideal`"};
  Row links{this, "links", gpu_links(), implied("switch"),
      "How the GPUs are [linked](scenario.md#servers). A list names them by their place in the "
      "server, from 0"};
  Row by_host{this, "by_host", list_of(mapping<HostsDomain>()), no_default(),
      "Servers that differ in these"};
};

struct Rails : Section {
  Rails()
      : Section("rail-optimised", "Servers with a GPU and a NIC on each rail. `h0.3` is one GPU",
                {"rail-optimised", "rail-optimized"}) {}

  Key<uint32_t> hosts{this, "hosts", {2, kMostHosts}, required("4"), "Servers"};
  Key<uint32_t> rails{this, "rails", {2, kMostNics}, by_default(8),
      "GPUs and NICs in each server. Each rail has leaves of its own"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", kTier, derived("Those of a pod"),
      "Under each leaf"};
  Key<uint32_t> spines{this, "spines", kTier, derived("`hosts_per_leaf`"),
      "Of each pod. Each has one link to each of its leaves"};
  Key<uint32_t> pods{this, "pods", kTier, implied(1),
      "They divide the servers evenly. With several, a third tier joins their spines"};
  Key<uint32_t> cores{this, "cores", kTier, derived("As many as keep full bandwidth"),
      "`core0` and so on, divided among each pod's spines"};
  Key<uint32_t> core_links{this, "core_links", {1, 64}, implied(1),
      "From a spine to each of its cores"};
  const Row& uplink_rate = share(of<LeafSpine>().uplink_rate);
  const Row& oversubscription = share(of<LeafSpine>().oversubscription);
  Row fast_domain{this, "fast_domain", mapping<FastDomain>(), by_default("{}"),
      "Joins the GPUs of a server"};
};

struct Chassis : Section {
  Chassis() : Section("chassis", "Line cards, each with a buffer, on the switch `fabric`") {}

  Key<uint32_t> cards{this, "cards", {1, 64}, required("2"), "`card0` and so on"};
  Key<uint32_t> hosts_per_card{this, "hosts_per_card", {1, 512}, required("2"), "On each card"};
  Key<double> speedup{this, "speedup", {0.1, 4}, by_default(1.25),
      "A card's backplane bandwidth over that of its hosts"};
};

struct DragonflyPlus : Section {
  DragonflyPlus()
      : Section("dragonfly-plus",
                "Groups whose spines are joined. See [its routes](rivals.md#dragonfly-and-torus)") {
  }

  Key<uint32_t> groups{this, "groups", {2, kMostInTier}, required("4"), "Each is a leaf-spine"};
  Key<uint32_t> leaves_per_group{this, "leaves_per_group", kTier, required("2"),
      "Each has one link to each spine of its group"};
  Key<uint32_t> spines_per_group{this, "spines_per_group", kTier, required("2"),
      "They have the links between groups"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", kTier, required("2"), "Under each leaf"};
  Key<uint32_t> links_between_groups{this, "links_between_groups", kTier,
      derived("`spines_per_group`"),
      "For every two groups, dealt out to their spines in turn"};
  const Row& uplink_rate = share(of<LeafSpine>().uplink_rate);
  const Row& oversubscription = share(of<LeafSpine>().oversubscription);
  AutoKey<Rate> global_rate{this, "global_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "Of the links between groups. `auto` is the uplinks' rate"};
  Key<Time> global_delay{this, "global_delay", kLinkDelay, derived("`delay`"),
      "Of the links between groups"};
};

struct Torus : Section {
  Torus() : Section("torus", "Rings of switches, `sw0` and so on") {}

  Row size{this, "size", list_of(kTier.type(), 1, 3), required("[4, 4, 4]"),
      "Switches along each axis, as in `[4, 4, 4]`"};
  Key<uint32_t> hosts_per_switch{this, "hosts_per_switch", kTier, by_default(1), "On each switch"};
  AutoKey<Rate> ring_rate{this, "ring_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "Of the links between switches. `auto` is `rate`"};
};

struct CustomLink : Section {
  CustomLink() : Section("link", "A link of a `custom` topology that differs from the rest") {}

  Row link{this, "link", link_ends(), required("[h0, sw0]"), "Its ends"};
  Key<Rate> rate{this, "rate", kLinkRate, derived("The topology's"), "Each way"};
  Key<Time> delay{this, "delay", kLinkDelay, derived("The topology's"), "One way"};
};

struct Custom : Section {
  Custom() : Section("custom", "Any wiring") {}

  Row hosts{this, "hosts", either({kCustomHosts.type(), list_of(name_of_one("names"), 1)}),
      required("4"),
      "How many, or their names. One is enough if it has several GPUs"};
  Row switches{this, "switches", list_of(name_of_one("names"), 1, kMostSwitches), required("[sw0]"),
      "A name has letters, digits, `_` and `-`"};
  Row links{this, "links", list_of(either({link_ends(), mapping<CustomLink>()})),
      required("[[h0, sw0], [h1, sw0]]"),
      "An end may name its port, as `leaf0:Ethernet8` does. Switches may form separate planes, if "
      "every host has its NICs on them in one order"};
  Row fast_domain{this, "fast_domain", mapping<FastDomain>(), no_default(),
      "Gives each host a GPU for each of its NICs, up to 16, and joins them"};
  Row gpus_per_host{this, "gpus_per_host",
      either({kGpusInHost.type(), map_of("a mapping like `{h0-h3: 8, h4: 4}`", kGpusInHost.type())}),
      derived("One for each NIC"),
      "A host's links are divided among its GPUs in order, and those of one GPU are bonded"};
};

struct FrameSizes : Section {
  FrameSizes()
      : Section("framing",
                "What frames cost, to match another simulator. The defaults are RoCE's, and "
                "[other transports](rivals.md#transports) have their own") {}

  Key<Bytes> header{this, "header", {0_B, 1_KB}, by_default(Framing{}.header),
      "Of a data frame, with the FCS"};
  Key<Bytes> first_header{this, "first_header", {0_B, 2_KB}, derived("16 bytes more"),
      "Of a message's first frame; no less than `header`"};
  Key<Bytes> ack{this, "ack", {1_B, 256_B}, by_default(Framing{}.ack), "A whole ACK"};
  Key<Bytes> gap{this, "gap", {0_B, kPreambleAndGap}, by_default(Framing{}.gap),
      "Preamble and gap, which take link time but no buffer"};
  Key<Time> round_down_to{this, "round_down_to", {Time(), 1_ns}, by_default(Framing{}.tick),
      "With `1ns`, a frame's time is rounded down to whole nanoseconds"};
};

struct BySwitch : Section {
  BySwitch() : Section("by_switch", "The memory of switches that differ from the rest") {}

  Row switches{this, "switches", list_of(name_of_one("names"), 1), required("[spine0]"),
      "Those switches"};
  Row chip{this, "chip", one_of(names_in(chips())), derived("The topology's"), "As in [`topology`](#topology)"};
  Key<Bytes> buffer{this, "buffer", {16_KB, kLargestBuffer},
      derived("That of its own `chip`, or the topology's"), "Likewise"};
  AutoKey<Bytes> shared_headroom{this, "shared_headroom", {0_B, kLargestBuffer},
      derived("The topology's"), "Likewise"};
};

struct Fabric : Section {
  Fabric() : Section("topology", "The [fabric](scenario.md#topology). Each kind adds keys") {}

  Key<Rate> rate{this, "rate", kLinkRate, by_default(LinkSpec{}.rate), "Of a host's link"};
  Key<Time> delay{this, "delay", kLinkDelay, by_default(LinkSpec{}.delay),
      "Of every link, one way"};
  Row chip{this, "chip", one_of(names_in(chips())), no_default(),
      "A [real chip](plan.md), which gives `buffer` its default and sizes `headroom: auto`"};
  Key<Bytes> buffer{this, "buffer", {16_KB, kLargestBuffer},
      by_default(SwitchMemory().size),
      "Of each switch, headroom included"};
  AutoKey<Bytes> shared_headroom{this, "shared_headroom", {0_B, kLargestBuffer}, implied("auto"),
      "The part of the buffer that holds all its ports' headroom. With `auto`, each has its own"};
  Row by_switch{this, "by_switch", list_of(mapping<BySwitch>()), no_default(),
      "Switches that differ in these three"};
  Row mtu{this, "mtu", either({kBareMtu.type(), kMtu.type()}),
      by_default(TransportSettings{}.mtu.count()),
      "RoCE payload in bytes, a multiple of 4"};
  Key<Time> nic_latency{this, "nic_latency", {Time(), 1_ms}, by_default(Time()),
      "Added for each NIC that a frame passes"};
  Key<Time> switch_latency{this, "switch_latency", {Time(), 1_ms}, by_default(Time()),
      "Added for each switch that a frame passes"};
  Row framing{this, "framing", mapping<FrameSizes>(), derived("The transport's"),
      "To match another simulator"};
  KindKey<Star, LeafSpine, FatTree, Rails, Chassis, DragonflyPlus, Torus, Custom> kind{this,
      required("star"), "Its shape"};
};
// clang-format on

}  // namespace weir::formats::keys
