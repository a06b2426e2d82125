#include "weir/agent/daemon/nic/hardware_reconciler.h"

#include <algorithm>

#include "weir/agent/daemon/process/log.h"

namespace weir::agent {

void HardwareReconciler::apply(HardwarePlan plan) {
  adopt(std::move(plan));
  const Clearance cleared = clearance();
  why_held_ = cleared.why_held();
  const size_t known = originals_.size();
  originals_.merge(read_hardware(device_, cleared.allowed()));
  if (originals_.size() != known) save_();

  if (why_held_.empty() && !cleared.danger().empty())
    log_line("{}: {}, as --{} allows", device_, cleared.danger(), kConsentOption);
  refusals_ = write_hardware(cleared);
  if (refusals_.empty() && std::erase_if(originals_, [&](const auto& setting) {
                             return !plan_.settings.contains(setting.first) &&
                                    !cleared.held().contains(setting.first);
                           }) != 0) {
    save_();
  }
  read_back(cleared.held());
}

void HardwareReconciler::review(HardwarePlan plan) {
  const bool has_new_settings = std::ranges::any_of(
      plan.settings, [&](const auto& setting) { return !plan_.settings.contains(setting.first); });
  adopt(std::move(plan));
  if (has_new_settings) return apply(plan_);
  if (why_held_.empty()) return read_back({});
  const Clearance cleared = clearance();
  why_held_ = cleared.why_held();
  why_held_.empty() ? apply(plan_) : read_back(cleared.held());
}

void HardwareReconciler::adopt(HardwarePlan plan) {
  if (plan.notes != plan_.notes) {
    for (const std::string& note : plan.notes) log_line("{}: {}", device_, note);
  }
  plan_ = std::move(plan);
}

Clearance HardwareReconciler::clearance() const {
  NicSettings wanted = plan_.settings;
  wanted.insert(originals_.begin(), originals_.end());
  return {device_, wanted, consent_};
}

void HardwareReconciler::read_back(const NicSettings& held) {
  NicSettings written = plan_.settings;
  std::erase_if(written, [&](const auto& setting) { return held.contains(setting.first); });
  drift_ = find_drift(written, read_hardware(device_, written));
  if (drift_.empty()) refusals_.clear();
  drift_.insert(drift_.begin(), refusals_.begin(), refusals_.end());
}

}  // namespace weir::agent
