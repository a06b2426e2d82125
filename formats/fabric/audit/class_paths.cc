#include "weir/formats/fabric/audit/class_paths.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <tuple>
#include "weir/formats/sonic/priority_list.h"

namespace weir::formats::fabric {
namespace {

const Aspects kOfPauses{Aspect::maps, Aspect::pfc};

std::string numbers_in(PriorityMask mask) {
  return mask == 0 ? "none" : sonic::priority_list(mask);
}

Finding broken_path(Severity severity, const Location& where, std::string problem, std::string why,
                    std::string fix, std::string_view consequence) {
  return {.rule = Rule::class_path,
          .severity = severity,
          .where = where,
          .problem = std::move(problem),
          .arithmetic = std::move(why),
          .fix = std::move(fix),
          .consequence = std::string(consequence)};
}

constexpr std::string_view kPausesMiss =
    "a pause stops another queue than the one that is filling, so lossless packets are dropped";

}  // namespace

class ClassPaths::Walk {
 public:
  Walk(const ClassPaths& paths, Causes& causes) : paths_(paths), causes_(causes) {
    for (const auto& ports : paths.ports_) {
      for (const auto& [name, port] : ports) {
        ++with_pfc_[port.pfc_enabled.value];
        for (size_t i = 0; i < port.by_dscp.size(); ++i)
          ++with_passage_[{i, port.by_dscp[i].priority.value, port.by_dscp[i].pause}];
      }
    }
    for (const NicSettings& nic : paths.fabric_.nics)
      nics_.emplace(std::pair(boost::to_lower_copy(as_node_name(nic.host)), nic.nic), &nic);
  }

  void check_link(const End& near, const End& far) {
    const PortPassages* here = passages_at(near);
    const PortPassages* there = passages_at(far);
    if (here == nullptr) return;
    if (!far.device) return check_nic(near, *here, far);
    if (there == nullptr || far.device < near.device) return;
    bool is_roce_sound = true;
    size_t i = 0;
    for (const auto& [dscp, is_roce] : paths_.is_roce_) {
      const Passage& a = here->by_dscp[i];
      const Passage& b = there->by_dscp[i];
      // A switch's own audit finds an end that is lossy.
      if (is_roce) is_roce_sound = is_roce_sound && a.pause && a.pause == b.pause;
      if (is_roce ? a.pause && b.pause && a.pause != b.pause : a.priority != b.priority) {
        const bool is_near = with_passage_[{i, a.priority.value, a.pause}] <
                             with_passage_[{i, b.priority.value, b.pause}];
        is_near ? report_dscp(dscp, is_roce, near, a, far, b)
                : report_dscp(dscp, is_roce, far, b, near, a);
      }
      ++i;
    }
    if (!is_roce_sound || here->pfc_enabled == there->pfc_enabled) return;
    with_pfc_[here->pfc_enabled.value] < with_pfc_[there->pfc_enabled.value]
        ? report_pfc(near, *here, far, *there)
        : report_pfc(far, *there, near, *here);
  }

  void finish(std::vector<Finding>& out) {
    for (auto& [signature, finding] : unexplained_) out.push_back(std::move(finding));
    for (const auto& [name, nic] : nics_) {
      if (cabled_.contains(nic)) continue;
      Finding& stray = out.emplace_back(
          broken_path(Severity::warning, nic->trusts_dscp.where,
                      fmt::format("no cable leads to {}",
                                  in_quotes(nic->host + (nic->nic.empty() ? "" : ':' + nic->nic))),
                      "the file's name gives the host, and no switch names it",
                      "name the file HOST.txt or HOST.NIC.txt, as DEVICE_NEIGHBOR has them",
                      "its settings were not checked"));
      stray.rule = Rule::neighbour;
    }
  }

 private:
  const PortPassages* passages_at(const End& end) const {
    if (!end.device) return nullptr;
    const auto found = paths_.ports_[*end.device].find(end.port);
    return found == paths_.ports_[*end.device].end() ? nullptr : &found->second;
  }

  void report_dscp(uint8_t dscp, bool is_roce, const End& wrong, const Passage& own,
                   const End& right, const Passage& theirs) {
    const bool is_of_map = own.priority != theirs.priority;
    const std::string fix =
        is_of_map ? fmt::format("map DSCP {} to traffic class {}", dscp, theirs.priority.value)
                  : fmt::format(
                        "in the port's tc_to_pg_map and pfc_to_pg_map, have traffic class {} pause "
                        "priority {}",
                        own.priority.value, theirs.pause.value_or(0));
    const auto why = [&](Priority here, Priority there) {
      return fmt::format("{} has them in priority {}, and {} in {}", wrong.text(), here,
                         right.text(), there);
    };
    report(
        wrong, right,
        is_roce
            ? broken_path(
                  Severity::error, own.priority.where,
                  fmt::format("RoCE's packets (DSCP {}) change their priority across a link", dscp),
                  why(own.pause.value_or(0), theirs.pause.value_or(0)), fix, kPausesMiss)
            : broken_path(
                  Severity::warning, own.priority.where,
                  fmt::format("CNPs (DSCP {}) change their priority across a link", dscp),
                  why(own.priority.value, theirs.priority.value), fix,
                  "they may wait behind other traffic there, and senders then slow down late"));
  }

  void report_pfc(const End& wrong, const PortPassages& own, const End& right,
                  const PortPassages& theirs) {
    const std::string wanted = numbers_in(theirs.pfc_enabled.value);
    Finding found =
        broken_path(Severity::warning, own.pfc_enabled.where, "the ends of a link differ in PFC",
                    fmt::format("{} has pfc_enable {}, and {} has {}", wrong.text(),
                                numbers_in(own.pfc_enabled.value), right.text(), wanted),
                    "set the port's pfc_enable to " + wanted,
                    "a priority that only one end pauses is not lossless on the link");
    found.rule = Rule::link;
    report(wrong, right, std::move(found));
  }

  void check_nic(const End& near, const PortPassages& port, const End& far) {
    const std::string host = boost::to_lower_copy(far.owner);
    const auto [own, own_end] = nics_.equal_range({host, far.port});
    const auto [common, common_end] = nics_.equal_range({host, ""});
    for (auto each = common; each != common_end; ++each) {
      cabled_.insert(each->second);
      if (own == own_end) check_settings(near, port, far, *each->second);
    }
    for (auto each = own; each != own_end; ++each) {
      cabled_.insert(each->second);
      check_settings(near, port, far, *each->second);
    }
  }

  void check_settings(const End& near, const PortPassages& port, const End& far,
                      const NicSettings& nic) {
    const auto differ = [&](const Location& where, std::string problem, const std::string& why,
                            const std::string& option, bool may_be_of_switch = false) {
      Finding symptom = broken_path(
          Severity::error, where, std::move(problem), why,
          "on the host, run `mlnx_qos -i NIC " + option + '`',
          "the NIC does not stop RoCE when its switch pauses it, so packets are dropped");
      symptom.rule = Rule::mismatch;
      may_be_of_switch ? report(far, near, std::move(symptom)) : blame(far, std::move(symptom));
    };
    if (!nic.trusts_dscp.value)
      return differ(
          nic.trusts_dscp.where, "a NIC does not trust DSCP",
          fmt::format("{} goes by VLAN priority, and {} by DSCP", far.text(), near.text()),
          "--trust dscp");
    size_t i = 0;
    for (const auto& [dscp, is_roce] : paths_.is_roce_) {
      const std::optional<Priority> pause = port.by_dscp[i++].pause;
      if (!is_roce || !pause) continue;
      if (const Placed<Priority>& own = nic.priority_of[dscp]; own.value != *pause) {
        differ(own.where, fmt::format("a NIC and its switch disagree on DSCP {}", dscp),
               fmt::format("{} has it in priority {}, and {} in {}", far.text(), own.value,
                           near.text(), *pause),
               fmt::format("--dscp2prio set,{},{}", dscp, *pause), true);
      } else if ((nic.pfc_enabled.value & mask_of(*pause)) == 0) {
        std::vector<int> bits(kPriorities);
        for (Priority each = 0; each < kPriorities; ++each)
          bits[each] = ((nic.pfc_enabled.value | mask_of(*pause)) & mask_of(each)) != 0 ? 1 : 0;
        differ(nic.pfc_enabled.where, "a NIC has no PFC for RoCE's priority",
               fmt::format("{} has PFC for {}, and {} pauses priority {}", far.text(),
                           numbers_in(nic.pfc_enabled.value), near.text(), *pause),
               fmt::format("--pfc {}", fmt::join(bits, ",")));
      }
    }
  }

  void report(const End& wrong, const End& right, Finding symptom) {
    for (const End* end : {&wrong, &right}) {
      Cause* cause = end->device ? causes_.find(*end->device, end->port, kOfPauses) : nullptr;
      if (cause != nullptr) return explain(*cause, symptom);
    }
    blame(wrong, std::move(symptom));
  }

  void blame(const End& wrong, Finding symptom) {
    symptom.switches = {wrong.owner};
    const auto [entry, is_new] =
        unexplained_.try_emplace({wrong.owner, symptom.problem, symptom.fix}, symptom);
    entry->second.ports.push_back(wrong.port);
    if (is_new && wrong.device)
      entry->second.key = paths_.fabric_.switches[*wrong.device].config.key_at(symptom.where);
  }

  const ClassPaths& paths_;
  Causes& causes_;
  std::map<PriorityMask, size_t> with_pfc_;  // how many ports have each
  std::map<std::tuple<size_t, Priority, std::optional<Priority>>, size_t> with_passage_;
  std::multimap<std::pair<std::string, std::string>, const NicSettings*> nics_;
  std::set<const NicSettings*> cabled_;
  std::map<std::array<std::string, 3>, Finding> unexplained_;
};

ClassPaths::ClassPaths(const Fabric& fabric, std::span<const HostTraffic> traffic)
    : fabric_(fabric), ports_(fabric.switches.size()) {
  for (const HostTraffic& each : traffic) {
    is_roce_.emplace(each.cnp_dscp, false);
    for (const uint8_t dscp : each.roce_dscps) is_roce_[dscp] = true;
  }
}

void ClassPaths::add_switch(size_t device, const SwitchSettings& settings) {
  if (!settings.has_dscp_map || !settings.has_pfc) return;
  for (const PortSettings& port : settings.ports) {
    PortPassages& own = ports_[device][port.name];
    own.pfc_enabled = {port.pfc_enabled, port.queues[0].lossless.where};
    for (const auto& [dscp, is_roce] : is_roce_) {
      const Priority priority = port.priority_of[dscp].value.value_or(0);
      own.by_dscp.push_back({{priority, port.priority_of[dscp].where},
                             port.queues[priority].lossless.value
                                 ? std::optional(port.pause_of[priority])
                                 : std::nullopt});
    }
  }
}

void ClassPaths::audit(Causes& causes, std::vector<Finding>& out) const {
  Walk walk(*this, causes);
  for (size_t device = 0; device < fabric_.switches.size(); ++device) {
    const Switch& own = fabric_.switches[device];
    for (const auto& [port, neighbour] : own.neighbours) {
      if (neighbour.kind != Neighbour::Kind::without_file)
        walk.check_link({device, own.name, port}, neighbour.end);
    }
  }
  walk.finish(out);
}

}  // namespace weir::formats::fabric
