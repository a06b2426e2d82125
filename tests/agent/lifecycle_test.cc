#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "agent/agent_test.h"
#include "agent/traffic.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;
using DscpCounts = std::map<int, size_t>;

std::string marking(int dscp) {
  return fmt::format("classes: [{{name: bulk, match: {{udp_port: 5201}}, dscp: {}}}]", dscp);
}

std::string pacing(int dscp) {
  return fmt::format(
      "classes: [{{name: bulk, match: {{udp_port: 5201}}, dscp: {}, max_rate: 1Gbps}}]", dscp);
}

class Lifecycle : public AgentTest {
 protected:
  int dscp_of_a_packet() {
    const Receiver receiver(*far, 5201, SOCK_DGRAM);
    send_datagrams(connect_to(kFar, 5201, SOCK_DGRAM), 1);
    return receiver.await(1)[0].tos >> 2;
  }

  std::string tc_state() const {
    return here(
        "tc qdisc show dev near | sed -E 's/ (refcnt|direct_packets_stat) [0-9]*//g'; tc filter "
        "show dev near egress; tc "
        "filter show dev near ingress; ls /sys/fs/bpf");
  }

  Outcome try_to_run(const Arguments& extra = {}) const {
    return finish(*start(agent_command(extra)));
  }
};

// Each policy has the other's rules in other places and classes, so a packet that met half of each
// would get a DSCP that neither gives it.
TEST_F(Lifecycle, AThousandSwapsAKillAndARestartLoseNoPacketAndMarkNoneWrongly) {
  const std::array<std::string, 2> policies{
      "classes: [{name: a, match: {udp_port: 5201}, dscp: 10, priority: 1, max_rate: 500Mbps},"
      "          {name: b, match: {udp_port: 5202}, dscp: 20, priority: 2}]",
      "classes: [{name: b, match: {udp_port: 5202}, dscp: 21, priority: 1},"
      "          {name: a, match: {udp_port: 5201}, dscp: 11, priority: 2, max_rate: 600Mbps}]"};
  launch(policies[0]);
  const Receiver first(*far, 5201, SOCK_DGRAM);
  const Receiver second(*far, 5202, SOCK_DGRAM);
  Sender to_first(connect_to(kFar, 5201, SOCK_DGRAM), 200, 50us);
  Sender to_second(connect_to("fd00::2", 5202, SOCK_DGRAM), 200, 50us);
  const auto let_some_pass = [&] { first.await(to_first.sent() + 200); };
  for (int swap = 1; swap <= 1000; ++swap) {
    ASSERT_EQ(push(policies[swap % 2])["has_changed"], true);
    if (swap != 501) continue;
    stop_agent(SIGKILL);
    let_some_pass();
    launch("");
    let_some_pass();
  }
  stop_agent(SIGTERM);
  let_some_pass();
  launch("");

  const size_t sent_first = to_first.stop();
  const size_t sent_second = to_second.stop();
  DscpCounts a = count_by_dscp(first.await(sent_first));
  DscpCounts b = count_by_dscp(second.await(sent_second));
  std::cout << fmt::format("{} packets; DSCP 10: {}, 11: {}, 20: {}, 21: {}\n",
                           sent_first + sent_second, a[10], a[11], b[20], b[21]);
  EXPECT_EQ(a[10] + a[11], sent_first);
  EXPECT_EQ(b[20] + b[21], sent_second);
  EXPECT_GT(std::min({a[10], a[11], b[20], b[21]}), 100);
  // The maps were taken over, counters and all.
  const Json classes = nic()["classes"];
  EXPECT_EQ(classes[0]["packets"].get<size_t>() + classes[1]["packets"].get<size_t>(),
            sent_first + sent_second);
}

TEST_F(Lifecycle, TheDaemonStaysUnderThirtyMegabytesWithAThousandRulesAndTenThousandFlows) {
  std::string policy = "classes:\n- name: bulk\n  dscp: 8\n  max_flow_rate: 1Gbps\n  match:\n";
  for (int rule = 0; rule < 1000; ++rule)
    policy += fmt::format("  - {{udp_port: {}, destination: 10.0.0.0/24}}\n", 2000 + rule);
  launch(policy, {"--metrics", "127.0.0.1:0"});
  for (int flow = 0; flow < 10'000; ++flow)
    send_datagrams(connect_to(kFar, 2000 + flow % 1000, SOCK_DGRAM), 1);
  for (int swap = 0; swap < 20; ++swap) push(policy + fmt::format("# {}", swap));
  EXPECT_EQ(nic()["classes"][0]["packets"], 10'000);
  const std::string peak_kib =
      here(fmt::format("awk '/VmHWM/ {{ print $2 }}' /proc/{}/status", daemon->pid()));
  std::cout << "peak KiB: " << peak_kib;
  EXPECT_LT(std::stoi(peak_kib) * 1024, 30'000'000);
}

TEST_F(Lifecycle, DetachLeavesTheInterfaceAsItWasWhetherTheAgentRunsOrNot) {
  const std::string before = tc_state();
  for (const bool is_killed : {false, true}) {
    launch(pacing(8));
    EXPECT_NE(tc_state(), before);
    if (is_killed) {
      stop_agent(SIGKILL);
      EXPECT_THAT(agent({"status"}).errors, HasSubstr("has left its programs on near"));
    }
    EXPECT_EQ(agent({"detach"}).output, "Detached from near.\n");
    EXPECT_EQ(daemon->wait(os::Deadline(), "the agent to end"), is_killed ? 128 + SIGKILL : 0);
    EXPECT_EQ(tc_state(), before);
    EXPECT_EQ(dscp_of_a_packet(), 0);
  }
  EXPECT_THAT(agent({"detach"}).output, HasSubstr("Nothing was attached"));
  EXPECT_EQ(agent({"status"}).status, 1);
}

TEST_F(Lifecycle, ProgramsWhoseStateIsLostAreFoundAndCanBeDetached) {
  const std::string before = tc_state();
  launch(pacing(8));
  stop_agent(SIGTERM);
  std::filesystem::remove(path("state/state.json"));
  EXPECT_THAT(agent({"detach"}).errors, HasSubstr("programs are on near"));
  EXPECT_EQ(agent({"detach", "--all"}).output, "Detached from near.\n");
  EXPECT_EQ(tc_state(), before);
}

TEST_F(Lifecycle, ARestartWithAnotherPacerIsRefusedAndThePacingStays) {
  launch(marking(8), {"--pacer", "htb"});
  stop_agent(SIGTERM);
  const std::string before = tc_state();
  EXPECT_THAT(try_to_run({"--pacer", "fq"}).errors, HasSubstr("still paced by htb"));
  EXPECT_EQ(tc_state(), before);
}

TEST_F(Lifecycle, OtherFiltersStay) {
  // Classic BPF that takes every packet, and would end the chain if it came first.
  here(
      "tc qdisc add dev near clsact; tc filter add dev near egress pref 7 bpf bytecode '1,6 0 0 "
      "4294967295'");
  const std::string before = tc_state();
  launch(marking(8));
  EXPECT_EQ(dscp_of_a_packet(), 8);
  EXPECT_THAT(tc_state(), HasSubstr("pref 7 bpf"));
  EXPECT_EQ(problem("shadowed"), "");
  agent({"detach"});
  EXPECT_EQ(tc_state(), before);
}

TEST_F(Lifecycle, SomebodysQdiscIsNeverReplaced) {
  here("tc qdisc add dev near root handle 1: tbf rate 1gbit burst 100k limit 1m");
  const std::string before = tc_state();
  write("policy.yaml", pacing(8));
  const Outcome refused = try_to_run();
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("near has the qdisc tbf 1:"));
  EXPECT_EQ(tc_state(), before);

  // With nothing to pace, it is in nobody's way.
  launch(marking(8));
  EXPECT_EQ(problem("not_pacing"), "");
  stop_agent(SIGTERM);
  launch("", {"--pacer", "none"});
  EXPECT_EQ(dscp_of_a_packet(), 8);
  EXPECT_THAT([&] { push("classes: [{name: a, max_rate: 1Gbps}]"); },
              testing::ThrowsMessage<RunError>(HasSubstr("no effect with --pacer none")));
  agent({"detach"});
  EXPECT_EQ(tc_state(), before);
}

TEST_F(Lifecycle, AQdiscThatTakesOursPlaceIsReportedAndLeftUntilItGoes) {
  launch(pacing(8), {"--metrics", "127.0.0.1:0"});
  const auto health = [&] {
    return here("curl -s --noproxy '*' -m 10 -w '%{http_code}' http://" +
                address_after("metrics on ") + "/healthz");
  };
  EXPECT_EQ(health(), "ok\n200");
  here("tc qdisc replace dev near root handle 1: tbf rate 1gbit burst 100k limit 1m");
  eventually([&] { return !problem("not_pacing").empty(); }, "the problem");
  EXPECT_THAT(health(), testing::AllOf(HasSubstr("tbf"), testing::EndsWith("503")));
  EXPECT_EQ(agent({"status"}).status, 3);
  EXPECT_EQ(dscp_of_a_packet(), 8);
  here("tc qdisc del dev near root");
  eventually([&] { return health() == "ok\n200"; }, "the repair");
}

TEST_F(Lifecycle, AnInterfaceThatIsMadeAnewIsTakenUpAgain) {
  here("ip link add spare type veth peer name other");
  launch(pacing(8), {"--dev", "near", "--dev", "spare"});
  here("ip link del spare");
  eventually([&] { return !problem("detached").empty(); }, "the loss to be seen");
  push(pacing(16));
  EXPECT_EQ(dscp_of_a_packet(), 16);
  here("ip link add spare type veth peer name other");
  eventually([&] { return call("status")["is_healthy"] == true; }, "the repair");
  here(
      "ip link set other up; ip link set spare up; ip address add 10.1.0.1/24 dev spare; ip "
      "neighbour add 10.1.0.2 lladdr 02:00:00:00:00:09 dev spare");
  send_datagrams(connect_to("10.1.0.2", 5201, SOCK_DGRAM), 1);
  EXPECT_EQ(call("status")["interfaces"][1]["classes"][0]["packets"], 1);

  stop_agent(SIGTERM);
  launch("");
  EXPECT_THAT(here("tc qdisc show dev spare"), Not(HasSubstr("7765")));
}

TEST_F(Lifecycle, AStartThatFailsChangesNothing) {
  const std::string before = tc_state();
  write("policy.yaml", marking(8));
  const std::vector<std::tuple<Arguments, int, std::string>> cases{
      {{"--dev", "near", "--dev", "absent"}, 2, "no interface 'absent'"},
      {{"--dev", "near", "--dev", "near"}, 2, "twice"},
      {{"--listen", "192.0.2.1:1"}, 2, "other machines"},
      {{"--line-rate", "fast"}, 2, "--line-rate: "},
      {{"--sysfs", path("tmp")}, 2, "has no class/net"},
      {{"--pins", path("tmp")}, 4, "not on a BPF file system"}};
  for (const auto& [extra, status, words] : cases) {
    const Outcome outcome = try_to_run(extra);
    EXPECT_EQ(outcome.status, status) << words;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
  }
  agent_prefix = {"/usr/bin/setpriv", "--bounding-set", "-all,+net_admin"};
  EXPECT_THAT(try_to_run().errors, HasSubstr("would not load"));
  EXPECT_THAT(try_to_run({"--dry-run"}).output, HasSubstr("class bulk: 1 rule, DSCP 8"));
  EXPECT_EQ(tc_state(), before);
}

TEST_F(Lifecycle, ASecondAgentIsRefusedAndTheFirstGoesOn) {
  launch(marking(8));
  const std::string running = tc_state();
  EXPECT_THAT(try_to_run().errors, HasSubstr("an agent is running"));
  EXPECT_THAT(weir({"agent", "run", "--policy", path("policy.yaml"), "--dev", "near", "--state",
                    path("other")})
                  .errors,
              HasSubstr("another agent has this interface"));
  EXPECT_EQ(tc_state(), running);
}

TEST_F(Lifecycle, ABadPolicyIsRefusedAndTheOldOneStays) {
  launch(marking(8));
  const std::string bad = "classes:\n- {name: bulk, dscp: 99}";
  const Outcome pushed = agent({"policy", write("bad.yaml", bad)});
  EXPECT_EQ(pushed.status, 2);
  EXPECT_THAT(pushed.errors, HasSubstr("bad.yaml:2"));
  EXPECT_THROW(push(""), RunError);
  EXPECT_THROW(push("classes:"), RunError);

  write("policy.yaml", bad);
  ::kill(daemon->pid(), SIGHUP);
  eventually([&] { return !problem("policy_refused").empty(); }, "the refusal");
  EXPECT_EQ(dscp_of_a_packet(), 8);

  write("policy.yaml", marking(16));
  ::kill(daemon->pid(), SIGHUP);
  eventually([&] { return problem("policy_refused").empty(); }, "the reload");
  EXPECT_EQ(dscp_of_a_packet(), 16);
}

TEST_F(Lifecycle, TheLastGoodPolicySurvivesAReboot) {
  const auto reboot = [&](const std::string& file) {
    stop_agent(SIGKILL);
    remove_programs();
    here(R"(rm -r /sys/fs/bpf/weir
            sed -i 's/"boot":"/&earlier-/' state/state.json)");
    EXPECT_EQ(dscp_of_a_packet(), 0);
    launch(file);
    return dscp_of_a_packet();
  };
  launch(marking(8));
  EXPECT_EQ(agent({"policy", write("pushed.yaml", marking(16))}).status, 0);
  ::kill(daemon->pid(), SIGHUP);
  eventually([&] { return said().find("pushed.yaml") != said().rfind("pushed.yaml"); },
             "the reload");
  EXPECT_EQ(reboot(""), 16);
  EXPECT_EQ(reboot("classes: [broken"), 16);
  EXPECT_THAT(problem("policy_refused"), HasSubstr("policy.yaml:"));
  // An edit of the file is newer than the call.
  EXPECT_EQ(reboot(marking(24)), 24);
}

TEST_F(Lifecycle, StateOfFormatOneOpensAndALaterOrDamagedOneIsRefused) {
  write("state/state.json", text_of(source_path("tests/data/format-1/agent-state.json")));
  launch("");
  EXPECT_EQ(dscp_of_a_packet(), 8);
  stop_agent(SIGTERM);
  for (const auto& [content, words] :
       {std::pair(R"({"format": 2})", "upgrade Weir"), std::pair("{", "is damaged"),
        std::pair("{}", "is damaged")}) {
    write("state/state.json", content);
    EXPECT_THAT(try_to_run().errors, HasSubstr(words));
  }
}

TEST_F(Lifecycle, ItWorksWithOnlyTheUnitsCapabilitiesAndTellsSystemd) {
  std::string capabilities = here("sed -n 's/^CapabilityBoundingSet=//p' " +
                                  source_path("packaging/weir-agent.service").string() +
                                  " | sed 's/ *CAP_/,+/g' | tr -d '\\n' | tr A-Z a-z");
  ASSERT_EQ(capabilities, ",+bpf,+perfmon,+net_admin");
  agent_prefix = {"/usr/bin/setpriv", "--no-new-privs", "--bounding-set", "-all" + capabilities};
  os::Fd manager(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX};
  path("notify").copy(address.sun_path, sizeof(address.sun_path) - 1);
  ASSERT_EQ(::bind(manager.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  agent_environment["NOTIFY_SOCKET"] = path("notify");

  launch(marking(8));
  for (const std::string expected : {"READY=1", "WATCHDOG=1"}) {
    os::Deadline().wait(manager.get(), POLLIN, expected);
    std::string told(64, '\0');
    told.resize(::recv(manager.get(), told.data(), told.size(), 0));
    EXPECT_EQ(told, expected);
  }
  manager = os::Fd();  // or it would fill up, unread
  stop_agent(SIGKILL);
  launch("");
  push(marking(16));
  EXPECT_EQ(dscp_of_a_packet(), 16);
  agent({"policy", path("policy.yaml")});
  EXPECT_EQ(agent({"status"}).status, 0);
  EXPECT_EQ(agent({"detach"}).status, 0);
}

}  // namespace
}  // namespace weir::test
