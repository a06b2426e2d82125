#include "weir/formats/fabric/fabric_settings.h"

#include <algorithm>

#include "weir/formats/fabric/link_state.h"
#include "weir/formats/sonic/read_switch.h"
#include "weir/formats/sonic/typical_port.h"

namespace weir::formats::fabric {
namespace {

const PortSettings& port_named(const SwitchSettings& device, const std::string& name) {
  return *std::ranges::find(device.ports, name, &PortSettings::name);
}

std::string why_idle(const Fabric& fabric, const WorkingLink& link, Bytes payload) {
  for (const PortSettings* end : {link.port, link.far_port}) {
    if (end != nullptr && end->is_shut_down) return "it is shut down";
    if (end != nullptr && end->largest_frame < mtu_for(payload))
      return fmt::format("an MTU of {} drops RoCE's frames, and real flows that take it stall",
                         end->largest_frame.count());
  }
  for (const LinkField& field : link_fields()) {
    if (field.keeps_link_down &&
        do_ends_differ(fabric, fabric.switches[link.device], link.port->name, field))
      return fmt::format("its ends differ in {}", field.title);
  }
  return "";
}

}  // namespace

FabricSettings::FabricSettings(Fabric& fabric, Flags& flags, Draft& notes)
    : kinds_{.has_dscp_map = false, .has_ecn = false, .has_pfc = false} {
  for (Switch& device : fabric.switches)
    switches_.push_back(sonic::read_whole_switch(device.config, flags, notes));
  choose_payload();
  find_links(fabric, notes);
  for (const SwitchSettings& device : switches_) {
    if (fabric.link_count() != 0) break;
    for (const PortSettings* port : device.fabric_ports()) in_use_.insert(port);
  }
  find_kinds();
  if (kinds_.ports.empty())
    fabric.switches.front().config.start().fail(
        "no link of this fabric both works and has a file or a host at its far end; `weir check` "
        "on these files says why");
}

void FabricSettings::choose_payload() {
  constexpr Bytes kLeastPayload = 256_B;
  std::vector<Bytes> mtus;
  for (const SwitchSettings& device : switches_) {
    for (const PortSettings* port : device.fabric_ports()) mtus.push_back(port->largest_frame);
  }
  std::ranges::sort(mtus);
  while (!mtus.empty() && payload_ > kLeastPayload && mtus[mtus.size() / 2] < mtu_for(payload_))
    payload_ = payload_ / 2;
}

void FabricSettings::find_links(const Fabric& fabric, Draft& notes) {
  for (size_t device = 0; device < switches_.size(); ++device) {
    const Switch& own = fabric.switches[device];
    for (const PortSettings& port : switches_[device].ports) {
      const Neighbour* neighbour = own.neighbour_at(port.name);
      if (neighbour == nullptr || neighbour->kind == Neighbour::Kind::without_file) continue;
      const End& far = neighbour->end;
      if (far.device && *far.device < device) continue;
      const WorkingLink link{device, &port, neighbour,
                             far.device ? &port_named(switches_[*far.device], far.port) : nullptr};
      if (const std::string why = why_idle(fabric, link, payload_); !why.empty()) {
        broken_links_.push_back({device, far.device,
                                 fmt::format("the link from {}:{} to {} is left out: {}", own.name,
                                             port.name, far.text(), why)});
        notes.warning(broken_links_.back().note);
        continue;
      }
      links_.push_back(link);
      in_use_.insert({link.port, link.far_port});
    }
  }
}

void FabricSettings::find_kinds() {
  for (size_t owner = 0; owner < switches_.size(); ++owner) {
    const SwitchSettings& device = switches_[owner];
    kinds_.has_dscp_map |= device.has_dscp_map;
    kinds_.has_ecn |= device.has_ecn;
    kinds_.has_pfc |= device.has_pfc;
    for (const PortSettings& port : device.ports) {
      if (!is_in_use(port)) continue;
      const auto like = std::ranges::find_if(
          kinds_.ports, [&](const PortSettings& kind) { return sonic::are_the_same(port, kind); });
      if (like == kinds_.ports.end()) {
        kinds_.ports.push_back(port);
        owners_of_kinds_.push_back(owner);
      } else {
        ++like->count;
      }
    }
  }
}

}  // namespace weir::formats::fabric
