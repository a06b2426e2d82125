#include "weir/benchmarks/agent_costs.h"

#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <fmt/format.h>
#include <yardstick.skel.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "weir/agent/host_programs.h"
#include "weir/agent/net/filters.h"
#include "weir/core/error.h"
#include "weir/lab/net/links.h"

namespace weir::bench {
namespace {

constexpr uint32_t kBenchSubnet = 0x0a000000;
constexpr uint16_t kFirstBenchPort = 10'000;
constexpr size_t kPacketsInRound = 50'000;

// Rule n takes one port of one /24.
Policy policy_of_rules(uint32_t rules, bool is_paced) {
  Policy policy;
  policy.classes.clear();
  for (Priority priority = 1; priority <= 4; ++priority) {
    TrafficClass& added = policy.classes.emplace_back();
    added.rules.clear();
    added.priority = priority;
    added.dscp = static_cast<uint8_t>(priority * 8);
    added.max_rate = is_paced ? std::optional(100_Mbps) : std::nullopt;
    added.max_flow_rate = is_paced ? std::optional(10_Mbps) : std::nullopt;
  }
  for (uint32_t n = 0; n < rules; ++n) {
    Match rule = Match::port(IpProtocol::udp, static_cast<uint16_t>(kFirstBenchPort + n));
    rule.destination = Subnet{IpAddress::v4(kBenchSubnet + ((n + 1) << 8U)), 120};
    policy.classes[n % 4].rules.push_back(rule);
  }
  return policy;
}

// Spread over the rules, and in no order, so that no packet follows one of its own flow.
std::vector<sockaddr_in> destinations_of(const AgentLoad& load) {
  std::vector<sockaddr_in> destinations(load.flows);
  for (uint32_t flow = 0; flow < load.flows; ++flow) {
    const uint32_t rule = flow % load.rules;
    destinations[flow].sin_family = AF_INET;
    destinations[flow].sin_port = htons(static_cast<uint16_t>(kFirstBenchPort + rule));
    destinations[flow].sin_addr.s_addr =
        htonl(kBenchSubnet + ((rule + 1) << 8U) + flow / load.rules);
  }
  std::ranges::shuffle(destinations, std::minstd_rand(load.flows));
  return destinations;
}

class SendingBench {
 public:
  explicit SendingBench(const AgentLoad& load) : destinations_(destinations_of(load)) {
    lab::create_veth("near", {"far", mac_address(0), home_}, 1500);
    index_ = lab::bring_up("near");
    lab::bring_up("far");
    lab::carry_ip("near", kBenchSubnet + 1, 8);
    agent::add_clsact(index_);
    socket_ = os::Fd(os::check(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), "open a socket"));
  }

  // Nanoseconds a packet in the program.
  double send_through(int program, size_t packets) const {
    agent::FilterChain{index_, WEIR_EGRESS}.attach(program);
    const bpf_prog_info before = accounts_of(program);
    const std::array<char, 1024> payload{};
    for (size_t i = 0; i < packets; ++i) {
      const sockaddr_in& to = destinations_[i % destinations_.size()];
      os::check(::sendto(socket_.get(), payload.data(), payload.size(), MSG_DONTWAIT,
                         reinterpret_cast<const sockaddr*>(&to), sizeof(to)),
                "send a packet");
    }
    const bpf_prog_info after = accounts_of(program);
    return static_cast<double>(after.run_time_ns - before.run_time_ns) /
           static_cast<double>(after.run_cnt - before.run_cnt);
  }

 private:
  static bpf_prog_info accounts_of(int program) {
    bpf_prog_info info{};
    uint32_t size = sizeof(info);
    os::check(bpf_obj_get_info_by_fd(program, &info, &size), "ask about an eBPF program");
    return info;
  }

  lab::NetworkNamespace home_;
  lab::NetworkNamespace::Visit visit_{home_};
  std::vector<sockaddr_in> destinations_;
  os::Fd accounting_{os::check(bpf_enable_stats(BPF_STATS_RUN_TIME), "have eBPF programs timed")};
  int index_ = 0;
  os::Fd socket_;
};

void check_all_classified(const agent::HostPrograms& programs, uint64_t sent, bool is_paced) {
  const weir_counters counts = programs.counters();
  uint64_t classified = 0;
  uint64_t delay_ns = 0;
  for (Priority priority = 0; priority < kPriorities; ++priority) {
    classified += counts.classes[priority].packets;
    delay_ns += counts.classes[priority].delay_ns;
  }
  if (classified != sent || is_paced != (delay_ns != 0))
    throw RunError(fmt::format("the programs classified {} of {} packets, and held them {} ns",
                               classified, sent, delay_ns));
}

}  // namespace

AgentCosts measure_agent(const AgentLoad& load) {
  const SendingBench bench(load);
  const std::unique_ptr<yardstick_bpf, void (*)(yardstick_bpf*)> yardstick(yardstick_bpf__open(),
                                                                           yardstick_bpf__destroy);
  agent::load_programs([&] { return yardstick_bpf__load(yardstick.get()); });
  const size_t packets = std::max<size_t>(kPacketsInRound, load.flows);

  std::vector<AgentCosts> rounds(static_cast<size_t>(load.rounds));
  for (AgentCosts& round : rounds) {
    const auto start = std::chrono::steady_clock::now();
    round.nothing = bench.send_through(bpf_program__fd(yardstick->progs.weir_nothing), packets);
    round.whole_send =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() /
        static_cast<double>(packets);
    round.dscp_only = bench.send_through(bpf_program__fd(yardstick->progs.weir_dscp_only), packets);
    for (const bool is_paced : {false, true}) {
      const agent::HostPrograms programs(policy_of_rules(load.rules, is_paced),
                                         {.line_rate = 100_Gbps, .flows = 65'536});
      round.first_packet = bench.send_through(programs.program_fd(WEIR_EGRESS), load.flows);
      (is_paced ? round.paced : round.marked) =
          bench.send_through(programs.program_fd(WEIR_EGRESS), packets);
      check_all_classified(programs, load.flows + packets, is_paced);
    }
  }
  AgentCosts median{};
  for (const auto cost : {&AgentCosts::nothing, &AgentCosts::dscp_only, &AgentCosts::marked,
                          &AgentCosts::paced, &AgentCosts::first_packet, &AgentCosts::whole_send}) {
    std::ranges::sort(rounds, {}, cost);
    median.*cost = rounds[rounds.size() / 2].*cost;
  }
  return median;
}

}  // namespace weir::bench
