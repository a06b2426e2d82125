#pragma once

#include <map>

#include "weir/core/telemetry/fabric_view.h"

namespace weir::sdn {

// Finds where a bulk class makes a more urgent one miss its delay bound, and how much of that link
// the bulk class may keep. The cap tightens while the harm goes on, and loosens once it has ended.
class ClassCaps {
 public:
  struct Cap {
    double share = 1;  // of the link
    ClassId protects = 0;
    Time tightened_at{};
    Time loosens_at{};
  };

  explicit ClassCaps(const FabricView& view) : view_(view) {}

  void observe(const Telemetry& telemetry);
  const std::map<std::pair<PortId, ClassId>, Cap>& caps() const { return caps_; }

 private:
  bool is_harmed_by(const QueueSample& victim, const QueueSample& other) const;

  const FabricView& view_;
  std::map<std::pair<PortId, ClassId>, Cap> caps_;
};

}  // namespace weir::sdn
