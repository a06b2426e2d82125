#pragma once

#include "weir/agent/daemon/config/state_folder.h"
#include "weir/agent/daemon/nic/attachment.h"
#include "weir/agent/daemon/nic/hardware_reconciler.h"
#include "weir/agent/daemon/nic/pacer.h"
#include "weir/agent/daemon/nic/problem.h"
#include "weir/agent/daemon/nic/soft_roce.h"
#include "weir/core/immovable.h"

namespace weir::agent {

// Throws, with the reason, if the agent cannot take this interface.
Link check_nic(const std::string& name, const Policy& policy, const Options& options);
// Its driver's, unless the options give one.
std::optional<Rate> known_line_rate(const Link& link, const Options& options);
inline constexpr Rate kAssumedLineRate = 100_Gbps;

// One interface, on which a policy is kept in force. The programs stay when this goes.
class ManagedNic : Immovable {
 public:
  // `policy` is the caller's, who says when it has changed. `save` writes `record` to disk.
  ManagedNic(const Link& link, const Policy& policy, const Options& options, NicRecord& record,
             const std::function<void()>& save);

  // None of these throws: what fails becomes a problem, and the next repair() tries again.
  void apply_policy();
  void set_hardware();
  void repair();
  void pair_new_queue_pairs();

  const std::string& name() const { return link_.name; }
  // What would pace, and what does: there is no qdisc until something has to wait in it.
  PacerChoice pacer() const { return pacer_.kind(); }
  PacerChoice pacer_in_use() const { return is_pacing_ ? pacer() : PacerChoice::none; }
  Rate line_rate() const { return line_rate_.value_or(kAssumedLineRate); }
  bool is_line_rate_assumed() const { return !line_rate_; }
  HostPrograms& programs() { return programs_; }
  const HostPrograms& programs() const { return programs_; }
  const HardwareReconciler& hardware() const { return hardware_; }
  // As of the last repair(). Drops are counted on through the qdisc's replacement.
  uint64_t qdisc_drops() const { return qdisc_drops_; }
  uint64_t waiting() const { return root_.waiting; }
  uint64_t repairs() const { return repairs_; }
  std::vector<Problem> problems() const;

 private:
  void attempt(Problem::Kind kind, const std::function<void()>& step);
  void refresh_link();
  HardwarePlan hardware_plan() const;
  bool has_paced_queue_pairs() const;
  void reconcile_pacer();
  void reconcile_programs();
  void count_repair(std::string_view what);

  const Policy& policy_;
  const Options& options_;
  NicRecord& record_;
  std::function<void()> save_;
  Link link_;
  std::optional<Rate> line_rate_;
  CgroupIds cgroups_;
  Pins pins_;
  Attachment attachment_;
  Pacer pacer_;
  HostPrograms programs_;
  HardwareReconciler hardware_;
  SoftRocePairing pairing_;

  bool is_present_ = true;
  bool is_pacing_ = false;
  bool are_programs_stale_ = false;
  bool is_hardware_stale_ = false;
  Qdisc root_;
  uint64_t qdisc_drops_ = 0;
  uint64_t repairs_ = 0;
  std::optional<std::string> demotion_;
  std::map<Problem::Kind, std::string> failures_;
};

}  // namespace weir::agent
