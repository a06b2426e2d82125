#include <fmt/format.h>

#include "weir/core/topology/shapes.h"
#include "weir/formats/keys/topology.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

void check_size(const Setting& section, uint64_t hosts, uint64_t links, uint64_t switches = 0) {
  if (hosts > kMostHosts || links > kMostLinks || switches > kMostSwitches) {
    section.fail(
        fmt::format("this fabric is too large; the limits are {} hosts, {} links and {} switches",
                    kMostHosts, kMostLinks, kMostSwitches));
  }
  if (hosts < 2) section.fail("this fabric has one host; give it at least two");
}

Topology read_shape(const Setting& section, const keys::Star& key, LinkSpec link) {
  return make_star(section.get(key.hosts), link);
}

// "2" or "2:1".
double read_ratio(const Setting& field) {
  Node number{.kind = Node::Kind::scalar, .where = field.where(), .text = field.text()};
  if (number.text.ends_with(":1")) number.text.resize(number.text.size() - 2);
  return keys::kOversubscription.read(Field(number, "topology.oversubscription"));
}

Rate read_uplink_rate(const Setting& section, const LeafSpineShape& shape) {
  const auto& key = keys::of<keys::LeafSpine>();
  const Setting uplink = section.at(key.uplink_rate);
  if (!uplink.is_word("auto")) {
    const std::optional<Setting> rival = section.optional(key.oversubscription);
    if (rival && rival->where().is_override()) {
      section.refuse(key.uplink_rate, *rival, "beside oversubscription, which sets it");
    } else {
      section.refuse(key.oversubscription, uplink, "beside uplink_rate");
    }
  }
  const std::optional<Setting> ratio = section.optional(key.oversubscription);
  if (!ratio) return section.get(key.uplink_rate).value_or(shape.host_link.rate);
  const Rate rate = (shape.host_link.rate * shape.hosts_per_leaf * shape.links_per_leaf)
                        .scaled(1 / (read_ratio(*ratio) * shape.spines));
  if (rate < kSlowestLink || rate > kFastestLink) {
    ratio->fail(
        fmt::format("this makes uplinks of {}; change it or the number of spines so that "
                    "they are from {} to {}",
                    approximately(rate), to_string(kSlowestLink), to_string(kFastestLink)));
  }
  return rate;
}

Topology build_leaf_spine(const Setting& section, LeafSpineShape shape) {
  shape.uplink.rate = read_uplink_rate(section, shape);
  const uint64_t nics = uint64_t{shape.leaves} * shape.hosts_per_leaf;
  check_size(section, nics / shape.nics_per_host,
             nics * shape.links_per_leaf + uint64_t{shape.leaves} * shape.spines,
             uint64_t{shape.leaves} + shape.spines);
  return make_leaf_spine(shape);
}

Topology read_shape(const Setting& section, const keys::LeafSpine& key, LinkSpec link) {
  LeafSpineShape shape{section.get(key.leaves), section.get(key.spines),
                       section.get(key.hosts_per_leaf), link, link};
  shape.nics_per_host = section.get(key.nics_per_host);
  if (shape.leaves % shape.nics_per_host != 0) {
    section.at(key.nics_per_host)
        .fail(
            "a host has each NIC on a different leaf; make `leaves` a multiple of this, "
            "or for a NIC to each GPU give gpus_per_host in its place");
  }
  const uint32_t gpus = shape.links_per_leaf = section.get(key.gpus_per_host);
  if (gpus == 1) {
    section.refuse(key.fast_domain, section.optional(key.gpus_per_host).value_or(section),
                   "with one GPU in each host");
  } else if (shape.nics_per_host > 1) {
    section.at(key.gpus_per_host)
        .fail(
            "each GPU has one NIC here; remove nics_per_host, or wire bonded NICs with `kind: "
            "custom`");
  }
  Topology topology = build_leaf_spine(section, shape);
  if (gpus > 1) topology.set_fast_domain(gpus, {});
  return topology;
}

// `core_rate` is that of the links to the cores, if it is not the uplinks'.
Topology build_fat_tree(const Setting& section, FatTreeShape shape, std::optional<Rate> core_rate) {
  LeafSpineShape& pod = shape.pod;
  pod.uplink.rate = read_uplink_rate(section, pod);
  shape.core_link.rate = core_rate.value_or(pod.uplink.rate);
  const uint64_t leaves = uint64_t{shape.pods} * pod.leaves;
  check_size(section, leaves * pod.hosts_per_leaf / pod.nics_per_host,
             leaves * (pod.hosts_per_leaf + pod.spines) +
                 uint64_t{shape.pods} * shape.cores * shape.core_links,
             leaves + uint64_t{shape.pods} * pod.spines + shape.cores);
  return make_fat_tree(shape);
}

Topology read_rail_pods(const Setting& section, const keys::Rails& key, const LeafSpineShape& pod) {
  const uint32_t links = section.get(key.core_links);
  const uint64_t enough = uint64_t{(pod.leaves + links - 1) / links} * pod.spines;
  check_size(section, 2, 0, section.optional(key.cores) ? 0 : enough);
  const uint32_t cores = section.given(key.cores).value_or(static_cast<uint32_t>(enough));
  if (cores % pod.spines != 0) {
    section.at(key.cores).fail(fmt::format(
        "the cores are divided among a pod's spines; use a multiple of {}", pod.spines));
  }
  return build_fat_tree(section, {section.get(key.pods), pod, cores, pod.uplink, links}, {});
}

Topology read_shape(const Setting& section, const keys::Rails& key, LinkSpec link) {
  const uint32_t pods = section.get(key.pods);
  if (section.get(key.hosts) % pods != 0)
    section.at(key.hosts).fail("the pods are equal; make this a multiple of `pods`");
  const uint32_t count = section.get(key.hosts) / pods;
  const uint32_t rails = section.get(key.rails);
  const uint32_t per_leaf = section.given(key.hosts_per_leaf).value_or(count);
  if (count % per_leaf != 0) {
    section.at(key.hosts).fail(fmt::format("every leaf is full; make this a multiple of {}",
                                           pods > 1 ? "hosts_per_leaf x pods" : "hosts_per_leaf"));
  }
  const uint32_t spines = section.given(key.spines).value_or(std::min(per_leaf, keys::kMostInTier));
  const LeafSpineShape pod{count / per_leaf * rails, spines, per_leaf, link, link, rails};
  if (pods == 1) {
    section.refuse({&key.cores, &key.core_links}, section.optional(key.pods).value_or(section),
                   "with one pod");
  }
  Topology topology =
      pods == 1 ? build_leaf_spine(section, pod) : read_rail_pods(section, key, pod);
  topology.set_fast_domain(rails, {});
  return topology;
}

Topology read_shape(const Setting& section, const keys::FatTree& key, LinkSpec link) {
  // `k` gives the classic tree of k-port switches, and any other key replaces its part of that.
  const std::optional<uint32_t> radix = section.given(key.k);
  if (radix && *radix % 2 != 0)
    section.at(key.k).fail("half of the ports go up; use an even number");
  const uint32_t half = radix.value_or(0) / 2;
  const auto count = [&](const keys::Key<uint32_t>& part, uint32_t classic) {
    return radix ? section.given(part).value_or(classic) : section.get(part);
  };
  const FatTreeShape shape{count(key.pods, 2 * half),
                           {count(key.leaves_per_pod, half), count(key.spines_per_pod, half),
                            count(key.hosts_per_leaf, half), link, link},
                           count(key.cores, half * half),
                           link};
  if (shape.cores % shape.pod.spines != 0) {
    section.fail(
        "the cores are divided among a pod's spines; make `cores` a multiple of spines_per_pod");
  }
  return build_fat_tree(section, shape, section.get(key.core_rate));
}

Topology read_shape(const Setting& section, const keys::Chassis& key, LinkSpec link) {
  ChassisShape shape{section.get(key.cards), section.get(key.hosts_per_card), link, {}};
  const double speedup = section.get(key.speedup);
  shape.backplane = {(link.rate * shape.hosts_per_card).scaled(speedup), 100_ns};
  check_size(section, uint64_t{shape.cards} * shape.hosts_per_card, 0);
  return make_chassis(shape);
}

Topology read_shape(const Setting& section, const keys::DragonflyPlus& key, LinkSpec link) {
  DragonflyShape shape{section.get(key.groups),
                       {section.get(key.leaves_per_group), section.get(key.spines_per_group),
                        section.get(key.hosts_per_leaf), link, link},
                       0,
                       link};
  LeafSpineShape& group = shape.group;
  shape.links_between_groups = section.given(key.links_between_groups).value_or(group.spines);
  group.uplink.rate = read_uplink_rate(section, group);
  shape.global_link = {section.get(key.global_rate).value_or(group.uplink.rate),
                       section.given(key.global_delay).value_or(link.delay)};
  const uint64_t groups = shape.groups;
  check_size(section, groups * group.leaves * group.hosts_per_leaf,
             groups * group.leaves * (group.hosts_per_leaf + group.spines) +
                 groups * (groups - 1) / 2 * shape.links_between_groups,
             groups * (group.leaves + group.spines));
  return make_dragonfly_plus(shape);
}

Topology read_shape(const Setting& section, const keys::Torus& key, LinkSpec link) {
  const Setting size = section.at(key.size);
  const std::vector<Setting> lengths = size.items();
  TorusShape shape{{1, 1, 1},
                   section.get(key.hosts_per_switch),
                   link,
                   {section.get(key.ring_rate).value_or(link.rate), link.delay}};
  if (lengths.empty() || lengths.size() > shape.size.size())
    size.fail("a torus has one to three axes; write it like [4, 4, 4]");
  uint64_t switches = 1;
  for (size_t axis = 0; axis < lengths.size(); ++axis)
    switches *= shape.size[axis] = keys::kTier.read(lengths[axis]);
  check_size(section, switches * shape.hosts_per_switch,
             switches * (shape.hosts_per_switch + lengths.size()), switches);
  return make_torus(shape);
}

Topology read_shape(const Setting& section, const keys::Custom& /*key*/, LinkSpec link) {
  return read_custom_topology(section, link);
}

Bytes read_mtu(const Setting& field) {
  // An MTU is always given in bytes, so it alone needs no unit.
  const bool bare = field.text().find_first_not_of("0123456789") == std::string::npos;
  const Bytes mtu = bare ? Bytes(keys::kBareMtu.read(field)) : keys::kMtu.read(field);
  if (mtu.count() % 4 != 0) field.fail("RoCE payloads are whole words; use a multiple of 4");
  return mtu;
}

Framing read_framing(const Setting& section, Framing out) {
  const auto& key = section.allow<keys::FrameSizes>();
  const Bytes more_in_first = out.first_header - out.header;
  out.header = section.get(key.header.defaulting_to(out.header));
  out.first_header =
      section.get(key.first_header.from(out.header).defaulting_to(out.header + more_in_first));
  out.ack = section.get(key.ack.defaulting_to(out.ack));
  out.gap = section.get(key.gap.defaulting_to(out.gap));
  out.tick = section.get(key.round_down_to);
  return out;
}

void read_memory(const Setting& section, Scenario& scenario) {
  const auto& key = keys::of<keys::Fabric>();
  SwitchMemory& usual = scenario.memory;
  if (const std::optional<Setting> chip = section.optional(key.chip)) {
    usual.chip = &chip->row_of(chips());
    usual.size = section.given(key.buffer).value_or(usual.chip->buffer);
  } else {
    usual.size = section.get(key.buffer);
  }
  usual.shared_headroom = section.get(key.shared_headroom);
  const std::optional<Setting> list = section.optional(key.by_switch);
  for (const Setting& item : list ? list->items() : std::vector<Setting>()) {
    const auto& own = item.allow<keys::BySwitch>();
    SwitchMemory memory = usual;
    if (const std::optional<Setting> chip = item.optional(own.chip)) {
      memory.chip = &chip->row_of(chips());
      memory.size = memory.chip->buffer;
    }
    item.update(own.buffer, memory.size);
    item.update(own.shared_headroom, memory.shared_headroom);
    for (const Setting& name : item.at(own.switches).items()) {
      if (!scenario.memory_by_switch.emplace(read_switch(name, scenario.topology), memory).second)
        name.fail(name.text() + " is listed twice; remove one");
    }
  }
}

}  // namespace

void read_topology(const Setting& section, Scenario& scenario) {
  const auto kind = section.allow_kind<keys::Fabric>();
  const auto& key = keys::of<keys::Fabric>();
  const LinkSpec link{section.get(key.rate), section.get(key.delay)};
  scenario.topology =
      std::visit([&](const auto* own) { return read_shape(section, *own, link); }, kind);
  if (scenario.topology.has_fast_domain())
    read_fast_domain(section.at(keys::of<keys::Rails>().fast_domain), scenario);
  const Time nic_latency = section.get(key.nic_latency);
  scenario.topology.add_latency(nic_latency, section.get(key.switch_latency));
  read_memory(section, scenario);
  scenario.transport.mtu = read_mtu(section.at(key.mtu));
  if (const std::optional<Setting> framing = section.optional(key.framing)) {
    scenario.transport.framing = read_framing(*framing, scenario.transport.framing);
  }
}

}  // namespace weir::formats
