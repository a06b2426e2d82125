// What the controller makes of an agent's queue pairs. The test plays the agent.
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include "cli/daemon_test.h"

namespace weir::test {
namespace {

// Host h0 has queue pairs 1 and 2, on one UDP source port. Its tuner limits flow 1.
class DaemonAgents : public Daemon {
 protected:
  void SetUp() override {
    write("tuner.py", R"(import json, sys
for line in sys.stdin:
    told = json.loads(line)
    with open("told", "w") as file:
        file.write(line)
    flows = [{"flow": 1, "limit_bps": 7e9}] if told["round"] == 2 else []
    print(json.dumps({"round": told["round"], "flows": flows}), flush=True)
)");
    const os::Fd listener = os::listen_on(path("agent.sock"));
    launch({"--agent", "h0=unix:" + path("agent.sock"), "--set", "topology.hosts=3", "--set",
            fmt::format("policy.controller={{kind: external, interval: 1ms, reply_within: 10s, "
                        "command: [python3, tuner.py], folder: '{}'}}",
                        path(""))});
    os::Deadline().wait(listener.get(), POLLIN, "the controller");
    link_.emplace(os::Fd(::accept(listener.get(), nullptr, nullptr)), "the controller");
    source_.emplace(connect());
  }

  // Answers calls up to one of this method, and returns its parameter. That one is left waiting,
  // so nothing else happens on the link.
  Json await(const std::string& method) {
    for (os::Deadline deadline;;) {
      if (waiting_.is_object()) {
        const Json counts{{"policy", "the controller's policy"}, {"queue_pairs", pairs}};
        link_->write(dump({{"id", 0}, {"error", nullptr}, {"result", counts}}) + '\n');
      }
      std::string line;
      while (!line.ends_with('\n')) link_->read_more(line, deadline);
      waiting_ = Json::parse(line);
      if (waiting_["method"] == method) return waiting_["params"][0];
    }
  }

  // Two rounds, between which the queue pairs send 1,000 and 2,000 bytes. Returns the last plan.
  Json play(const Json& flows) {
    Json plan;
    await("telemetry");
    for (const int round : {1, 2}) {
      for (Json& pair : pairs) pair["sent_bytes"] = 1000 * round * pair["qp"].get<int>();
      await("telemetry");
      plan = source_->call("round", {{{"time_us", 1000 * round}, {"flows", flows}}});
      if (round == 1) {
        EXPECT_FALSE(told(0).contains("sent_bytes")) << "one count shows no growth";
      }
    }
    return plan;
  }

  Json told(size_t flow) const { return Json::parse(text_of(path("told")))["flows"][flow]; }

  static Json flow_to(int id, int host) {
    return {{"flow", id},
            {"class", 0},
            {"udp_source_port", 50'000},
            {"destination", 2 * host},
            {"path", {0, 2 * host + 1}}};
  }
  static Json pair_to(int qp, const char* peer) {
    return {{"dev", "eth0"},
            {"qp", qp},
            {"peer", peer},
            {"peer_qp", 9},
            {"udp_source_port", 50'000},
            {"sent_bytes", 0},
            {"cnps", 0},
            {"rate_bps", 1e10 * qp},
            {"limit_bps", 0}};
  }

  void expect_to_be_told_apart(const Json& flows) {
    EXPECT_EQ(play(flows)["flows"][0]["outcome"], "applied");
    for (const int flow : {0, 1}) {
      EXPECT_EQ(told(flow)["sent_bytes"], 1000 * (flow + 1));
      EXPECT_EQ(told(flow)["rate_bps"], 1e10 * (flow + 1));
    }
    Json orders = await("pace")["queue_pairs"];
    ASSERT_EQ(orders.size(), 1);
    EXPECT_EQ(orders[0]["qp"], 1);
    EXPECT_EQ(orders[0]["limit_bps"], 7e9);
  }

  Json pairs = Json::array();

 private:
  std::optional<os::Stream> link_;
  std::optional<service::BlockingClient> source_;
  Json waiting_;
};

TEST_F(DaemonAgents, QueuePairsOfOnePortAreToldApartByTheirPeers) {
  pairs = {pair_to(1, "10.0.0.2"), pair_to(2, "10.0.0.3")};
  expect_to_be_told_apart({flow_to(1, 1), flow_to(2, 2)});
}

TEST_F(DaemonAgents, OrByTheirNumbers) {
  pairs = {pair_to(2, "10.0.0.2"), pair_to(1, "10.0.0.2")};
  Json flows{flow_to(1, 1), flow_to(2, 1)};
  for (Json& flow : flows) flow["qp"] = flow["flow"];
  expect_to_be_told_apart(flows);
}

TEST_F(DaemonAgents, FlowsThatNothingTellsApartGetNoCountsAndNoLimit) {
  pairs = {pair_to(1, "10.0.0.2"), pair_to(2, "10.0.0.2")};
  Json plan = play({flow_to(1, 1), flow_to(2, 1)});
  EXPECT_EQ(plan["flows"][0]["outcome"], "lost");
  for (const char* key : {"sent_bytes", "cnps", "rate_bps", "limit_bps", "backlogged"})
    EXPECT_FALSE(told(0).contains(key)) << key;
}

}  // namespace
}  // namespace weir::test
