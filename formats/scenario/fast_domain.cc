// Reads how the GPUs of each server are joined.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "weir/formats/keys/topology.h"
#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

// The keys that hold for some hosts.
struct DomainKeys {
  std::optional<Rate> rate{};
  std::optional<Time> delay{};
  std::optional<Setting> links{};  // nothing: a switch

  void update_from(const Setting& own) {
    const auto& key = keys::of<keys::FastDomain>();
    own.update(key.rate, rate);
    own.update(key.delay, delay);
    if (const std::optional<Setting> given = own.optional(key.links))
      links = given->is_word(keys::kNvSwitchName) ? std::nullopt : given;
  }
};

// With no rate where the list gives none.
std::vector<NvLink> read_listed_links(const Setting& list, uint32_t most_gpus, Time delay) {
  std::vector<NvLink> links;
  std::set<std::pair<uint32_t, uint32_t>> seen;
  for (const Setting& item : list.items()) {
    LinkSpec spec{Rate(), delay};
    Setting named = item;
    if (item.is(Node::Kind::mapping)) {
      const auto& key = item.allow<keys::GpuLink>();
      named = item.at(key.link);
      item.update(key.rate, spec.rate);
      item.update(key.delay, spec.delay);
    }
    const std::vector<Setting> ends = named.items();
    if (ends.size() != 2) named.fail("a link has two ends; write it like [0, 1]");
    const auto read_end = [&](const Setting& end) {
      return end.is_word(keys::kNvSwitchName) ? kNvSwitch : end.count(0, most_gpus - 1);
    };
    const NvLink& link = links.emplace_back(NvLink{read_end(ends[0]), read_end(ends[1]), spec});
    if (link.a == link.b) named.fail("a link joins two different ends; change one");
    if (!seen.emplace(std::minmax(link.a, link.b)).second)
      named.fail("these two are linked already; give one link their whole rate");
  }
  if (links.empty()) list.fail("the list is empty; add links, or remove the key");
  return links;
}

std::vector<NvLink> read_shaped_links(const Setting& shape, uint32_t gpus, Time delay) {
  const Words words = keys::gpu_wiring_names();
  const bool is_mesh = words[shape.choice(words)] == "mesh";
  std::vector<NvLink> links;
  for (uint32_t a = 0; a < gpus; ++a) {
    for (uint32_t b = a + 1; b < gpus; ++b) {
      if (is_mesh || b == a + 1 || b - a == gpus - 1) links.push_back({a, b, {Rate(), delay}});
    }
  }
  return links;
}

// The most that any GPU has.
int64_t links_of_a_gpu(const std::vector<NvLink>& links) {
  std::map<uint32_t, int64_t> counts;
  int64_t most = 1;
  for (const NvLink& link : links) {
    for (const uint32_t end : {link.a, link.b}) {
      if (end != kNvSwitch) most = std::max(most, ++counts[end]);
    }
  }
  return most;
}

std::shared_ptr<const GpuWiring> make_wiring(const DomainKeys& given, LinkSpec usual,
                                             const Topology& topology, NodeId host) {
  const uint32_t gpus = topology.ranks().count_of(host);
  const Time delay = given.delay.value_or(usual.delay);
  if (!given.links)
    return std::make_shared<GpuWiring>(gpus, LinkSpec{given.rate.value_or(usual.rate), delay});
  std::vector<NvLink> links = given.links->is(Node::Kind::list)
                                  ? read_listed_links(*given.links, topology.ranks().most(), delay)
                                  : read_shaped_links(*given.links, gpus, delay);
  const Rate rate = given.rate.value_or(usual.rate / links_of_a_gpu(links));
  for (NvLink& link : links) link.spec.rate = link.spec.rate == Rate() ? rate : link.spec.rate;
  // A smaller server has the links between the GPUs that it has.
  const auto is_absent = [&](uint32_t end) { return end != kNvSwitch && end >= gpus; };
  std::erase_if(links, [&](const NvLink& link) { return is_absent(link.a) || is_absent(link.b); });
  auto wiring = std::make_shared<GpuWiring>(gpus, std::move(links));
  if (const std::optional<uint32_t> gpu = wiring->cut_off_gpu()) {
    given.links->fail(fmt::format("no path of links leads from {0}.0 to {0}.{1}; add a link",
                                  topology.node(host).name, *gpu));
  }
  return wiring;
}

}  // namespace

void read_fast_domain(const Setting& section, Scenario& scenario) {
  Topology& topology = scenario.topology;
  const auto& key = section.allow<keys::FastDomain>();
  section.fill_in({&key.rate, &key.delay});
  std::vector<DomainKeys> kinds(1);
  kinds.front().update_from(section);
  std::vector<size_t> kind_of(topology.host_count());
  if (const std::optional<Setting> by_host = section.optional(key.by_host)) {
    for (const Setting& item : by_host->items()) {
      const Setting hosts = item.at(item.allow<keys::HostsDomain>().hosts);
      for (const RankId rank : read_ranks(hosts, topology)) {
        size_t& kind = kind_of[topology.host_of(rank)];
        if (kind != 0 && kind != kinds.size())
          hosts.fail(topology.node(topology.host_of(rank)).name + " is in two items; keep one");
        kind = kinds.size();
      }
      kinds.push_back(kinds.front());
      kinds.back().update_from(item);
    }
  }
  const LinkSpec usual = scenario.calibration
                             ? LinkSpec{scenario.calibration->nvlink_rate, kNvlinkDelay}
                             : LinkSpec{3600_Gbps, 1_us};
  std::map<std::pair<size_t, uint32_t>, std::shared_ptr<const GpuWiring>> made;  // by kind and GPUs
  GpuWirings wirings(topology.host_count());
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    std::shared_ptr<const GpuWiring>& wiring =
        made[{kind_of[host], topology.ranks().count_of(host)}];
    if (!wiring) wiring = make_wiring(kinds[kind_of[host]], usual, topology, host);
    wirings[host] = wiring;
  }
  topology.set_gpus(std::move(wirings));
}

}  // namespace weir::formats
