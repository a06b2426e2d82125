#include "weir/sdn-controller/drivers/sonic/sonic_driver.h"

#include <fmt/format.h>

#include "weir/core/error.h"
#include "weir/formats/counters/messages.h"
#include "weir/formats/text/text.h"
#include "weir/json/dcqcn_tuning.h"
#include "weir/os/wait.h"
#include "weir/sdn-controller/drivers/metric_table.h"
#include "weir/service/agent_calls.h"
#include "weir/service/switch_calls.h"

namespace weir::sdn {
namespace {

// A late reading costs one sample, but a late answer to a write would be logged as lost.
constexpr std::chrono::milliseconds kLeastWaitForWrites{1000};

// One call to an agent, and what it has said of each change in that. The answer may come after the
// write is over.
struct Request {  // NOLINT(bugprone-exception-escape): moving a Json does not throw
  Json params = Json::object();
  Json answer{};
  std::string failure = "its agent did not answer in time";
  bool is_over = false;

  // Returns its place in the list.
  size_t add(const char* list, Json change) {
    params[list].push_back(std::move(change));
    return params[list].size() - 1;
  }

  template <class Change>
  void settle(Change& change, const char* list, size_t place) const {
    if (change.outcome != Outcome::applied) return;
    const Json said = answer.is_object() ? answer.value(list, Json()) : Json();
    if (!said.is_array() || place >= said.size() || !said[place].is_string())
      return mark_as_lost(change, failure);
    if (said[place] == switch_calls::kProposed) {
      change.outcome = Outcome::shadow;
    } else if (said[place] != switch_calls::kWritten) {
      change.outcome = Outcome::refused;
      change.reason += "; refused: " + said[place].get<std::string>();
    }
  }
};

void send(AgentLink& agent, const char* method, const std::shared_ptr<Request>& request) {
  agent.call(
      method, request->params,
      [request](const Json& result) {
        request->answer = result;
        request->failure = "its agent's answer is malformed";
        request->is_over = true;
      },
      [request](const std::string& why) {
        request->failure = why;
        request->is_over = true;
      });
}

template <class Clients>
void add_clients(Clients& clients, const std::map<NodeId, std::string>& addresses,
                 const FabricConfig& fabric, const SonicOptions& options, const DriverLog& log) {
  for (const auto& [node, address] : addresses) {
    const std::string& name = fabric.topology.node(node).name;
    const AgentLink& agent =
        clients.try_emplace(node, name, address, options.tls, log).first->second;
    // Nor would anything prove that its counts are the agent's.
    if (const std::optional<std::string_view> why = agent.why_read_only())
      throw InputError(fmt::format("{}={} cannot be used: {}", name, address, *why));
  }
}

}  // namespace

SonicDriver::SonicDriver(const FabricConfig& fabric, const SonicOptions& options,
                         const DriverLog& log)
    : view_(fabric),
      patience_(options.patience),
      differ_(view_),
      routing_(fabric.topology),
      port_names_(fabric.topology.port_count()),
      thresholds_(view_.queue_count()) {
  for (const TrafficClass& each : fabric.policy.classes) priorities_ |= mask_of(each.priority);
  add_clients(switches_, options.switches, fabric, options, log);
  add_clients(hosts_, options.hosts, fabric, options, log);
}

void SonicDriver::await_agents() {
  const auto is_busy = [](const auto& agent) { return agent.second.is_busy(); };
  service::Client::run_until(
      [&] {
        return std::ranges::none_of(switches_, is_busy) && std::ranges::none_of(hosts_, is_busy);
      },
      patience_);
}

// A port is known by its neighbour. Links side by side are taken in the order of their numbers.
void SonicDriver::match_ports(NodeId node, const SwitchClient& client) {
  const Topology& topology = view_.topology();
  const formats::counters::SwitchDescription& description = *client.description();
  std::vector<PortId> unmatched = topology.node(node).ports;
  for (const PortId port : unmatched) port_names_[port].clear();
  std::vector<PortId>& ports = ports_[node] = {};
  if (description.name != topology.node(node).name) {
    client.log(
        fmt::format("its switch is called {}, and so is left alone; correct the address, or "
                    "the name in the scenario",
                    formats::in_quotes(description.name)));
    return differ_.set_ports(node, {});
  }
  for (const formats::counters::PortDescription& own : description.ports) {
    const auto match = std::ranges::find_if(unmatched, [&](PortId port) {
      return topology.owner_name(far_port(port)) == own.neighbour;
    });
    if (ports.emplace_back(match == unmatched.end() ? kNoPort : *match) == kNoPort) continue;
    port_names_[*match] = own.name;
    for (const uint32_t address : own.addresses) {
      if (view_.faces_host(*match)) differ_.flows().set_address(address, far_port(*match));
    }
    unmatched.erase(match);
  }
  differ_.set_ports(node, ports);
  for (const PortId port : unmatched) {
    client.log(
        fmt::format("neither DEVICE_NEIGHBOR nor LLDP has a port for {}, so that is left alone",
                    topology.port_name(port)));
  }
  if (description.queue_interval > view_.settings().interval) {
    client.log(fmt::format("it polls its queues only every {}; run `counterpoll queue interval {}`",
                           approximately(description.queue_interval),
                           os::to_milliseconds(view_.settings().interval).count()));
  }
}

void SonicDriver::note_thresholds(const SwitchReading& reading, const std::vector<PortId>& ports) {
  const std::vector<TrafficClass>& classes = view_.policy().classes;
  for (const QueueReading& queue : reading.queues) {
    const auto own = std::ranges::find(classes, queue.priority, &TrafficClass::priority);
    if (queue.port < ports.size() && ports[queue.port] != kNoPort && own != classes.end())
      thresholds_[view_.index(ports[queue.port], static_cast<ClassId>(own - classes.begin()))] =
          queue.thresholds;
  }
}

void SonicDriver::read(Telemetry& telemetry) {
  if (!telemetry.is_empty())
    throw RunError("this controller reads the switches itself; give a round only its \"time_us\"");
  for (auto& [node, client] : switches_) client.start_reading(telemetry.at, priorities_);
  for (auto& [host, client] : hosts_) client.start_reading();
  await_agents();

  FabricReading all{telemetry.at};
  all.switches.resize(view_.topology().switch_count());
  for (auto& [node, client] : switches_) {
    if (client.take_new_layout()) match_ports(node, client);
    std::optional<SwitchReading> reading = client.take_reading();
    if (!reading || ports_[node].empty()) continue;
    note_thresholds(*reading, ports_[node]);
    all.switches[node - view_.topology().host_count()] = std::move(reading);
    release_again(node, client);
  }
  for (auto& [host, client] : hosts_) {
    if (const std::optional<NicClient::Reading> reading = client.take_reading())
      all.nics.push_back({host, reading->cnps, reading->tuning});
  }
  telemetry = differ_.diff(all);
}

// The tuner proposes each once, and a switch keeps a pin for as long as its flow lives.
void SonicDriver::release_again(NodeId node, AgentLink& agent) {
  std::map<FlowKey, Json>& releases = unreleased_[node];
  if (releases.empty()) return;
  Json pins = Json::array();
  for (const auto& [key, call] : releases) pins.push_back(call);
  agent.call(switch_calls::kWrite, {{"pins", std::move(pins)}},
             [&releases, sent = releases](const Json& /*result*/) {
               for (const auto& [key, call] : sent) releases.erase(key);
             });
}

// Only where a switch has several ways on does a pin make a difference.
std::vector<PortId> SonicDriver::choices_on(const FlowChange& change) {
  std::vector<PortId> hops;
  for (const PortId hop : change.path) {
    if (!view_.topology().is_nic(hop) &&
        routing_.next_hops(view_.owner(hop), change.seen.destination).size() > 1)
      hops.push_back(hop);
  }
  return hops;
}

Json SonicDriver::pin_call(const FlowChange& change, const FlowKey& key, PortId hop) const {
  return {{"source", key.source},
          {"destination", key.destination},
          {"udp_source_port", key.udp_source_port},
          {"port", change.unpins ? Json() : Json(port_names_[hop])}};
}

void SonicDriver::write(Plan& plan) {
  std::map<NodeId, std::shared_ptr<Request>> requests;
  std::vector<std::function<void()>> settlements;
  const auto add = [&](auto& change, NodeId node, const char* list, Json item) {
    std::shared_ptr<Request>& request = requests[node];
    if (!request) request = std::make_shared<Request>();
    settlements.emplace_back([&change, request, list, place = request->add(list, std::move(item))] {
      request->settle(change, list, place);
    });
  };
  for (ThresholdChange& change : plan.thresholds) {
    if (change.outcome != Outcome::applied) continue;
    const Priority priority = view_.class_of(change.seen).priority;
    add(change, view_.owner(change.seen.port), "thresholds",
        {{"port", port_names_[change.seen.port]},
         {"priority", priority},
         {"apart_from", priorities_ & ~mask_of(priority)},
         {"before", formats::counters::encode(change.seen.thresholds)},
         {"after", formats::counters::encode(change.after)}});
  }
  for (FlowChange& change : plan.flows) {
    if (change.outcome != Outcome::applied) continue;
    const std::optional<FlowKey> key = differ_.flows().key_of(change.seen.id);
    if (!key || change.paces()) {
      mark_as_lost(change, key ? "a switch cannot set a flow's rate" : "the flow is gone");
      continue;
    }
    for (const PortId hop : choices_on(change)) {
      const NodeId node = view_.owner(hop);
      add(change, node, "pins", pin_call(change, *key, hop));
      unreleased_[node].erase(*key);
      if (!change.unpins) continue;
      settlements.emplace_back([this, &change, key, hop, node, request = requests[node]] {
        if (!request->answer.is_object()) unreleased_[node][*key] = pin_call(change, *key, hop);
      });
    }
  }
  for (const auto& [node, request] : requests) {
    if (const auto client = switches_.find(node); client != switches_.end())
      send(client->second, switch_calls::kWrite, request);
  }
  for (NicChange& change : plan.nics) {
    if (change.outcome != Outcome::applied) continue;
    const auto request = requests[change.host] =
        std::make_shared<Request>(Request{{{"dcqcn", encode_tuning(change.after)}}});
    send(hosts_.at(change.host), agent_calls::kDcqcn, request);
    settlements.emplace_back([&change, request] {
      if (!request->answer.is_object()) mark_as_lost(change, request->failure);
    });
  }
  const auto is_over = [](const auto& request) { return request.second->is_over; };
  service::Client::run_until([&] { return std::ranges::all_of(requests, is_over); },
                             std::max(patience_, kLeastWaitForWrites));
  for (const std::function<void()>& settle : settlements) settle();
}

void SonicDriver::route(const Routes& /*routes*/) {
  throw RunError("SONiC's switches find their own routes");
}

std::optional<Thresholds> SonicDriver::thresholds(PortId port, ClassId id) const {
  const Thresholds& last = thresholds_[view_.index(port, id)];
  return last == Thresholds{} ? std::nullopt : std::optional(last);
}

void SonicDriver::add_metrics(service::Scrape& scrape) const {
  scrape.family(kMetrics["agent_up"]);
  const auto add = [&](const auto& agents) {
    for (const auto& [node, agent] : agents)
      scrape.sample(agent.is_answering() ? 1 : 0, {view_.topology().node(node).name});
  };
  add(switches_);
  add(hosts_);
}

}  // namespace weir::sdn
