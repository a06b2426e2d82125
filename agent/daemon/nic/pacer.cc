#include "weir/agent/daemon/nic/pacer.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "weir/agent/net/htb.h"

namespace weir::agent {
namespace {

void refuse_foreign_qdisc(const Link& link, const Qdiscs& present) {
  const std::optional<Qdisc> foreign = present.find_foreign();
  if (!foreign) return;
  throw RunError(fmt::format(
      "{0} has the qdisc {1} {2:x}:, which is not the kernel's default, and the agent replaces no "
      "other; remove it with `tc qdisc del dev {0} root`, or give --pacer none",
      link.name, foreign->kind, foreign->handle >> 16U));
}

PacerChoice pacer_of(const Qdiscs& ours) {
  return ours.root.kind == "htb" ? PacerChoice::htb : PacerChoice::fq;
}

PacerChoice choose_pacer(const Link& link, PacerChoice choice) {
  const Qdiscs present = Qdiscs::of(link.index);
  if (present.is_ours()) return pacer_of(present);
  if (choice != PacerChoice::automatic) return choice;
  return kernel_has_fq() ? PacerChoice::fq : PacerChoice::htb;
}

// Of RDMA devices only those in software have a `parent`, which names their interface.
bool has_soft_roce(const Link& link, const std::filesystem::path& sysfs) {
  std::error_code no_rdma;
  for (const auto& device :
       std::filesystem::directory_iterator(sysfs / "class/infiniband", no_rdma)) {
    std::string name;
    std::ifstream(device.path() / "parent") >> name;
    const std::optional<Link> parent = find_link(name);
    if (parent && (parent->index == link.index || parent->vlan_parent == link.index)) return true;
  }
  return false;
}

}  // namespace

bool needs_pacer(const Link& link, const Policy& policy, const Options& options) {
  if (options.pacer != PacerChoice::automatic) return options.pacer != PacerChoice::none;
  return std::ranges::any_of(policy.classes, &TrafficClass::has_cap) ||
         (std::ranges::any_of(policy.classes, &TrafficClass::hears_of_marks) &&
          has_soft_roce(link, options.sysfs) && kernel_has_fq());
}

void check_qdiscs(const Link& link, const Qdiscs& present, PacerChoice choice, bool is_needed) {
  if (present.is_ours() && choice != PacerChoice::automatic && choice != pacer_of(present)) {
    throw RunError(
        fmt::format("{} is still paced by {}, and a change of pacer would leave a gap; run `weir "
                    "agent detach` first, or leave out --pacer",
                    link.name, kPacerNames.at(static_cast<size_t>(pacer_of(present)))));
  }
  if (is_needed) refuse_foreign_qdisc(link, present);
}

void require_room_to_pace(const std::string& device) try {
  if (const std::optional<Link> link = find_link(device))
    refuse_foreign_qdisc(*link, Qdiscs::of(link->index));
} catch (const RunError& error) {
  throw InputError(error.what());
}

void check_rates(const Policy& policy, PacerChoice choice) {
  for (const TrafficClass& traffic_class : policy.classes) {
    if (choice != PacerChoice::none || !traffic_class.has_cap()) continue;
    throw InputError(fmt::format(
        "class '{}' has a rate, which would have no effect with --pacer none; remove one of them",
        traffic_class.name));
  }
}

std::optional<std::string> find_demoted_class(const Qdiscs& present, const Policy& policy) {
  if (present.root.handle != 0) return std::nullopt;
  for (const Qdisc& qdisc : present.all()) {
    for (const TrafficClass& own : policy.classes) {
      if ((qdisc.demoted & mask_of(own.priority)) == 0) continue;
      return fmt::format(
          "the default qdisc, {}, favours traffic of no class over class '{}'; name a --pacer to "
          "replace it, or make fq_codel the default",
          qdisc.kind, own.name);
    }
  }
  return std::nullopt;
}

Pacer::Pacer(const Link& link, PacerChoice choice) : kind_(choose_pacer(link, choice)) {}

weir_pacer Pacer::for_programs() const {
  if (kind_ == PacerChoice::none) return WEIR_PACER_EXTERNAL;
  return kind_ == PacerChoice::fq ? WEIR_PACER_DEPARTURE_TIME : WEIR_PACER_HTB;
}

bool Pacer::reconcile(const Link& link, const Qdiscs& present, const Policy& policy) {
  if (kind_ == PacerChoice::none) return false;
  refuse_foreign_qdisc(link, present);
  if (kind_ == PacerChoice::fq) {
    if (add_fq(link, present)) return true;
    flatten_priomaps(link.index, present);
    return false;
  }

  size_t leaves = 0;
  for (const auto& [priority, rates] : htb_rates_)
    leaves += HtbClass::leaf_count(rates.of_flow.has_value());
  const bool is_damaged = !present.is_ours() || present.below_root.size() < leaves;
  if (is_damaged) htb_rates_.clear();
  if (!present.is_ours()) add_htb(link.index);
  set_htb_rates(link, policy);
  return is_damaged;
}

// The classes of an earlier policy stay, so that what they hold is still sent.
void Pacer::set_htb_rates(const Link& link, const Policy& policy) {
  for (const TrafficClass& wanted : policy.classes) {
    const auto known = htb_rates_.find(wanted.priority);
    if (!wanted.has_cap() && known == htb_rates_.end()) continue;
    const bool is_new =
        known == htb_rates_.end() || known->second.largest_frame != link.largest_frame;
    const HtbClass htb{link.index, wanted.priority, link.largest_frame};
    if (is_new || known->second.of_class != wanted.max_rate) htb.set_rate(wanted.max_rate);
    if (is_new || known->second.of_flow != wanted.max_flow_rate)
      htb.set_leaves(wanted.max_flow_rate);
    htb_rates_[wanted.priority] = {wanted.max_rate, wanted.max_flow_rate, link.largest_frame};
  }
}

}  // namespace weir::agent
