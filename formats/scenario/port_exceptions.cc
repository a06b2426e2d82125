#include <fmt/format.h>

#include <algorithm>

#include "weir/core/topology/port_classes.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

constexpr size_t kMostExceptions = 4096;

using NameSet = std::set<std::string, std::less<>>;

NameSet read_switch_names(const Setting& list, const Topology* topology) {
  NameSet names;
  for (const Setting& item : list.one_or_more()) {
    if (topology != nullptr) read_switch(item, *topology);
    names.insert(item.name());
  }
  if (names.empty()) list.fail("this names no switch; add one");
  return names;
}

NameSet read_port_names(const Setting& list, const NameSet& switches, const Topology* topology) {
  std::set<std::string_view> known;
  for (const std::string& name : topology != nullptr ? switches : NameSet()) {
    for (const PortId port : topology->node(*topology->find_node(name)).ports) {
      const PortPlace place = place_of(*topology, port);
      known.insert({place.port, place.neighbour});
    }
  }
  NameSet names;
  for (const Setting& item : list.one_or_more()) {
    if (topology != nullptr && !known.contains(item.name()))
      item.fail(fmt::format("none of these switches has a link at or to {}; name one that it has",
                            in_quotes(item.name())));
    names.insert(item.name());
  }
  if (names.empty()) list.fail("this names no port; add one, or remove the key to mean all");
  return names;
}

void read_change(const Setting& item, const Policy& policy, std::span<const Rate> link_rates,
                 PortException& out) {
  using Part = PortException::Part;
  const auto& key = keys::of<keys::ByPort>();
  if (const std::optional<Setting> of_cnps = item.optional(key.cnp_priority)) {
    out.changed.priority = item.get(key.cnp_priority);
    item.refuse({&key.traffic_class, &key.priority, &key.lossless, &key.ecn, &key.pfc}, *of_cnps,
                "beside cnp_priority, which needs an item of its own");
    out.parts = {Part::priority};
    out.changed.name.clear();
    return;
  }
  out.changed =
      item.with_default(key.traffic_class, policy.classes.front().name).row_of(policy.classes);
  item.update(key.priority, out.changed.priority);
  if (const std::optional<Setting> priority = item.optional(key.priority))
    item.refuse({&key.lossless, &key.ecn, &key.pfc}, *priority,
                "beside priority, whose own class gives those");
  const auto note = [&](const keys::Row& row, Part part) {
    if (item.optional(row)) out.parts.insert(part);
  };
  note(key.priority, Part::priority);
  note(key.lossless, Part::lossless);
  note(key.ecn, Part::ecn);
  note(key.pfc, Part::pfc);
  if (out.parts.empty())
    item.fail("this changes nothing; give ecn, pfc, lossless, priority or cnp_priority");
  read_port_tuning(item, link_rates, out.changed);
}

}  // namespace

void read_port_exceptions(const Setting& list, const Topology* topology,
                          std::span<const Rate> link_rates, Policy& policy) {
  const std::vector<Setting> items = list.items();
  if (items.size() > kMostExceptions) list.fail("the limit is 4,096 items; join some");
  for (const Setting& item : items) {
    const auto& key = item.allow<keys::ByPort>();
    PortException added{read_switch_names(item.at(key.switches), topology)};
    if (const std::optional<Setting> ports = item.optional(key.ports))
      added.ports = read_port_names(*ports, added.switches, topology);
    read_change(item, policy, link_rates, added);
    policy.by_port.push_back(std::move(added));
  }
}

}  // namespace weir::formats
