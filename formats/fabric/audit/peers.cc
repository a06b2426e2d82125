#include "weir/formats/fabric/audit/peers.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <tuple>
#include <unordered_map>

namespace weir::formats::fabric {
namespace {

using Among = Slot::Among;

// Gives equal things equal numbers, from 0.
template <class Map>
uint32_t number_in(Map& numbers, const typename Map::key_type& thing) {
  return numbers.try_emplace(thing, static_cast<uint32_t>(numbers.size())).first->second;
}

std::vector<Slot> slots_of(const Fabric& fabric) {
  constexpr int kPort = sonic::kWholePort;
  std::vector<Slot> slots;
  for (const LinkField& field : link_fields()) {
    if (field.name == kCableField) continue;  // which may differ for every port
    slots.push_back({"PORT", kPort, std::string(field.name), "", Aspect::link,
                     field.name == "fec" ? Among::one_speed : Among::all, "", &field});
  }
  slots.insert(
      slots.end(),
      {{"PORT", kPort, "pfc_asym", "", Aspect::pfc},
       {"PORT_QOS_MAP", kPort, "pfc_enable", "", Aspect::pfc},
       {"PORT_QOS_MAP", kPort, "pfcwd_sw_enable", "", Aspect::watchdog},
       {"PORT_QOS_MAP", kPort, "dscp_to_tc_map", "DSCP_TO_TC_MAP", Aspect::maps},
       {"PORT_QOS_MAP", kPort, "tc_to_queue_map", "TC_TO_QUEUE_MAP", Aspect::maps},
       {"PORT_QOS_MAP", kPort, "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP", Aspect::maps},
       {"PORT_QOS_MAP", kPort, "pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE", Aspect::maps},
       {"PORT_QOS_MAP", kPort, "pfc_to_pg_map", "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP", Aspect::maps},
       {"PORT_QOS_MAP", kPort, "scheduler", "SCHEDULER", Aspect::scheduling, Among::one_speed},
       {"PFC_WD", kPort, "action", "", Aspect::watchdog},
       {"PFC_WD", kPort, "detection_time", "", Aspect::watchdog},
       {"PFC_WD", kPort, "restoration_time", "", Aspect::watchdog},
       {"PFC_WD", kPort, "POLL_INTERVAL", "", Aspect::watchdog, Among::switches, "GLOBAL"},
       {"PORT_QOS_MAP", kPort, "dscp_to_tc_map", "DSCP_TO_TC_MAP", Aspect::maps, Among::switches,
        "global"}});
  for (int index = 0; index < kPriorities; ++index) {
    slots.insert(
        slots.end(),
        {{"QUEUE", index, "wred_profile", "WRED_PROFILE", Aspect::ecn, Among::one_speed},
         {"QUEUE", index, "scheduler", "SCHEDULER", Aspect::scheduling},
         {"BUFFER_PG", index, "profile", "BUFFER_PROFILE", Aspect::buffer, Among::one_link},
         {"BUFFER_QUEUE", index, "profile", "BUFFER_PROFILE", Aspect::buffer, Among::one_speed}});
  }
  std::set<std::string> pools;
  for (const Switch& device : fabric.switches) {
    if (!device.config.has("BUFFER_POOL")) continue;
    for (const auto& [name, row] : device.config.whole().tables.at("BUFFER_POOL"))
      pools.insert(name);
  }
  for (const std::string& name : pools)
    slots.push_back({"BUFFER_POOL", kPort, "", "BUFFER_POOL", Aspect::pool, Among::switches, name});
  return slots;
}

const Node* row_in(const Switch& device, const std::string& table, const std::string& key) {
  const auto& tables = device.config.whole().tables;
  const auto rows = tables.find(table);
  if (rows == tables.end()) return nullptr;
  const auto row = rows->second.find(key);
  return row == rows->second.end() ? nullptr : &row->second;
}

Held held_by(const Switch& device, const std::string& port, const Slot& slot) {
  Held held{&device, port};
  if (slot.field.empty()) {
    held.profile_name = slot.fixed_key;
  } else {
    held.field = device.config.peek(
        slot.table, {slot.fixed_key.empty() ? port : slot.fixed_key, slot.index}, slot.field);
    if (held.field != nullptr && !slot.target.empty())
      held.profile_name = sonic::referred_name(held.field->text);
  }
  if (!held.profile_name.empty()) held.profile = row_in(device, slot.target, held.profile_name);
  return held;
}

// A port, or with no name its switch.
struct Subject {
  size_t device;
  std::string port;
  uint32_t place;                 // shared by the ports of one name in one role
  std::array<uint32_t, 3> group;  // by Among
  std::array<uint32_t, 3> kin;    // the same, in any role
};

class Subjects {
 public:
  explicit Subjects(const Fabric& fabric) : fabric_(fabric) {
    for (size_t device = 0; device < fabric.switches.size(); ++device) {
      const Switch& own = fabric.switches[device];
      const auto role = static_cast<uint32_t>(own.role);
      switches.push_back({device, "", role, {role}, {}});
      for (const std::string& port : own.config.ports()) add_port(device, port);
    }
  }

  std::vector<Subject> switches;
  std::vector<Subject> ports;

 private:
  void add_port(size_t device, const std::string& port) {
    const Switch& own = fabric_.switches[device];
    const Neighbour* neighbour = own.neighbour_at(port);
    const auto value = [&](std::string_view name) {
      return value_of(own, port, *std::ranges::find(link_fields(), name, &LinkField::name));
    };
    // Nobody minds how a port that is out of use is set.
    if (neighbour == nullptr && (!own.neighbours.empty() || value("admin_status") == "down"))
      return;
    std::string faces = "?";
    if (neighbour != nullptr && neighbour->kind == Neighbour::Kind::host) faces = "hosts";
    if (neighbour != nullptr && neighbour->end.device)
      faces = fabric_.switches[*neighbour->end.device].tier < own.tier ? "down" : "up";
    Subject& added =
        ports.emplace_back(Subject{device, port, number_in(places_, {own.role, port}), {}, {}});
    const std::array<std::string, 3> links{"", value("speed"),
                                           value("speed") + ' ' + value(kCableField)};
    for (size_t among = 0; among < links.size(); ++among) {
      added.kin[among] = number_in(kins_, links[among]);
      added.group[among] = number_in(groups_, {own.role, faces, added.kin[among]});
    }
  }

  const Fabric& fabric_;
  std::map<std::pair<size_t, std::string>, uint32_t> places_;
  std::map<std::string, uint32_t> kins_;
  std::map<std::tuple<size_t, std::string, uint32_t>, uint32_t> groups_;
};

// The votes of all ports, or all switches, on one slot.
class Ballot {
 public:
  Ballot(const Fabric& fabric, const Slot& slot, const std::vector<Subject>& subjects)
      : fabric_(fabric),
        slot_(slot),
        subjects_(subjects),
        among_(slot.among == Among::switches ? 0 : static_cast<size_t>(slot.among)) {
    values_.reserve(subjects.size());
    for (const Subject& each : subjects) values_.push_back(value_at(each));
  }

  void add_deviations(std::span<const size_t> faults, std::vector<Deviation>& out) {
    if (numbers_.size() < 2) return;
    for (size_t i = 0; i < subjects_.size(); ++i) {
      const Subject& each = subjects_[i];
      ++by_group_[each.group[among_]].try_emplace(values_[i], Votes{0, i}).first->second.count;
      ++by_kin_[{each.kin[among_], values_[i]}];
      ++by_place_[each.place][values_[i]];
    }
    for (size_t i = 0; i < subjects_.size(); ++i) {
      const Subject& each = subjects_[i];
      const auto& votes = by_group_.at(each.group[among_]);
      const auto& [value, usual] = *std::ranges::max_element(votes, {}, [&](const auto& vote) {
        return std::tuple(vote.second.count, by_kin_.at({each.kin[among_], vote.first}),
                          SIZE_MAX - faults[subjects_[vote.second.first].device]);
      });
      if (value == values_[i] ||
          is_by_design(each, values_[i], votes.at(values_[i]).count, usual.count))
        continue;
      out.push_back({each.device, &slot_, held(each), held(subjects_[usual.first]), usual.count,
                     usual.count == votes.at(values_[i]).count &&
                         by_kin_.at({each.kin[among_], value}) ==
                             by_kin_.at({each.kin[among_], values_[i]}) &&
                         faults[each.device] == faults[subjects_[usual.first].device]});
    }
  }

 private:
  struct Votes {
    size_t count;
    size_t first;  // subject
  };

  Held held(const Subject& subject) const {
    return held_by(fabric_.switches[subject.device], subject.port, slot_);
  }

  // A profile counts by what it holds, whatever its name.
  uint32_t value_at(const Subject& subject) {
    if (slot_.link_field != nullptr)
      return number_in(numbers_,
                       value_of(fabric_.switches[subject.device], subject.port, *slot_.link_field));
    const Held own = held(subject);
    if (own.profile == nullptr) {
      if (!own.profile_name.empty()) return number_in(numbers_, '?' + own.profile_name);
      const std::string text = own.field == nullptr ? "" : comparable_text(*own.field);
      return number_in(numbers_, slot_.field == "pfc_asym" && text == "off" ? "" : text);
    }
    const auto [known, is_new] = of_profiles_.try_emplace(own.profile);
    if (is_new) {
      std::string text = "=";
      for (const auto& [field, value] : content_of(*own.profile))
        text.append(field).append("=").append(value) += '\n';
      known->second = number_in(numbers_, text);
    }
    return known->second;
  }

  // The same port of the role's other switches has it too. Where there are no others, only a clear
  // majority counts.
  bool is_by_design(const Subject& subject, uint32_t value, size_t alike, size_t usual) const {
    size_t others = 0;
    for (const auto& [each, count] : by_place_.at(subject.place)) others += count;
    if (--others == 0) return usual < 3 * alike;
    return (by_place_.at(subject.place).at(value) - 1) * 2 > others;
  }

  const Fabric& fabric_;
  const Slot& slot_;
  const std::vector<Subject>& subjects_;
  size_t among_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::unordered_map<const Node*, uint32_t> of_profiles_;
  std::vector<uint32_t> values_;  // by subject
  std::map<uint32_t, std::map<uint32_t, Votes>> by_group_;
  std::map<std::pair<uint32_t, uint32_t>, size_t> by_kin_;
  std::map<uint32_t, std::map<uint32_t, size_t>> by_place_;
};

}  // namespace

std::string Slot::row_key(const std::string& port) const {
  return fmt::format("{}|{}{}", table, fixed_key.empty() ? port : fixed_key,
                     index == sonic::kWholePort ? "" : fmt::format("|{}", index));
}

std::string comparable_text(const Node& field) {
  if (field.text.find_first_of(", ") == std::string::npos) return sonic::referred_name(field.text);
  std::set<std::string> items;
  boost::split(items, field.text, boost::is_any_of(", "));
  items.erase("");
  return boost::join(items, ",");
}

std::map<std::string, std::string> content_of(const Node& row) {
  std::map<std::string, std::string> content;
  for (const Node& field : row.children) content[field.key] = comparable_text(field);
  return content;
}

Peers::Peers(const Fabric& fabric) : fabric_(fabric), slots_(slots_of(fabric)) {}

std::vector<Deviation> Peers::find_deviations(std::span<const size_t> faults) const {
  const Subjects subjects(fabric_);
  std::vector<Deviation> found;
  for (const Slot& slot : slots_) {
    Ballot(fabric_, slot, slot.among == Among::switches ? subjects.switches : subjects.ports)
        .add_deviations(faults, found);
  }
  return found;
}

}  // namespace weir::formats::fabric
