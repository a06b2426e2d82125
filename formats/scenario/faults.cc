#include <fmt/format.h>

#include "weir/formats/scenario/sections.h"

namespace weir::formats {
namespace {

struct FaultKind {
  std::string_view name;
  Words keys;
  Fault::Kind kind;
};

PortId read_link(const Field& field, const Topology& topology) {
  const std::vector<Field> ends = field.items();
  if (ends.size() != 2) field.fail("a link has two ends; write it like [h0, leaf0]");
  const NodeId from = read_node(ends[0], topology);
  const NodeId to = read_node(ends[1], topology);
  if (const std::optional<PortId> port = topology.find_port(from, to)) return *port;
  field.fail(fmt::format("no link joins {0} and {1}; name two neighbours, such as [{0}, {2}]",
                         ends[0].text(), ends[1].text(),
                         topology.owner_name(far_port(topology.node(from).ports.front()))));
}

}  // namespace

void read_faults(const Field& list, Scenario& scenario) {
  static const std::vector<FaultKind> kinds{
      {"link-down", {}, Fault::Kind::link_down},
      {"loss", {"probability", "frames"}, Fault::Kind::loss},
  };
  for (const Field& section : list.items()) {
    Fault fault;
    fault.kind = section.required_kind(kinds, {"link", "at"}).kind;
    fault.link_end = read_link(section.required("link", "[h0, leaf0]"), scenario.topology);
    fault.at = section.quantity_or("at", Time(), Time(), kLongestTime);
    if (fault.kind == Fault::Kind::loss) {
      fault.probability = section.required("probability", "0.001").number(0, 1);
      fault.frames = static_cast<LostFrames>(
          section.with_default("frames", "all").choice({"all", "data", "ack", "cnp", "pause"}));
    }
    scenario.faults.push_back(fault);
  }
}

}  // namespace weir::formats
