#include "weir/agent/daemon/nic/attach.h"

#include <algorithm>

#include "weir/agent/daemon/nic/detach.h"
#include "weir/agent/daemon/process/log.h"

namespace weir::agent {
namespace {

void release_nic(const std::string& name, SavedState& state, LinkConsent consent) {
  Leftovers left;
  restore_nic(name, state, consent, left);
  for (const std::string& failure : left.failures) log_line("{}: {}", name, failure);
  for (const std::string& held : left.held) log_line("{}", held);
}

void drop_foreign_records(SavedState& state) {
  if (state.is_of_this_namespace()) return;
  for (const auto& [name, record] : std::exchange(state.nics, {})) {
    if (!state.is_of_this_boot()) continue;
    log_line("{}: forgotten, since it is of another network namespace", name);
    Pins::remove(record.pins);
  }
  state.claim_for_here();
}

}  // namespace

std::list<ManagedNic> attach_all(const Policy& policy, const Options& options, StateFolder& folder,
                                 const std::function<void()>& save) {
  std::vector<Link> links;
  for (const std::string& name : options.devices) {
    const Link& link = links.emplace_back(check_nic(name, policy, options));
    if (std::ranges::count(links, link.index, &Link::index) > 1)
      throw InputError(fmt::format("--dev names {} twice; keep one", name));
    // Now, since undoing a failed start would take an interface from the agent that has it.
    Pins::check_free(Pins::folder_for(link.name, options.pin_folder));
  }
  SavedState& state = folder.state();
  drop_foreign_records(state);
  for (const auto& [name, record] : std::map(state.nics)) {
    if (std::ranges::count(options.devices, name) != 0) continue;
    log_line("{}: detached, since --dev no longer names it", name);
    release_nic(name, state, options.link_consent);
  }

  std::list<ManagedNic> nics;
  std::vector<std::string> fresh;
  try {
    for (const Link& link : links) {
      NicRecord& record = state.nics[link.name];
      if (record.pins.empty() && !has_programs(link.index, record)) fresh.push_back(link.name);
      const std::filesystem::path old_pins =
          std::exchange(record.pins, Pins::folder_for(link.name, options.pin_folder));
      if (old_pins != record.pins) Pins::remove(old_pins);
      record.index = link.index;
      save();
      nics.emplace_back(link, policy, options, record, save);
    }
  } catch (...) {
    nics.clear();
    for (const std::string& name : fresh) release_nic(name, state, options.link_consent);
    save();
    throw;
  }
  return nics;
}

}  // namespace weir::agent
