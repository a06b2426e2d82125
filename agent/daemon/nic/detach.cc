#include "weir/agent/daemon/nic/detach.h"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "weir/agent/daemon/nic/attachment.h"
#include "weir/agent/daemon/process/command_name.h"
#include "weir/agent/hardware/nic_hardware.h"
#include "weir/agent/net/filters.h"
#include "weir/agent/net/qdiscs.h"
#include "weir/agent/pins.h"

namespace weir::agent {
namespace {

// What still waits in a qdisc is lost with it. A queue that has stopped shrinking holds only what a
// busy NIC always has waiting.
void let_drain(const Link& link) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::nanoseconds kStill(WEIR_HORIZON_NS);
  constexpr std::chrono::seconds kLongestDrain(10);
  const Clock::time_point start = Clock::now();
  Clock::time_point shrank = start;
  for (uint64_t least = UINT64_MAX; Clock::now() < shrank + kStill;) {
    const uint64_t waiting = Qdiscs::of(link.index).root.waiting;
    if (waiting == 0) return;
    if (waiting < least) shrank = Clock::now();
    least = std::min(least, waiting);
    if (Clock::now() > start + kLongestDrain) {
      throw RunError(fmt::format(
          "the qdisc of {} stays, since {} paced packets still wait in it after {} s; run `{} "
          "detach` again once they have left",
          link.name, waiting, kLongestDrain.count(), command_name()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void remove_from_link(const Link& link, const NicRecord& record) {
  remove_programs(link.index, record);
  const Qdiscs present = Qdiscs::of(link.index);
  if (present.is_ours()) {
    let_drain(link);
    remove_root_qdisc(link.index);
  }
  // To remove it stops the NIC as a change of the root does, and an empty one does no harm.
  const bool is_free_to_stop = present.is_ours() || !link.is_live;
  if (record.made_clsact && present.hook == "clsact" && is_free_to_stop &&
      FilterChain{link.index, WEIR_INGRESS}.list().empty() &&
      FilterChain{link.index, WEIR_EGRESS}.list().empty())
    remove_clsact(link.index);
}

// Leaves in `originals` those that are yet to be restored.
void restore_hardware(const Link& link, NicSettings& originals, LinkConsent consent,
                      Leftovers& left) {
  const Clearance cleared(link.name, originals, consent);
  const std::vector<std::string> refusals = write_hardware(cleared);
  left.failures.insert(left.failures.end(), refusals.begin(), refusals.end());
  if (refusals.empty()) originals = cleared.held();
  if (cleared.held().empty()) return;
  left.held.push_back(
      fmt::format("{} keeps some of the policy's settings. Of its earlier ones, {}. To restore "
                  "them by hand: {}",
                  link.name, cleared.why_held(),
                  fmt::join(hardware_commands(link.name, cleared.held()), "; ")));
}

}  // namespace

void restore_nic(const std::string& name, SavedState& state, LinkConsent consent,
                 Leftovers& left) try {
  NicRecord& record = state.nics.at(name);
  // It may have been renamed, or made anew under its old name.
  std::array<char, IF_NAMESIZE> renamed{};
  const bool lasts =
      ::if_indextoname(static_cast<unsigned>(record.index), renamed.data()) != nullptr;
  const std::optional<Link> link = find_link(lasts ? renamed.data() : name);
  try {
    if (link && !record.pins.empty()) remove_from_link(*link, record);
    Pins::remove(record.pins);
    record.pins.clear();
  } catch (const RunError& error) {
    left.failures.emplace_back(error.what());
  }
  if (link) restore_hardware(*link, record.original_hardware, consent, left);
  if (record.pins.empty() && (!link || record.original_hardware.empty())) state.nics.erase(name);
} catch (const std::exception& error) {
  left.failures.emplace_back(error.what());
}

Detached detach_all(StateFolder& folder, LinkConsent consent) {
  SavedState& state = folder.state();
  if (!state.is_of_this_boot()) state.nics.clear();
  if (!state.nics.empty() && !state.is_of_this_namespace()) {
    throw RunError(
        "the agent ran in another network namespace; run this there, as with `nsenter --net`");
  }
  std::vector<std::string> names;
  names.reserve(state.nics.size());
  for (const auto& [name, record] : state.nics) names.push_back(name);
  Leftovers left;
  for (const std::string& name : names) restore_nic(name, state, consent, left);
  state.policy.reset();
  state.nics.empty() ? folder.erase() : folder.save();
  if (left.failures.empty()) return {names, left.held};
  left.failures.insert(left.failures.end(), left.held.begin(), left.held.end());
  throw RunError(fmt::format("{}; the rest is undone", fmt::join(left.failures, "; ")));
}

std::vector<std::string> attached_nics() {
  const std::unique_ptr<struct if_nameindex[], void (*)(struct if_nameindex*)> all(
      ::if_nameindex(), ::if_freenameindex);
  std::vector<std::string> names;
  for (size_t i = 0; all && all[i].if_name != nullptr; ++i) {
    if (has_programs(static_cast<int>(all[i].if_index), {})) names.emplace_back(all[i].if_name);
  }
  return names;
}

void detach_without_record(const std::string& name) {
  SavedState state;
  state.nics[name] = {0, Pins::folder_for(name, kUsualPinFolder), true, {}};
  Pins::check_free(state.nics[name].pins);
  Leftovers left;
  restore_nic(name, state, LinkConsent::withheld, left);
  if (!left.failures.empty()) throw RunError(left.failures.front());
}

}  // namespace weir::agent
