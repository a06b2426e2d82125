// `weir agent switch` and its callers, on a real Redis. The test plays the switch's own daemons.
#include <fcntl.h>
#include <gmock/gmock.h>

#include "support/command_test.h"
#include "weir/core/topology/addresses.h"
#include "weir/lab/sonic/sonic_fabric.h"
#include "weir/service/blocking_client.h"

namespace weir::test {
namespace {

using agent::Db;
using agent::Redis;
using ::testing::AllOf;
using ::testing::HasSubstr;

// leaf0 has h0 on Ethernet0, and the spines on Ethernet4 and Ethernet8.
constexpr const char* kLeafWithTwoUplinks = R"(
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1}
policy:
  classes: [{name: training, ecn: {kmin: 40KB, kmax: 160KB, pmax: 0.2}, pfc: {alpha: 0.125}}]
  controller: {kind: adaptive, telemetry: switch}
workloads: [{kind: all-reduce, size: 1MB}]
)";

class SwitchAgent : public CommandTest {
 protected:
  void SetUp() override {
    std::filesystem::create_symlink(lab::need_redis_server(), path("redis-server"));
    server_.emplace("Redis",
                    os::Command{.arguments = {path("redis-server"), "--port", "0", "--unixsocket",
                                              path("redis"), "--save", "", "--dir", path("tmp")}},
                    path("redis"));
    server_->await_listening();
    databases.boot();
    Routing routing(scenario_.topology);
    databases.publish_routes(routing);
    follow();
  }

  void launch(const Arguments& extra) {
    Arguments arguments{binary_path("bin/weir"), "agent",        "switch", "--redis",
                        server_->address(),      "--sflow-port", "0"};
    arguments.insert(arguments.end(), extra.begin(), extra.end());
    if (std::ranges::count(extra, "--listen") == 0)
      arguments.insert(arguments.end(), {"--listen", "unix:" + path("agent")});
    const os::Fd errors(
        ::open(path("said").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    agent_.emplace(os::Command{.arguments = arguments, .errors = errors.get()});
    await_saying("listening on ");
  }
  void await_saying(const std::string& words) const {
    os::Deadline().wait_until(
        [&] { return text_of(path("said")).find(words) != std::string::npos; }, words);
  }
  std::string tcp_address() const {
    return shell("grep -o '127.0.0.1:[0-9]*' said | tr -d '\\n'").output;
  }

  // The agent's answer to one change.
  std::string write_one(const std::string& list, const Json& change) const {
    service::BlockingClient client(os::Stream::connect(path("agent"), "the agent"));
    return client.call("write", Json::array({{{list, Json::array({change})}}}))[list][0];
  }
  std::string retune(const Json& after, const Json& before = {40'000, 160'000, 0.2, 0.125}) const {
    return write_one("thresholds", {{"port", "Ethernet0"},
                                    {"priority", 3},
                                    {"apart_from", mask_of(4)},
                                    {"before", before},
                                    {"after", after}});
  }
  std::string pin_to(const std::string& port) const {
    const Topology& topology = scenario_.topology;
    return write_one("pins", {{"source", ip_address(topology, topology.node(0).ports[0])},
                              {"destination", ip_address(topology, topology.node(1).ports[0])},
                              {"udp_source_port", 50'000},
                              {"port", port}});
  }

  // What reaches the chip.
  lab::Orchestrator::Changes follow() {
    lab::Orchestrator::Changes changes;
    orchestrator_.follow(changes);
    return changes;
  }
  std::string profile_of(const std::string& port) {
    return redis.hash(Db::config, "QUEUE|" + port + "|3")["wred_profile"];
  }
  std::map<std::string, agent::Hash> configuration() { return redis.table(Db::config, ""); }

  // Ethernet0 marks a tenth of its packets at line rate.
  void count_a_busy_poll() {
    const uint64_t now_ns = std::chrono::steady_clock::now().time_since_epoch().count();
    QueueReading queue{0, 3};
    queue.counters.set(SwitchCounter::sent_bytes, now_ns * 12);
    queue.counters.set(SwitchCounter::sent_packets, now_ns / 350);
    queue.counters.set(SwitchCounter::marks, now_ns / 3500);
    databases.publish({.clock_ns = now_ns, .queues = {queue}});
  }

 private:
  Scenario scenario_ = scenario_of(kLeafWithTwoUplinks);
  FabricView view_{scenario_};
  NodeId leaf_ = *scenario_.topology.find_node("leaf0");

 protected:
  Redis redis{"unix:" + path("redis")};
  lab::SwitchDatabases databases{scenario_, leaf_, redis};

 private:
  lab::Orchestrator orchestrator_{view_, leaf_, redis};
  std::optional<lab::KeptProcess> server_;
  std::optional<os::Process> agent_;
};

TEST_F(SwitchAgent, ItOnlyProposesUntilItIsToldToWrite) {
  const auto before = configuration();
  launch({});
  EXPECT_EQ(retune({10'000, 40'000, 0.2, 0.125}), "proposed");
  EXPECT_EQ(pin_to("Ethernet4"), "proposed");
  EXPECT_EQ(configuration(), before);
}

TEST_F(SwitchAgent, OneQueueGetsAProfileOfItsOwnAndGivesItBack) {
  const auto before = configuration();
  launch({"--write"});
  const Json tuned{10'000, 40'000, 0.2, 0.5};
  ASSERT_EQ(retune(tuned), "written");
  const auto in_chip = follow().thresholds;
  ASSERT_EQ(in_chip.size(), 1);
  EXPECT_EQ(in_chip[0].second, (Thresholds{10_KB, 40_KB, 0.2, 0.5}));
  EXPECT_NE(profile_of("Ethernet0"), profile_of("Ethernet4"));

  EXPECT_THAT(retune({20'000, 80'000, 0.2, 0.125}), HasSubstr("changed meanwhile"));
  EXPECT_THAT(retune({90'000, 80'000, 0.2, 0.5}, tuned), HasSubstr("above"));
  ASSERT_EQ(retune({40'000, 160'000, 0.2, 0.125}, tuned), "written");
  follow();
  os::Deadline().wait_until([&] { return configuration() == before; }, "its profiles to go");
}

TEST_F(SwitchAgent, WhatNeverReachesTheChipIsUndone) {
  const std::string own = profile_of("Ethernet0");
  launch({"--write", "--confirm-within", "100ms"});
  ASSERT_EQ(retune({10'000, 40'000, 0.2, 0.125}), "written");
  await_saying("did not reach the chip, and were undone");
  EXPECT_EQ(profile_of("Ethernet0"), own);
  ASSERT_EQ(pin_to("Ethernet4"), "written");
  await_saying("was released, since it did not reach the chip");
  EXPECT_TRUE(redis.keys(Db::config, "ACL_").empty());
}

TEST_F(SwitchAgent, ItKeepsTwinProfilesAndTwoClassesApart) {
  const std::string own = profile_of("Ethernet0");
  const agent::Hash values = redis.hash(Db::config, "WRED_PROFILE|" + own);
  redis.run(Db::config, std::array{Redis::set("WRED_PROFILE|A_TWIN", values),
                                   Redis::set("WRED_PROFILE|Z_TWIN", values)});
  launch({"--write"});
  const Json tuned{10'000, 40'000, 0.2, 0.125};
  ASSERT_EQ(retune(tuned), "written");
  follow();
  ASSERT_EQ(retune({40'000, 160'000, 0.2, 0.125}, tuned), "written");
  EXPECT_EQ(profile_of("Ethernet0"), own);

  redis.run(Db::config, std::array{Redis::Command{"RENAME", "BUFFER_PG|Ethernet0|3",
                                                  "BUFFER_PG|Ethernet0|3-4"}});
  EXPECT_THAT(retune({10'000, 40'000, 0.2, 0.5}, tuned), HasSubstr("is for other queues too"));
}

TEST_F(SwitchAgent, WithoutATimeStampTheSameTotalsAreNoNewPoll) {
  redis.run(Db::config,
            std::array{Redis::set("FLEX_COUNTER_TABLE|QUEUE", {{"POLL_INTERVAL", "600000"}})});
  agent::SwitchReader reader(redis, std::nullopt);
  const auto poll = [&] {
    count_a_busy_poll();
    redis.run(Db::counters, std::array{Redis::remove("COUNTERS:TIME_STAMP")});
    return reader.read(mask_of(3)).clock_ns;
  };
  const uint64_t first = poll();
  EXPECT_EQ(reader.read(mask_of(3)).clock_ns, first);
  EXPECT_GT(poll(), first);
}

TEST_F(SwitchAgent, APinIsReleasedWhenItsNextHopDiesEvenAfterARestart) {
  launch({"--write", "--confirm-within", "60s"});
  EXPECT_THAT(pin_to("Ethernet0"), HasSubstr("no route"));
  ASSERT_EQ(pin_to("Ethernet4"), "written");
  EXPECT_TRUE(follow().pins.at(0).second.has_value());
  launch({"--write", "--confirm-within", "60s"});
  redis.run(Db::appl, std::array{Redis::set("PORT_TABLE:Ethernet4", {{"oper_status", "down"}})});
  await_saying("was released, since Ethernet4 is down");
  EXPECT_FALSE(follow().pins.at(0).second.has_value());

  ASSERT_EQ(pin_to("Ethernet8"), "written");
  const std::string neighbour = redis.keys(Db::appl, "NEIGH_TABLE:Ethernet8").at(0);
  redis.run(Db::appl, std::array{Redis::remove(neighbour)});
  await_saying("Ethernet8 has no neighbour");
}

TEST_F(SwitchAgent, ObserveRecordsOverMutualTlsAndWritesNothing) {
  make_certificates();
  launch({"--write", "--listen", "127.0.0.1:0", "--tls-cert", path("server.pem"), "--tls-key",
          path("server.key"), "--tls-ca", path("authority.pem")});
  const auto before = configuration();
  const auto observe_as = [&](const std::string& who) {
    return start({binary_path("bin/weir"), "observe", "--switch", "leaf0=" + tcp_address(), "--for",
                  "2s", "--interval", "100ms", "-o", path(who + ".jsonl"), "--tls-cert",
                  path(who + ".pem"), "--tls-key", path(who + ".key"), "--tls-ca",
                  path("authority.pem")});
  };
  const auto observer = observe_as("client");
  os::Deadline().wait_until(
      [&] {
        count_a_busy_poll();
        return observer->exit_status().has_value();
      },
      "the recording");
  ASSERT_EQ(finish(*observer).status, 0);
  EXPECT_THAT(weir({"explain", path("client.jsonl")}).output,
              AllOf(HasSubstr("1. Incast at leaf0 Ethernet0 (to h0)"),
                    HasSubstr("counterpoll watermark enable")));
  EXPECT_EQ(configuration(), before);
  EXPECT_EQ(finish(*observe_as("stranger")).status, 1);
  EXPECT_FALSE(std::filesystem::exists(path("stranger.jsonl")));
}

TEST_F(SwitchAgent, TheControllerKeepsItsOwnTimeAndTunesOverMutualTls) {
  make_certificates();
  launch({"--write", "--listen", "127.0.0.1:0", "--tls-cert", path("server.pem"), "--tls-key",
          path("server.key"), "--tls-ca", path("authority.pem"), "--tls-caller", "client"});
  write("fabric.yaml", R"(
topology: {kind: custom, hosts: 2, switches: [leaf0], links: [[h0, leaf0], [h1, leaf0]]}
policy: {controller: {kind: adaptive, telemetry: switch}})");
  const auto controller =
      start({binary_path("bin/weir"), "controller", path("fabric.yaml"), "--write", "--switch",
             "leaf0=" + tcp_address(), "--log", path("log"), "--tls-cert", path("client.pem"),
             "--tls-key", path("client.key"), "--tls-ca", path("authority.pem")});
  lab::Orchestrator::Changes changes;
  os::Deadline(std::chrono::minutes(1))
      .wait_until(
          [&] {
            count_a_busy_poll();
            changes = follow();
            return !changes.thresholds.empty();
          },
          "the first trial");
  EXPECT_EQ(changes.thresholds[0].second.kmax, 40_KB);
}

}  // namespace
}  // namespace weir::test
