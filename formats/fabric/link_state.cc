#include "weir/formats/fabric/link_state.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>

namespace weir::formats::fabric {
namespace {

constexpr auto kLinkFields = std::to_array<LinkField>({
    {"admin_status", "state", "", true, "the link is down, and the others carry its traffic"},
    {"speed", "speed", "", true, "the link does not come up, and the others carry its traffic"},
    {"fec", "FEC", "", true, "the link does not come up, or has errors in every frame"},
    {"mtu", "MTU", "9100", false,
     "the link is up, and drops each frame above the lower MTU; flows that are hashed to it stall"},
    {kCableField, "cable length", "", false,
     "headroom is sized by that length, so one end has too little, or the other wastes buffer"},
});

const Node* cable_of(const sonic::Fragment& whole, const std::string& port) {
  const auto table = whole.tables.find("CABLE_LENGTH");
  if (table == whole.tables.end()) return nullptr;
  const Node* last = nullptr;
  for (const auto& [name, row] : table->second) {
    const auto found = std::ranges::find(row.children, port, &Node::key);
    if (found != row.children.end() && found->text != "None") last = &*found;
  }
  return last;
}

}  // namespace

std::span<const LinkField> link_fields() { return kLinkFields; }

const Node* node_of(const Switch& device, const std::string& port, const LinkField& field) {
  return field.name == kCableField ? cable_of(device.config.whole(), port)
                                   : device.config.peek("PORT", {port}, field.name);
}

std::string value_of(const Switch& device, const std::string& port, const LinkField& field) {
  if (field.name == "admin_status") return device.config.is_shut_down(port) ? "down" : "up";
  const Node* node = node_of(device, port, field);
  if (node == nullptr) return device.config.has("PORT") ? std::string(field.left_out) : "";
  std::string value = boost::to_lower_copy(boost::erase_all_copy(node->text, " "));
  if (field.name == kCableField && !value.ends_with('m')) value += 'm';
  return field.name == "fec" && value == "auto" ? "" : value;
}

bool do_ends_differ(const Fabric& fabric, const Switch& device, const std::string& port,
                    const LinkField& field) {
  const End& far = device.neighbours.at(port).end;
  if (!far.device) return false;
  const std::string here = value_of(device, port, field);
  const std::string there = value_of(fabric.switches[*far.device], far.port, field);
  return !here.empty() && !there.empty() && here != there;
}

Bytes mtu_for(Bytes payload) {
  constexpr Bytes kHeadersAboveEthernet = 60_B;  // IPv4, UDP, BTH, RETH and ICRC
  return payload + kHeadersAboveEthernet;
}

}  // namespace weir::formats::fabric
