#include "weir/agent/daemon/nic/managed_nic.h"

#include <algorithm>

#include "weir/agent/daemon/process/log.h"
#include "weir/agent/departure_times.h"

namespace weir::agent {
namespace {

// No packet may reach a new qdisc with a time that was booked while there was none.
bool reconcile_with_fresh_clocks(Pacer& pacer, const Link& link, const Qdiscs& present,
                                 const Policy& policy, const Pins& pins) {
  const bool is_missing = !present.is_wholly_ours();
  if (is_missing) reset_departure_times(pins);
  const bool has_changed = pacer.reconcile(link, present, policy);
  if (is_missing) reset_departure_times(pins);
  return has_changed;
}

}  // namespace

Link check_nic(const std::string& name, const Policy& policy, const Options& options) {
  const std::optional<Link> link = find_link(name);
  if (!link)
    throw InputError(fmt::format("there is no interface '{}'; `ip link` lists them", name));
  if (!link->is_ethernet) {
    throw InputError(
        fmt::format("{} does not carry Ethernet frames; name the NIC that is under it", name));
  }
  check_hook(*link);
  check_qdiscs(*link, Qdiscs::of(link->index), options.pacer, needs_pacer(*link, policy, options));
  return *link;
}

std::optional<Rate> known_line_rate(const Link& link, const Options& options) {
  return options.line_rate ? options.line_rate : speed_of(link);
}

ManagedNic::ManagedNic(const Link& link, const Policy& policy, const Options& options,
                       NicRecord& record, const std::function<void()>& save)
    : policy_(policy),
      options_(options),
      record_(record),
      save_(save),
      link_(link),
      line_rate_(known_line_rate(link, options)),
      cgroups_(find_cgroups(policy)),
      pins_(record.pins),
      attachment_(pins_, record, save),
      pacer_(link, options.pacer),
      programs_(policy, {.line_rate = line_rate(),
                         .queue_pairs = options.queue_pairs,
                         .pacer = pacer_.for_programs(),
                         .peer_addresses = kMostPeerAddresses,
                         .flows = options.flows,
                         .reports_strangers = true,
                         .pins = &pins_}),
      hardware_(link.name, options.link_consent, record.original_hardware, save) {
  // Before the programs steer to them, HTB has to have its classes.
  reconcile_pacer();
  attachment_.reconcile(link, programs_);
  set_hardware();
  repair();
}

void ManagedNic::attempt(Problem::Kind kind, const std::function<void()>& step) {
  try {
    step();
    failures_.erase(kind);
  } catch (const std::exception& error) {
    failures_[kind] = error.what();
  }
}

void ManagedNic::apply_policy() {
  are_programs_stale_ = true;
  if (is_present_) attempt(Problem::not_pacing, [&] { reconcile_pacer(); });
  const auto earlier = failures_.extract(Problem::detached);
  attempt(Problem::detached, [&] { reconcile_programs(); });
  if (earlier) failures_.emplace(Problem::detached, earlier.mapped());
}

void ManagedNic::set_hardware() {
  is_hardware_stale_ = true;
  if (!is_present_) return;
  attempt(Problem::drift, [&] {
    hardware_.apply(hardware_plan());
    is_hardware_stale_ = false;
  });
}

HardwarePlan ManagedNic::hardware_plan() const {
  return options_.sets_hardware ? plan_hardware(policy_, name(), options_.sysfs) : HardwarePlan{};
}

void ManagedNic::repair() {
  attempt(Problem::detached, [&] {
    refresh_link();
    attempt(Problem::not_pacing, [&] { reconcile_pacer(); });
    reconcile_programs();
    if (attachment_.reconcile(link_, programs_)) count_repair("its programs");
  });
  if (!is_present_) return;
  is_hardware_stale_ ? set_hardware()
                     : attempt(Problem::drift, [&] { hardware_.review(hardware_plan()); });
  attempt(Problem::dcqcn_unenforced, [&] { SoftRocePairing::sweep(programs_, link_.index); });
}

void ManagedNic::pair_new_queue_pairs() {
  try {
    if (is_present_) pairing_.pair_new_queue_pairs(programs_, link_.index);
    if (is_present_ && !is_pacing_ && !failures_.contains(Problem::not_pacing) &&
        has_paced_queue_pairs())
      attempt(Problem::not_pacing, [&] { reconcile_pacer(); });
  } catch (const std::exception& error) {
    failures_[Problem::dcqcn_unenforced] = error.what();
  }
}

void ManagedNic::refresh_link() {
  const std::optional<Link> link = find_link(name());
  is_present_ = link.has_value();
  if (!link) throw RunError("the interface is gone; the agent takes it up again when it is back");
  link_ = *link;
  if (std::exchange(record_.index, link->index) != link->index) {
    is_hardware_stale_ = true;
    save_();
  }
  // While it has no signal it has no speed, and the last one is the best guess.
  const std::optional<Rate> rate = known_line_rate(link_, options_);
  if (rate && std::exchange(line_rate_, rate) != rate) are_programs_stale_ = true;
}

bool ManagedNic::has_paced_queue_pairs() const {
  return pacer() == PacerChoice::fq && !programs_.queue_pairs().in_use().empty();
}

// Once there, the qdisc stays until `detach`: to remove it would lose packets too.
void ManagedNic::reconcile_pacer() {
  const Qdiscs present = Qdiscs::of(link_.index);
  const Qdisc before = std::exchange(root_, present.is_ours() ? present.root : Qdisc{});
  qdisc_drops_ += root_.drops >= before.drops ? root_.drops - before.drops : root_.drops;
  const bool is_wanted =
      present.is_ours() || has_paced_queue_pairs() || needs_pacer(link_, policy_, options_);
  demotion_ = is_wanted ? std::nullopt : find_demoted_class(present, policy_);
  if (is_wanted && reconcile_with_fresh_clocks(pacer_, link_, present, policy_, pins_) &&
      is_pacing_)
    count_repair("its qdisc");
  is_pacing_ = is_wanted;
}

void ManagedNic::reconcile_programs() {
  CgroupIds cgroups = find_cgroups(policy_);
  if (!are_programs_stale_ && cgroups == cgroups_) return;
  programs_.set_policy(policy_, line_rate(), cgroups);
  cgroups_ = std::move(cgroups);
  are_programs_stale_ = false;
}

void ManagedNic::count_repair(std::string_view what) {
  ++repairs_;
  log_line("{}: put back {}, which something had removed or displaced", name(), what);
}

std::vector<Problem> ManagedNic::problems() const {
  std::map<Problem::Kind, std::string> found = failures_;
  try {
    const auto shadow = is_present_ ? Attachment::find_shadow(link_, programs_) : std::nullopt;
    if (shadow) found.emplace(Problem::shadowed, *shadow);
  } catch (const RunError& error) {
    found.emplace(Problem::detached, error.what());
  }
  for (const auto& [path, id] : cgroups_) {
    if (id == 0)
      found.emplace(
          Problem::missing_cgroup,
          fmt::format("there is no cgroup '{}', so its rule matches nothing for now", path));
  }
  if (!hardware_.drift().empty())
    found.emplace(Problem::drift, fmt::to_string(fmt::join(hardware_.drift(), "; ")));
  if (!hardware_.why_held().empty()) found.emplace(Problem::needs_consent, hardware_.why_held());
  if (pacer() != PacerChoice::fq && programs_.counters().cnps_received != 0 &&
      !programs_.queue_pairs().in_use().empty())
    found.emplace(Problem::dcqcn_unenforced,
                  "CNPs have come in, and only fq can slow a queue pair");
  for (const TrafficClass& own : policy_.classes) {
    if (pacer() == PacerChoice::fq &&
        programs_.is_booked_beyond(own.priority, std::chrono::seconds(3)))
      found.emplace(
          Problem::backlog,
          fmt::format("new packets of class '{}' wait over 3 s; raise its max_rate", own.name));
  }
  std::vector<Problem> problems;
  problems.reserve(found.size());
  for (const auto& [kind, text] : found) problems.push_back({kind, name(), text});
  for (const std::string& gap : hardware_.plan().gaps)
    problems.push_back({Problem::unsupported, name(), gap});
  if (demotion_) problems.push_back({Problem::unsupported, name(), *demotion_});
  return problems;
}

}  // namespace weir::agent
