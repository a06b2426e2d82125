#include "weir/formats/export/bundle/fabric_change.h"

#include <algorithm>
#include <tuple>

#include "weir/formats/audit/switch_rules.h"
#include "weir/formats/fabric/audit/fabric_audit.h"
#include "weir/formats/fabric/fabric_settings.h"
#include "weir/formats/sonic/typical_port.h"
#include "weir/formats/switch/of_policy.h"

namespace weir::formats::bundle {
namespace {

void require_files(const Document& policy, const fabric::Fabric& fabric) {
  const auto require = [&](const std::string& name, const Words& path) {
    if (std::ranges::count(fabric.switches, name, &fabric::Switch::name) == 0)
      location_of(policy, path).fail(name + " has no file; add its config_db.json with --from");
  };
  for (const PortException& each : policy.scenario.policy.by_port) {
    for (const std::string& name : each.switches) require(name, {"policy", "by_port"});
    std::set<std::string, std::less<>> unknown = each.ports;
    for (const fabric::Switch& device : fabric.switches) {
      if (!each.switches.contains(device.name)) continue;
      for (const std::string& port : device.config.ports()) unknown.erase(port);
      for (const auto& [port, neighbour] : device.neighbours) unknown.erase(neighbour.end.owner);
    }
    if (!unknown.empty())
      location_of(policy, {"policy", "by_port"})
          .fail(fmt::format("{} has no port at or to {}; correct the name", *each.switches.begin(),
                            in_quotes(*unknown.begin())));
  }
  // A topology that names its ports is that of these switches, and no model of another fabric.
  const Topology& topology = policy.scenario.topology;
  for (NodeId node = topology.host_count(); node < topology.node_count(); ++node) {
    if (!topology.port_label(topology.node(node).ports.front()).empty())
      require(topology.node(node).name, {"topology", "switches"});
  }
}

class SwitchPlanner {
 public:
  SwitchPlanner(const Document& policy, fabric::Fabric& fabric, size_t device,
                const fabric::FabricSettings& all, Flags& flags, Draft& notes)
      : policy_(policy),
        fabric_(fabric),
        device_(fabric.switches[device]),
        own_(all.of(device)),
        all_(all),
        usual_(*sonic::typical_port(all.kinds())),
        patcher_(policy, fabric.switches[device].config, own_, flags, notes) {
    for (const PortSettings& port : own_.ports) {
      if (all.is_in_use(port)) in_use_.ports.push_back(port);
    }
  }

  SwitchPatch plan(FabricChange& change) {
    const PortSettings& typical = *sonic::typical_port(in_use_.ports.empty() ? own_ : in_use_);
    for (const PortSettings& port : own_.ports) {
      if (all_.is_in_use(port)) {
        plan_port_in_use(port, typical, change);
      } else if (port.has_maps || !typical.has_maps) {
        plan_idle_port(port);
      }
    }
    return patcher_.finish();
  }

 private:
  PortSettings wanted_at(const fabric::Switch& owner, const PortSettings& port) const {
    return port_settings_of(policy_, port.rate.value_or(LinkSpec().rate),
                            owner.place_of(port.name));
  }

  // An import has no word of it, so it changes as the port in use that is most like it does.
  void plan_idle_port(const PortSettings& port) {
    const auto likeness = [&](const PortSettings& other) {
      return std::tuple(other.queues == port.queues && sonic::are_alike(other, port),
                        other.rate == port.rate, other.round_trip == port.round_trip, other.count);
    };
    const auto near = std::ranges::max_element(in_use_.ports, {}, likeness);
    const PortSettings& far = *std::ranges::max_element(all_.kinds().ports, {}, likeness);
    const bool is_near =
        near != in_use_.ports.end() && std::get<0>(likeness(*near)) >= std::get<0>(likeness(far));
    const PortSettings& model = is_near ? *near : far;
    const bool is_named =
        in_use_.ports.empty() &&
        std::ranges::any_of(policy_.scenario.policy.by_port, [&](const PortException& each) {
          return each.covers(device_.place_of(port.name));
        });
    const PortSettings wanted =
        is_named ? wanted_at(device_, port)
                 : wanted_at(is_near ? device_ : fabric_.switches[all_.owner_of(far)], model);
    patcher_.change(port, as_a_policy_has_it(is_named ? port : model, wanted), wanted);
  }

  void plan_port_in_use(PortSettings port, const PortSettings& typical, FabricChange& change) {
    PortSettings wanted = wanted_at(device_, port);
    bool has_other_priority = false;
    bool gains_pfc = false;
    for (const TrafficClass& each : policy_.scenario.policy.classes) {
      const bool pauses = port.queue_of_dscp(each.dscp).lossless.value;
      const bool will_pause = wanted.queue_of_dscp(each.dscp).lossless.value;
      const bool moves =
          port.priority_of[each.dscp].value.value_or(0) != wanted.priority_of[each.dscp].value;
      has_other_priority |= moves;
      gains_pfc |= will_pause && !port.has_pfc();
      change.adds_pauses |= will_pause && (moves || !pauses);
      change.removes_pauses |= pauses && !will_pause;
    }
    if (has_other_priority && !port.has_maps && typical.has_maps)
      port = patcher_.give_maps(port, typical);
    PortSettings present = as_a_policy_has_it(port, wanted);
    if (gains_pfc) present.watchdog = port.watchdog;
    if (gains_pfc && !policy_.mentions_watchdog) wanted.watchdog = usual_.watchdog;
    patcher_.change(port, std::move(present), wanted);
  }

  // Where a policy cannot say how this port differs, the port counts as being like most. So only
  // what the user has changed is written.
  PortSettings as_a_policy_has_it(PortSettings port, const PortSettings& wanted) const {
    const PortSettings* of_rate = sonic::typical_port(all_.kinds(), port.rate);
    port.watchdog = usual_.watchdog;
    for (uint8_t dscp = 0; dscp <= kHighestDscp; ++dscp) {
      if (wanted.priority_of[dscp].value == 0 && !port.priority_of[dscp].value)
        port.priority_of[dscp].value = 0;
    }
    for (Priority priority = 0; priority < kPriorities; ++priority) {
      QueueSettings& own = port.queues[priority];
      const QueueSettings& usual = (of_rate == nullptr ? usual_ : *of_rate).queues[priority];
      const QueueSettings& goal = wanted.queues[priority];
      own.strict = usual_.queues[priority].strict;
      own.weight = usual_.queues[priority].weight;
      if (!own.strict && usual_.has_dscp_for(priority)) own.weight = own.weight.value_or(1);
      if (!usual.lossless.value && !goal.lossless.value) own.lossless.value = false;
      if (!usual.ecn.value && !goal.ecn.value) own.ecn.value.reset();
      if (!own.buffer.value || own.lossless != usual.lossless) own.buffer = usual.buffer;
    }
    // An import says nothing of a queue that has lost both its class and its PFC.
    for (const TrafficClass& each : policy_.scenario.policy.classes) {
      if (wanted.priority_of[each.dscp].value == each.priority) continue;
      QueueSettings& own = port.queues[each.priority];
      const QueueSettings& goal = wanted.queues[each.priority];
      if (own.lossless == goal.lossless) continue;
      own.lossless = goal.lossless;
      own.ecn = goal.ecn;
      own.buffer = goal.buffer;
    }
    return port;
  }

  const Document& policy_;
  const fabric::Fabric& fabric_;
  const fabric::Switch& device_;
  const SwitchSettings& own_;
  const fabric::FabricSettings& all_;
  const PortSettings& usual_;  // of the fabric
  SwitchSettings in_use_;
  SwitchPatcher patcher_;
};

fabric::Fabric patched_fabric(fabric::Fabric& fabric, const FabricChange& change,
                              const std::vector<Cable>& cables, Flags& flags) {
  fabric::FabricFiles files;
  files.cables = cables;
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    sonic::ConfigDb& config = fabric.switches[device].config;
    sonic::Json after = change.patches[device].after;
    after["DEVICE_METADATA"]["localhost"]["hostname"] = fabric.switches[device].hostname;
    const std::string& asic = config.whole().asic;
    const SourceFile file{*config.start().source + " as patched",
                          (asic.empty() ? after : sonic::Json{{asic, after}}).dump()};
    sonic::Fragment& added =
        files.fragments.emplace_back(std::move(sonic::read_fragments(file).front()));
    added.lookup = config.lookup();
  }
  Draft known_already;
  return fabric::read_whole_fabric(std::move(files), flags, known_already);
}

}  // namespace

FabricChange plan_change(const Document& policy, fabric::Fabric& fabric, Flags& flags,
                         Draft& notes) {
  require_files(policy, fabric);
  // The audit of the change tells of the links and the rows that are amiss.
  Draft of_reading;
  const fabric::FabricSettings settings(fabric, flags, of_reading);
  FabricChange change;
  const PortSettings& usual = *sonic::typical_port(settings.kinds());
  const std::vector<uint8_t> roce = host_traffic_of(policy.scenario.policy).roce_dscps;
  if (!roce.empty() && usual.queue_of_dscp(roce.front()).lossless.value)
    change.present_roce_dscp = roce.front();
  if (!roce.empty() && roce.front() != kUsualRoceDscp &&
      usual.queue_of_dscp(kUsualRoceDscp).lossless.value)
    notes.assumed(
        fmt::format("DSCP {} stays lossless too, for hosts that still send it; import the patched "
                    "files with --roce-dscp {}",
                    kUsualRoceDscp, roce.front()));
  for (size_t device = 0; device < fabric.switches.size(); ++device) {
    change.patches.push_back(
        SwitchPlanner(policy, fabric, device, settings, flags, notes).plan(change));
  }
  return change;
}

AuditOfChange audit_change(const Document& policy, fabric::Fabric& fabric,
                           const FabricChange& change, const std::vector<Cable>& cables,
                           Flags& flags) {
  const Policy& hosts = policy.scenario.policy;

  // Today's switches are held to what the hosts send, and not to tomorrow's thresholds.
  Flags of_today({{"roce-dscp", std::to_string(change.present_roce_dscp)},
                  {"cnp-dscp", std::to_string(hosts.cnp_dscp)}});
  std::vector<Finding> before = fabric::audit_fabric(fabric, {}, of_today).findings;
  fabric::Fabric patched = patched_fabric(fabric, change, cables, flags);
  fabric::FabricAudit after = fabric::audit_fabric(patched, {&policy, 1}, flags);
  for (const std::string& error : after.errors) {
    if (!error.empty()) throw InputError(error);
  }
  AuditOfChange audit;
  for (Finding& finding : after.findings) {
    const auto same = std::ranges::find_if(before, [&](const Finding& earlier) {
      return earlier.switches == finding.switches && earlier.rule == finding.rule &&
             earlier.ports == finding.ports && earlier.severity == finding.severity;
    });
    (same == before.end() ? audit.added : audit.remaining).push_back(std::move(finding));
    if (same != before.end()) before.erase(same);
  }
  audit.mended = std::move(before);
  return audit;
}

}  // namespace weir::formats::bundle
