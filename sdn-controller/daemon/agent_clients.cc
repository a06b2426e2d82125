#include "weir/sdn-controller/daemon/agent_clients.h"

#include <fmt/format.h>

#include "weir/json/message_reader.h"
#include "weir/os/wait.h"
#include "weir/service/agent_calls.h"

namespace weir::sdn {
namespace {

// Between tries to reach an agent, and between looks at one while no rounds come.
constexpr std::chrono::seconds kRetryPeriod{1};
constexpr const char* kPolicyName = "the controller's policy";

}  // namespace

AgentClients::AgentClients(const Topology& topology, const AgentOptions& options,
                           const std::optional<service::TlsFiles>& tls, Log log)
    : topology_(topology), policy_(options.policy), log_(std::move(log)) {
  for (const auto& [host, address] : options.addresses) {
    const Agent& agent =
        agents_.try_emplace(host, topology.node(host).name, address, tls).first->second;
    // Nor would anything prove that its counts are the agent's.
    if (const std::optional<std::string_view> why = agent.client.why_read_only())
      throw InputError(fmt::format("--agent {}={} cannot be used: {}", agent.host, address, *why));
  }
}

AgentClients::Agent* AgentClients::agent_of(const FlowSample& flow) {
  const auto found = agents_.find(topology_.port(flow.source()).node);
  return found == agents_.end() ? nullptr : &found->second;
}

void AgentClients::complete(std::vector<FlowSample>& flows) {
  service::Client::poll();
  std::map<Agent*, std::vector<FlowSample*>> by_agent;
  for (FlowSample& flow : flows) {
    if (Agent* agent = agent_of(flow)) by_agent[agent].push_back(&flow);
  }
  for (const auto& [agent, own] : by_agent) {
    agent->wants_counts = true;
    // Limits are renewed only while rounds tell of a flow that has one.
    const bool has_limits = agent->queue_pairs.complete(topology_, own);
    agent->has_pending_limits |=
        has_limits && Clock::now() > agent->last_limits_sent + agent_calls::kLease / 3;
  }
}

void AgentClients::pace(FlowChange& change) {
  Agent* agent = agent_of(change.seen);
  if (agent == nullptr) return;
  if (agent->queue_pairs.set_limit(change)) {
    agent->has_pending_limits = true;
    return;
  }
  change.outcome = Outcome::lost;
  change.reason += fmt::format(
      "; lost: the agent of {} has no one queue pair that fits this flow; give the flow's \"qp\"",
      agent->host);
}

void AgentClients::poll() {
  if (agents_.empty()) return;
  service::Client::poll();
  const Clock::time_point now = Clock::now();
  for (auto& entry : agents_) {
    Agent& agent = entry.second;
    if (agent.client.is_busy() || now < agent.backoff_until) continue;
    if (!agent.has_policy) {
      call(agent, agent_calls::kPolicy, {{"text", policy_}, {"name", kPolicyName}},
           [this, &agent](const Json& /*result*/) {
             agent.has_policy = true;
             log(agent, "has the policy");
           });
    } else if (agent.has_pending_limits) {
      send_limits(agent);
    } else if (std::exchange(agent.wants_counts, false) || now > agent.last_call + kRetryPeriod) {
      call(agent, agent_calls::kTelemetry, Json::object(),
           [&agent](const Json& telemetry) { update_counts(agent, telemetry); });
    }
  }
  service::Client::poll();
}

void AgentClients::call(Agent& agent, const char* method, const Json& params,
                        const std::function<void(const Json&)>& use) {
  agent.last_call = Clock::now();
  agent.client.start(
      method, params, os::kDefaultTimeout,
      [this, &agent, use](const service::Client::Reply& reply) {
        try {
          if (!reply.error.empty()) throw RunError(reply.error);
          use(reply.result);
        } catch (const RunError& error) {
          log(agent, fmt::format("{}: {}", reply.is_refusal ? "refused" : "is lost", error.what()));
          agent.backoff_until = Clock::now() + kRetryPeriod;
          if (reply.is_refusal) return;
          // It may come back as a new one.
          agent.has_policy = false;
          agent.queue_pairs.clear();
        }
      });
}

void AgentClients::send_limits(Agent& agent) {
  agent.has_pending_limits = false;
  agent.last_limits_sent = Clock::now();
  call(agent, agent_calls::kPace, {{"queue_pairs", agent.queue_pairs.take_pending_limits()}},
       [](const Json& /*result*/) {});
}

void AgentClients::update_counts(Agent& agent, const Json& telemetry) {
  agent.has_policy = MessageReader(telemetry).text("policy") == kPolicyName;
  agent.queue_pairs.update_counts(MessageReader(telemetry).list("queue_pairs"),
                                  agent.has_pending_limits);
}

void AgentClients::log(Agent& agent, const std::string& text) {
  if (std::exchange(agent.last_logged, text) != text)
    log_(fmt::format("the agent of {} {}", agent.host, text));
}

}  // namespace weir::sdn
