// What every port of a fabric does, and what most of them do.
#pragma once

#include <set>
#include <vector>

#include <optional>
#include <string>
#include "weir/formats/fabric/fabric.h"

namespace weir::formats::fabric {

// A link that a simulation can have.
struct WorkingLink {
  size_t device;
  const PortSettings* port;
  const Neighbour* neighbour;
  const PortSettings* far_port;  // null at a host
};

// A cable that carries no RoCE.
struct BrokenLink {
  size_t device;
  std::optional<size_t> far_device;  // nothing at a host
  std::string note;                  // which link it is, and why
};

class FabricSettings {
 public:
  // The fabric must outlive it. `notes` gets each link that carries no RoCE, and why. Throws
  // InputError.
  FabricSettings(Fabric& fabric, Flags& flags, Draft& notes);

  const SwitchSettings& of(size_t device) const { return switches_[device]; }
  // Each once, by switch and port.
  const std::vector<WorkingLink>& links() const { return links_; }
  const std::vector<BrokenLink>& broken_links() const { return broken_links_; }
  // Whether it is at a working link. Where no cables are known, every port with QoS counts.
  bool is_in_use(const PortSettings& port) const { return in_use_.contains(&port); }
  // One of each kind of port in use, with the count of those like it.
  const SwitchSettings& kinds() const { return kinds_; }
  // The switch that has this one of those.
  size_t owner_of(const PortSettings& kind) const {
    return owners_of_kinds_[static_cast<size_t>(&kind - kinds_.ports.data())];
  }
  // The largest of RoCE's that most ports carry.
  Bytes payload() const { return payload_; }

 private:
  void choose_payload();
  void find_links(const Fabric& fabric, Draft& notes);
  void find_kinds();

  std::vector<SwitchSettings> switches_;
  std::vector<WorkingLink> links_;
  std::vector<BrokenLink> broken_links_;
  std::set<const PortSettings*> in_use_;
  SwitchSettings kinds_;
  std::vector<size_t> owners_of_kinds_;
  Bytes payload_ = 4096_B;
};

}  // namespace weir::formats::fabric
