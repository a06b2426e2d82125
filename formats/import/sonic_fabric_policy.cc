#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "weir/formats/import/sonic_fabric.h"
#include "weir/formats/import/sonic_policy.h"
#include "weir/formats/import/wiring.h"
#include "weir/formats/scenario_file.h"
#include "weir/formats/sonic/typical_port.h"

namespace weir::formats {
namespace {

// How ports differ from a policy, as items of `by_port`.
class PortDifferences {
 public:
  PortDifferences(const Policy& policy, const SwitchSettings& kinds)
      : policy_(policy), kinds_(kinds), usual_(*sonic::typical_port(kinds)) {}

  void add_switch(const std::string& name, const std::vector<const PortSettings*>& ports) {
    std::map<std::string, std::vector<std::string>> ports_with;
    for (const PortSettings* port : ports) {
      for (const std::string& item : differences_of(*port, name))
        ports_with[item].push_back(fabric::as_port_name(port->name));
    }
    for (auto& [item, names] : ports_with) {
      if (names.size() == ports.size()) names.clear();
      const auto [entry, is_new] = switches_with_.try_emplace({item, names});
      if (is_new) in_order_.push_back(&*entry);
      entry->second.push_back(name);
    }
  }

  void write(Draft& out) const {
    constexpr size_t kIndent = 6;
    if (!in_order_.empty()) out.line("by_port:");
    for (const auto* entry : in_order_) {
      const auto& [item, ports] = entry->first;
      const std::string where = "switches: " + list_text(entry->second, kIndent) +
                                (ports.empty() ? "" : ", ports: " + list_text(ports, kIndent));
      out.line("  - {{{},{}{}}}", where, where.size() + item.size() > 90 ? "\n     " : " ", item);
    }
    for (const auto& [what, switches] : lost_) {
      out.ignored(fmt::format("that {} of {}: a policy has one setting for all", what,
                              some_of({switches.begin(), switches.end()})));
    }
  }

 private:
  std::vector<std::string> differences_of(const PortSettings& port, const std::string& owner) {
    std::vector<std::string> items;
    const auto priority_of = [&](uint8_t dscp, Priority usual) {
      return kinds_.has_dscp_map ? port.priority_of[dscp].value.value_or(0) : usual;
    };
    if (const Priority own = priority_of(policy_.cnp_dscp, policy_.cnp_priority);
        own != policy_.cnp_priority)
      items.push_back(fmt::format("cnp_priority: {}", own));
    for (const TrafficClass& each : policy_.classes) {
      const Priority own = priority_of(each.dscp, each.priority);
      if (own != each.priority)
        items.push_back(fmt::format("class: {}, priority: {}", each.name, own));
      // Its own queue is kept too, for when the class is put back.
      if (own != each.priority && port.queues[each.priority].lossless.value != each.lossless)
        continue;
      for (const std::string& key : keys_of(each, port, owner))
        items.push_back(fmt::format("class: {}, {}", each.name, key));
    }
    if (port.has_pfc() && port.watchdog != usual_.watchdog)
      lost_["the watchdog differs on ports"].insert(owner);
    return items;
  }

  // Each gets an item of its own, so that one can be deleted without the others.
  std::vector<std::string> keys_of(const TrafficClass& traffic_class, const PortSettings& port,
                                   const std::string& owner) {
    const QueueSettings& own = port.queues[traffic_class.priority];
    const QueueSettings& usual = usual_.queues[traffic_class.priority];
    const Rate rate = port.rate.value_or(LinkSpec().rate);
    const auto lose = [&](std::string_view what) {
      lost_[fmt::format("class {} {} on ports", traffic_class.name, what)].insert(owner);
    };
    if (own.strict != usual.strict || own.weight != usual.weight) lose("has another scheduler");
    if (own.lossless.value && !traffic_class.lossless) lose("is lossless");
    if (own.ecn.value && !traffic_class.marks) lose("has ECN");
    if (own.lossless.value && port.stopped_queue[traffic_class.priority].value != own.queue)
      lose("has its pauses stop another queue");
    std::vector<std::string> keys;
    if (traffic_class.lossless && !own.lossless.value) keys.emplace_back("lossless: false");
    const Thresholds marks = initial_thresholds(traffic_class, rate);
    if (kinds_.has_ecn && traffic_class.marks &&
        own.ecn.value != Marking{marks.kmin, marks.kmax, marks.pmax})
      keys.push_back(ecn_text(own.ecn.value));
    if (own.buffer.value && own.lossless.value == traffic_class.lossless)
      keys.push_back(pfc_text(*own.buffer.value, traffic_class.tuning_at(rate).pfc));
    std::erase(keys, "");
    return keys;
  }

  using SwitchesWith =
      std::map<std::pair<std::string, std::vector<std::string>>, std::vector<std::string>>;

  const Policy& policy_;
  const SwitchSettings& kinds_;
  const PortSettings& usual_;
  SwitchesWith switches_with_;  // each item on each set of ports
  std::vector<const SwitchesWith::value_type*> in_order_;
  std::map<std::string, std::set<std::string>> lost_;
};

}  // namespace

Policy write_fabric_policy(const fabric::Fabric& fabric, const fabric::FabricSettings& settings,
                           Flags& flags, Draft& out) {
  Draft own;
  write_sonic_policy(settings.kinds(), flags, own);
  const Policy usual = parse_policy(own.text, "the fabric's policy");
  PortDifferences differences(usual, settings.kinds());
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    std::vector<const PortSettings*> in_use;
    for (const PortSettings& port : settings.of(device).ports) {
      if (settings.is_in_use(port)) in_use.push_back(&port);
    }
    differences.add_switch(fabric.switches[device].name, in_use);
  }
  differences.write(own);
  for (Note& note : own.notes) out.note(std::move(note));
  out.line("policy:\n  {}",
           boost::replace_all_copy(own.text.substr(0, own.text.size() - 1), "\n", "\n  "));
  return parse_policy(own.text, "the fabric's policy");
}

}  // namespace weir::formats
