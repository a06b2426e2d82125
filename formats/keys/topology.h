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
struct GpuLink : Section {
  GpuLink() : Section("gpu-link", "A link of a `fast_domain` that differs from the rest") {}

  Row link{this, "link", gpu_link_ends(), required("[0, 1]"), "The two ends of the link"};
  Key<Rate> rate{this, "rate", {kSlowestLink, kFastestDomain}, derived("The fast domain's"),
      "The link's payload rate in each direction"};
  Key<Time> delay{this, "delay", kLinkDelay, derived("The fast domain's"),
      "The link's one-way delay"};
};

inline Type gpu_links() {
  return either({one_of(gpu_wiring_names()), list_of(either({gpu_link_ends(), mapping<GpuLink>()}), 1)});
}

struct HostsDomain : Section {
  HostsDomain() : Section("by_host", "The fast domain of servers that differ from the rest") {}

  Row hosts{this, "hosts", host_list(), required("h2-h3"), "The servers that differ"};
  AutoKey<Rate> rate{this, "rate", {kSlowestLink, kFastestDomain}, derived("The fast domain's"),
      "The payload rate between these servers' GPUs, as in [`fast_domain`](#fast_domain)"};
  AutoKey<Time> delay{this, "delay", {kLinkDelay.least, kLinkDelay.most},
      derived("The fast domain's"), "The one-way delay inside each of these servers"};
  Row links{this, "links", gpu_links(), derived("The fast domain's"),
      "How the GPUs of each of these servers are linked"};
};

struct FastDomain : Section {
  FastDomain() : Section("fast_domain", "Joins the GPUs of a server, as NVLink does") {}

  AutoKey<Rate> rate{this, "rate", {kSlowestLink, kFastestDomain}, by_default("auto"),
      "The payload rate between two GPUs, or on each of `links`. `auto` divides the calibration's "
      "`nvlink_rate` among a GPU's `links`, or 3600Gbps if the calibration is `ideal`"};
  AutoKey<Time> delay{this, "delay", {kLinkDelay.least, kLinkDelay.most}, by_default("auto"),
      "The one-way delay inside a server. `auto` is 200ns, on top of the time of NCCL's steps. If "
      "the calibration is `ideal`, it is 1us"};
  Row links{this, "links", gpu_links(), implied("switch"),
      "How the GPUs are [linked](scenario.md#servers). A list names them by their place in the "
      "server, from 0"};
  Row by_host{this, "by_host", list_of(mapping<HostsDomain>()), no_default(),
      "Servers with a different `rate`, `delay` or `links`"};
};

struct Star : Section {
  Star() : Section("star", "One switch, `sw0`") {}

  Key<uint32_t> hosts{this, "hosts", {2, kMostHosts}, required("8"), "The number of hosts"};
};

struct LeafSpine : Section {
  LeafSpine() : Section("leaf-spine", "Two tiers. Each leaf has one link to each spine") {}

  Key<uint32_t> leaves{this, "leaves", kTier, required("2"),
      "The number of leaves, named `leaf0` and so on"};
  Key<uint32_t> spines{this, "spines", kTier, required("2"),
      "The number of spines, named `spine0` and so on"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", {1, kMostHosts}, required("2"),
      "The number of hosts under each leaf"};
  Key<uint32_t> nics_per_host{this, "nics_per_host", {1, kMostNics}, by_default(1),
      "With 2, hosts are dual-homed to a pair of leaves"};
  Key<uint32_t> gpus_per_host{this, "gpus_per_host", {1, kMostNics}, implied(1),
      "The GPUs in each server. Each has a NIC of its own, and all are under the server's leaf"};
  Row fast_domain{this, "fast_domain", mapping<FastDomain>(), derived("`{}`"),
      "Joins the GPUs of a server that has several"};
  AutoKey<Rate> uplink_rate{this, "uplink_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "The rate of each leaf uplink. `auto` is `rate`, or follows from `oversubscription`"};
  Row oversubscription{this, "oversubscription",
      either({kOversubscription.type(), text_of("a ratio like `2:1`", ":1$")}), no_default(),
      "A leaf's host bandwidth divided by its uplink bandwidth. Give it in place of `uplink_rate`"};
};

struct FatTree : Section {
  FatTree() : Section("fat-tree", "Three tiers. Give `k`, or all five of the counts after it") {}

  Key<uint32_t> k{this, "k", {2, 128}, no_default(),
      "Builds the classic tree of k-port switches; an even number. Any count that you also give "
      "overrides the one from `k`"};
  Key<uint32_t> pods{this, "pods", kTier, derived("`k`", "2"),
      "The number of pods. Each is a leaf-spine"};
  Key<uint32_t> leaves_per_pod{this, "leaves_per_pod", kTier, derived("`k`/2", "2"),
      "The leaves in each pod. Each has one link to each spine of its pod"};
  Key<uint32_t> spines_per_pod{this, "spines_per_pod", kTier, derived("`k`/2", "2"),
      "The spines in each pod, which link it to the cores"};
  Key<uint32_t> cores{this, "cores", kTier, derived("The square of `k`/2", "2"),
      "The number of core switches, named `core0` and so on. They are divided among each pod's "
      "spines"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", kTier, derived("`k`/2", "2"),
      "The number of hosts under each leaf"};
  const Row& uplink_rate = share(of<LeafSpine>().uplink_rate);
  const Row& oversubscription = share(of<LeafSpine>().oversubscription);
  AutoKey<Rate> core_rate{this, "core_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "The rate of each link to a core. `auto` is the leaf uplinks' rate"};
};

struct Rails : Section {
  Rails()
      : Section("rail-optimised", "Servers with a GPU and a NIC on each rail. `h0.3` is one GPU",
                {"rail-optimised", "rail-optimized"}) {}

  Key<uint32_t> hosts{this, "hosts", {2, kMostHosts}, required("4"), "The number of servers"};
  Key<uint32_t> rails{this, "rails", {2, kMostNics}, by_default(8),
      "GPUs and NICs in each server. Each rail has leaves of its own"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", kTier, derived("Those of a pod"),
      "The number of servers under each leaf"};
  Key<uint32_t> spines{this, "spines", kTier, derived("`hosts_per_leaf`"),
      "The spines in each pod. Each has one link to each leaf of its pod"};
  Key<uint32_t> pods{this, "pods", kTier, implied(1),
      "The number of pods, which share the servers evenly. With several, a third tier joins their "
      "spines"};
  Key<uint32_t> cores{this, "cores", kTier, derived("As many as keep full bandwidth"),
      "The number of core switches, named `core0` and so on. They are divided among each pod's "
      "spines"};
  Key<uint32_t> core_links{this, "core_links", {1, 64}, implied(1),
      "The number of links from a spine to each of its cores"};
  const Row& uplink_rate = share(of<LeafSpine>().uplink_rate);
  const Row& oversubscription = share(of<LeafSpine>().oversubscription);
  Row fast_domain{this, "fast_domain", mapping<FastDomain>(), by_default("{}"),
      "Joins the GPUs of a server"};
};

struct Chassis : Section {
  Chassis() : Section("chassis", "Line cards, each with a buffer, on the switch `fabric`") {}

  Key<uint32_t> cards{this, "cards", {1, 64}, required("2"),
      "The number of line cards, named `card0` and so on"};
  Key<uint32_t> hosts_per_card{this, "hosts_per_card", {1, 512}, required("2"),
      "The number of hosts on each card"};
  Key<double> speedup{this, "speedup", {0.1, 4}, by_default(1.25),
      "A card's backplane bandwidth divided by that of its hosts"};
};

struct DragonflyPlus : Section {
  DragonflyPlus()
      : Section("dragonfly-plus",
                "Groups whose spines are joined. See [its routes](rivals.md#dragonfly-and-torus)") {
  }

  Key<uint32_t> groups{this, "groups", {2, kMostInTier}, required("4"),
      "The number of groups. Each is a leaf-spine"};
  Key<uint32_t> leaves_per_group{this, "leaves_per_group", kTier, required("2"),
      "The leaves in each group. Each has one link to each spine of its group"};
  Key<uint32_t> spines_per_group{this, "spines_per_group", kTier, required("2"),
      "The spines in each group, which link it to the other groups"};
  Key<uint32_t> hosts_per_leaf{this, "hosts_per_leaf", kTier, required("2"),
      "The number of hosts under each leaf"};
  Key<uint32_t> links_between_groups{this, "links_between_groups", kTier,
      derived("`spines_per_group`"),
      "The number of links between each pair of groups. They go to a group's spines in turn"};
  const Row& uplink_rate = share(of<LeafSpine>().uplink_rate);
  const Row& oversubscription = share(of<LeafSpine>().oversubscription);
  AutoKey<Rate> global_rate{this, "global_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "The rate of each link between groups. `auto` is the leaf uplinks' rate"};
  Key<Time> global_delay{this, "global_delay", kLinkDelay, derived("`delay`"),
      "The one-way delay of each link between groups"};
};

struct Torus : Section {
  Torus() : Section("torus", "Rings of switches, `sw0` and so on") {}

  Row size{this, "size", list_of(kTier.type(), 1, 3), required("[4, 4, 4]"),
      "Switches along each axis, as in `[4, 4, 4]`"};
  Key<uint32_t> hosts_per_switch{this, "hosts_per_switch", kTier, by_default(1),
      "The number of hosts on each switch"};
  AutoKey<Rate> ring_rate{this, "ring_rate", {kSlowestLink, kFastestLink}, by_default("auto"),
      "The rate of each link between switches. `auto` is `rate`"};
};

struct CustomLink : Section {
  CustomLink() : Section("link", "A link of a `custom` topology that differs from the rest") {}

  Row link{this, "link", link_ends(), required("[h0, sw0]"), "The two ends of the link"};
  Key<Rate> rate{this, "rate", kLinkRate, derived("The topology's"),
      "The link's rate in each direction"};
  Key<Time> delay{this, "delay", kLinkDelay, derived("The topology's"), "The link's one-way delay"};
};

struct Custom : Section {
  Custom() : Section("custom", "Any wiring") {}

  Row hosts{this, "hosts", either({kCustomHosts.type(), list_of(name_of_one("names"), 1)}),
      required("4"),
      "The number of hosts, or their names. One host is enough if it has several GPUs"};
  Row switches{this, "switches", list_of(name_of_one("names"), 1, kMostSwitches), required("[sw0]"),
      "The switches' names, made of letters, digits, `_` and `-`"};
  Row links{this, "links", list_of(either({link_ends(), mapping<CustomLink>()})),
      required("[[h0, sw0], [h1, sw0]]"),
      "The links, each given by its two ends. An end may name its port, as in `leaf0:Ethernet8`. "
      "Switches may form separate planes, if every host has its NICs on the planes in the same "
      "order"};
  Row fast_domain{this, "fast_domain", mapping<FastDomain>(), no_default(),
      "Gives each host a GPU for each of its NICs, up to 16, and joins them"};
  Row gpus_per_host{this, "gpus_per_host",
      either({kGpusInHost.type(), map_of("a mapping like `{h0-h3: 8, h4: 4}`", kGpusInHost.type())}),
      derived("One for each NIC"),
      "The GPUs in each host. A host's links are divided among its GPUs in order, and the links "
      "of one GPU are bonded"};
};

struct FrameSizes : Section {
  FrameSizes()
      : Section("framing",
                "Frame overheads, to match another simulator. The defaults are RoCE's, and "
                "[other transports](rivals.md#transports) have their own") {}

  Key<Bytes> header{this, "header", {0_B, 1_KB}, by_default(Framing{}.header),
      "The header size of a data frame, including the FCS"};
  Key<Bytes> first_header{this, "first_header", {0_B, 2_KB}, derived("16 bytes more"),
      "The header size of a message's first frame; no less than `header`"};
  Key<Bytes> ack{this, "ack", {1_B, 256_B}, by_default(Framing{}.ack),
      "The size of a whole ACK frame"};
  Key<Bytes> gap{this, "gap", {0_B, kPreambleAndGap}, by_default(Framing{}.gap),
      "Preamble and gap, which take link time but no buffer"};
  Key<Time> round_down_to{this, "round_down_to", {Time(), 1_ns}, by_default(Framing{}.tick),
      "With `1ns`, a frame's time is rounded down to whole nanoseconds"};
};

struct BySwitch : Section {
  BySwitch() : Section("by_switch", "The memory of switches that differ from the rest") {}

  Row switches{this, "switches", list_of(name_of_one("names"), 1), required("[spine0]"),
      "The switches that differ"};
  Row chip{this, "chip", one_of(names_in(chips())), derived("The topology's"),
      "The chip of these switches, as in [`topology`](#topology)"};
  Key<Bytes> buffer{this, "buffer", {16_KB, kLargestBuffer},
      derived("That of its own `chip`, or the topology's"),
      "The buffer of each of these switches, headroom included"};
  AutoKey<Bytes> shared_headroom{this, "shared_headroom", {0_B, kLargestBuffer},
      derived("The topology's"),
      "The part of each of these switches' buffer that its ports share as headroom"};
};

struct Fabric : Section {
  Fabric() : Section("topology", "The [fabric](scenario.md#topology). Each kind adds keys") {}

  Key<Rate> rate{this, "rate", kLinkRate, by_default(LinkSpec{}.rate), "The rate of a host's link"};
  Key<Time> delay{this, "delay", kLinkDelay, by_default(LinkSpec{}.delay),
      "The one-way delay of every link"};
  Row chip{this, "chip", one_of(names_in(chips())), no_default(),
      "A [real chip](plan.md), which gives `buffer` its default and sizes `headroom: auto`"};
  Key<Bytes> buffer{this, "buffer", {16_KB, kLargestBuffer},
      by_default(SwitchMemory().size), "The buffer of each switch, headroom included"};
  AutoKey<Bytes> shared_headroom{this, "shared_headroom", {0_B, kLargestBuffer}, implied("auto"),
      "The part of a switch's buffer that its ports share as headroom. With `auto`, each port has "
      "its own"};
  Row by_switch{this, "by_switch", list_of(mapping<BySwitch>()), no_default(),
      "Switches with a different `chip`, `buffer` or `shared_headroom`"};
  Row mtu{this, "mtu", either({kBareMtu.type(), kMtu.type()}),
      by_default(TransportSettings{}.mtu.count()),
      "RoCE payload in bytes, a multiple of 4"};
  Key<Time> nic_latency{this, "nic_latency", {Time(), 1_ms}, by_default(Time()),
      "The delay added by each NIC that a frame passes"};
  Key<Time> switch_latency{this, "switch_latency", {Time(), 1_ms}, by_default(Time()),
      "The delay added by each switch that a frame passes"};
  Row framing{this, "framing", mapping<FrameSizes>(), derived("The transport's"),
      "Frame overheads, to match another simulator"};
  KindKey<Star, LeafSpine, FatTree, Rails, Chassis, DragonflyPlus, Torus, Custom> kind{this,
      required("star"), "The shape of the fabric"};
};
// clang-format on

}  // namespace weir::formats::keys
