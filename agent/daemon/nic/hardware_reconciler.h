#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "weir/agent/hardware/nic_hardware.h"

namespace weir::agent {

// Keeps track of one NIC's own settings. It reports drift and does not fight it, since the other
// writer may be the firmware, and each change can reset the link.
class HardwareReconciler {
 public:
  // `originals` gains each setting's value, and `save` is called, before the first change to it.
  HardwareReconciler(std::string device, LinkConsent consent, NicSettings& originals,
                     std::function<void()> save)
      : device_(std::move(device)),
        consent_(consent),
        originals_(originals),
        save_(std::move(save)) {}

  // Settings that an earlier plan had and this one has not go back to what they were.
  void apply(HardwarePlan plan);
  // Takes the same policy's plan as it is now, and looks for drift. It writes only if what was out
  // of reach has come within it: the link is down, or the driver's files have appeared.
  void review(HardwarePlan plan);

  const HardwarePlan& plan() const { return plan_; }
  // With the driver's refusals, if there is any drift.
  const std::vector<std::string>& drift() const { return drift_; }
  // Empty unless settings wait for consent.
  const std::string& why_held() const { return why_held_; }

 private:
  void adopt(HardwarePlan plan);
  Clearance clearance() const;
  void read_back(const NicSettings& held);

  std::string device_;
  LinkConsent consent_;
  NicSettings& originals_;
  std::function<void()> save_;
  HardwarePlan plan_;
  std::string why_held_;
  std::vector<std::string> refusals_;
  std::vector<std::string> drift_;
};

}  // namespace weir::agent
