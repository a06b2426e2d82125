#pragma once

#include <map>

#include "weir/core/topology/topology.h"
#include "weir/sdn-controller/daemon/agent_queue_pairs.h"
#include "weir/service/net/client.h"

namespace weir::sdn {

struct AgentOptions {
  std::map<NodeId, std::string> addresses;
  std::string policy;  // the text that each is given
};

// Keeps the hosts' agents on the controller's policy and limits, and fetches their counts. Nothing
// here waits for an agent, so those counts are a round old.
class AgentClients {
 public:
  using Log = std::function<void(std::string_view text)>;

  // Throws InputError for an address over which no agent would take a change.
  AgentClients(const Topology& topology, const AgentOptions& options,
               const std::optional<service::TlsFiles>& tls, Log log);

  // Adds what the agents count to the samples that came without it.
  void complete(std::vector<FlowSample>& flows);
  void pace(FlowChange& change);
  void poll();

 private:
  using Clock = std::chrono::steady_clock;

  struct Agent {
    Agent(std::string name, const std::string& address, const std::optional<service::TlsFiles>& tls)
        : host(std::move(name)), client(address, tls) {}

    std::string host;
    service::Client client;
    AgentQueuePairs queue_pairs;
    bool has_policy = false;
    bool wants_counts = false;
    bool has_pending_limits = false;
    Clock::time_point backoff_until;
    Clock::time_point last_call;
    Clock::time_point last_limits_sent;
    std::string last_logged;
  };

  void call(Agent& agent, const char* method, const Json& params,
            const std::function<void(const Json&)>& use);
  void send_limits(Agent& agent);
  static void update_counts(Agent& agent, const Json& telemetry);
  void log(Agent& agent, const std::string& text);
  Agent* agent_of(const FlowSample& flow);

  const Topology& topology_;
  std::string policy_;
  Log log_;
  std::map<NodeId, Agent> agents_;
};

}  // namespace weir::sdn
