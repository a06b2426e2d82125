#include "weir/lab/control_link.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/os/wait.h"
#include "weir/sdn-controller/protocol/messages.h"
#include "weir/sdn-controller/protocol/methods.h"

namespace weir::lab {
namespace {

constexpr std::chrono::minutes kRoutingTimeout{1};

// With each pair of NICs that a queue pair may come to use, since the hosts choose those.
std::vector<QueuePairSpec> possible_connections(const FrameContext& context) {
  std::vector<QueuePairSpec> connections;
  for (const QueuePairSpec& spec : context.queue_pairs) {
    if (spec.is_programs) {
      connections.push_back(spec);
      continue;
    }
    for (const PortId from : context.scenario.topology.bond_of(spec.nic)) {
      for (const PortId to : context.scenario.topology.bond_of(spec.peer_nic)) {
        connections.push_back(
            {from, to, spec.udp_source_port, spec.traffic_class, spec.within_host});
      }
    }
  }
  return connections;
}

}  // namespace

ControlLink::ControlLink(const Scenario& scenario, Testbed& testbed, Time restart_after,
                         Guests guests)
    : view_(scenario),
      testbed_(testbed),
      restart_after_(restart_after),
      queues_(testbed.folder(), scenario.topology, scenario.policy),
      on_wall_clock_(guests == Guests::on_wall_clock),
      routes_{.queue_pairs = possible_connections(testbed.context()),
              .any_traffic = guests != Guests::none} {
  try {
    if (view_.settings().reads_switches()) {
      sonic_.emplace(view_, testbed, queues_, restart_after,
                     [this](const std::string& text) { warn(text); });
      routes_.rerouted = true;  // a pin may send a flow to any switch
      sonic_->route(routes_);
    }
    launch_controller();
    finish_start(true);
  } catch (const RunError&) {
    testbed.ovs().check_running();  // which would be the better message
    throw;
  }
}

void ControlLink::launch_controller() {
  starting_ = std::make_unique<ControllerProcess>(
      testbed_.folder(), testbed_.switch_namespace(),
      sonic_ ? sonic_->controller_options() : std::vector<std::string>{"--ovs", testbed_.folder()});
}

// The wall clock cannot wait for it, and so goes on under the last thresholds meanwhile.
void ControlLink::restart_controller() {
  controller_.reset();
  starting_.reset();
  launch_controller();
  tend_start(!on_wall_clock_);
}

void ControlLink::tend_start(bool wait) try {
  if (starting_) finish_start(wait);
} catch (const Error& error) {
  lose_controller(error.what());
}

void ControlLink::finish_start(bool wait) {
  if (wait) {
    starting_->await_listening();
  } else if (!starting_->is_listening()) {
    return;
  }
  controller_ = std::move(starting_);
  if (sonic_) return;
  testbed_.trunk().change_flows([&] {
    controller_->call(sdn::kRoute, Json::array({sdn::encode_routes(routes_)}), kRoutingTimeout);
  });
}

std::optional<pid_t> ControlLink::controller_pid() const {
  return controller_ ? std::optional(controller_->pid()) : std::nullopt;
}

std::optional<Json> ControlLink::call(const char* method, Json params) {
  if (!controller_) return std::nullopt;
  const auto for_tuner = os::to_milliseconds(view_.settings().external.reply_within);
  try {
    return controller_->call(method, std::move(params), os::kDefaultTimeout + for_tuner);
  } catch (const RunError& error) {
    lose_controller(error.what());
    return std::nullopt;
  }
}

void ControlLink::lose_controller(const std::string& why) {
  warn(controller_outage_.begin(now_, "the controller") + ": " + why);
  controller_.reset();
  starting_.reset();
  orphaned_ += std::exchange(uncommitted_, 0);
}

bool ControlLink::is_due_to_restart(Outage& outage, std::string_view name) {
  if (!outage.is_restart_due(now_, restart_after_)) return false;
  warn(outage.end_by_restart(now_, name));
  return true;
}

void ControlLink::tend(Time now, Fabric& fabric) {
  now_ = now;
  if (is_due_to_restart(database_outage_, "ovsdb-server")) testbed_.ovs().restart_database();
  if (sonic_) sonic_->tend(now);
  follow_thresholds(now, fabric, false);
  // An idle lab may not call it for hours.
  if (on_wall_clock_ && controller_ && controller_->has_ended()) lose_controller("it has ended");
  if (is_due_to_restart(controller_outage_, "the controller")) restart_controller();
  tend_start(false);
}

std::optional<Plan> ControlLink::decide(const Telemetry& telemetry) {
  if (!controller_) return std::nullopt;
  const std::optional<Json> reply = call(
      sdn::kDecide,
      Json::array({sdn::encode_telemetry(view_, sonic_ ? Telemetry{telemetry.at} : telemetry)}));
  if (!reply) return std::nullopt;
  Plan plan = sdn::decode_plan(view_, *reply);
  if (plan.has_changes()) ++uncommitted_;
  return plan;
}

void ControlLink::apply(Time now, Plan& plan, Fabric& fabric) {
  now_ = now;
  std::optional<Json> reply;
  if (orphaned_ > 0) {
    --orphaned_;
  } else {
    --uncommitted_;
    const auto commit = [&] { reply = call(sdn::kCommit, Json::array()); };
    std::ranges::any_of(plan.flows, &FlowChange::moves) ? testbed_.trunk().change_flows(commit)
                                                        : commit();
  }
  if (reply) {
    plan = sdn::decode_plan(view_, *reply);
  } else {
    plan.lose();
  }
  follow_thresholds(now, fabric, true);
}

void ControlLink::links_changed(std::span<const PortId> link_ends, bool up) {
  for (const PortId end : link_ends) {
    if (up) {
      routes_.down.erase(std::ranges::find(routes_.down, end));
    } else {
      routes_.down.push_back(end);
    }
  }
  reroute("a link changed");
}

void ControlLink::loop_changed(const Fault& loop, bool begins) {
  for (const PortId port : loop.ports) {
    const Detour detour{loop.host, port};
    if (begins) {
      routes_.detours.push_back(detour);
    } else {
      routes_.detours.erase(std::ranges::find(routes_.detours, detour));
    }
  }
  reroute("a routing loop came or went");
}

void ControlLink::follow_connections() {
  routes_.queue_pairs = possible_connections(testbed_.context());
  install_routes("a program connected a queue pair");
}

void ControlLink::reroute(std::string_view cause) {
  routes_.rerouted = true;
  install_routes(cause);
}

void ControlLink::install_routes(std::string_view cause) {
  if (sonic_) return sonic_->route(routes_);
  tend_start(true);
  std::optional<Json> routed;
  testbed_.trunk().change_flows(
      [&] { routed = call(sdn::kRoute, Json::array({sdn::encode_routes(routes_)})); });
  if (routed) return;
  warnings_.push_back(fmt::format(
      "{} while the controller was dead, so the routes stayed as they were until its restart",
      cause));
}

void ControlLink::follow_policy(Time now, Fabric& fabric) {
  now_ = now;
  controller_outage_ = {};
  uncommitted_ = orphaned_ = 0;
  std::vector<ThresholdChange> changes;
  queues_.refresh(true);
  for (const PortId port : view_.topology().switch_ports()) {
    for (ClassId id = 0; id < view_.policy().class_count(); ++id) {
      const Thresholds wanted = view_.initial_thresholds(port, id);
      const std::optional<Thresholds> present = queues_.present({port, id});
      if (present && present != wanted)
        changes.push_back(
            {{.port = port, .traffic_class = id, .thresholds = *present}, wanted, ""});
    }
  }
  queues_.write(changes);
  if (std::ranges::count(changes, Outcome::lost, &ThresholdChange::outcome) > 0) {
    warnings_.push_back(fmt::format("at {} OVSDB did not take all of the new policy's thresholds",
                                    approximately(now)));
  }
  if (sonic_) {
    sonic_->follow_policy();
    for (NodeId host = 0; host < view_.topology().host_count(); ++host)
      fabric.tune(host, std::nullopt);
  }
  follow_thresholds(now, fabric, true);
  restart_controller();
}

void ControlLink::follow_thresholds(Time now, Fabric& fabric, bool catch_up) {
  if (sonic_) sonic_->follow_writes(fabric);
  queues_.refresh(catch_up || sonic_);
  if (queues_.is_connected()) {
    database_outage_.end();
  } else if (!database_outage_.has_begun()) {
    warn(database_outage_.begin(now, "ovsdb-server"));
    testbed_.ovs().stop_database();  // in case it only hangs
  }
  for (const auto& [key, thresholds, complaint] : queues_.take_changes()) {
    if (thresholds) {
      fabric.switch_port(key.port).set_thresholds(
          now, view_.policy().classes[key.traffic_class].priority, *thresholds);
    } else {
      warnings_.push_back(fmt::format("at {} the Queue row of {}, was ignored: {}",
                                      approximately(now),
                                      view_.name_of(key.port, key.traffic_class), complaint));
    }
  }
}

}  // namespace weir::lab
