#include "cli/daemon_test.h"

#include <fmt/format.h>

#include <csignal>

#include "weir/core/error.h"

namespace weir::test {
namespace {

TEST_F(Daemon, AnswersRoundsLogsThemAndCountsThem) {
  launch({"--metrics", "127.0.0.1:0", "--log", path("log")});
  service::BlockingClient client = connect();
  EXPECT_EQ(client.call("describe", Json::array())["ports"][1]["name"], "sw0-h0");
  const Json plan = client.call(
      "round",
      Json::parse(
          R"([{"time_us": 1000, "queues": [{"port": 1, "class": 0, "watermark_bytes": 60000, "sent_bytes": 12000000,
      "packets": 3000, "waited_over": [0, 0, 0, 0, 0, 0, 0, 0, 0], "marks": 50,
      "kmin_bytes": 50000, "kmax_bytes": 50000, "pmax": 1, "pfc_alpha": 0.125}]}])"));
  EXPECT_EQ(plan["thresholds"][0]["kmax_bytes"], 200000);
  EXPECT_EQ(plan["thresholds"][0]["outcome"], "lost");
  const Json logged = Json::parse(text_of(path("log")));
  EXPECT_EQ(logged["inputs"]["marks"], 50);
  EXPECT_FALSE(logged["inputs"].contains("drops"));
  EXPECT_EQ(logged.value("caller", ""),
            fmt::format("user {} (process {})", ::geteuid(), ::getpid()));
  EXPECT_THAT(logged["reason"].get<std::string>(), HasSubstr("lost: OVSDB is away"));

  const std::string page =
      shell("curl -sS --noproxy '*' -m 10 http://" + tcp_address() + "/metrics").output;
  EXPECT_THAT(page, HasSubstr("\nweir_controller_rounds_total 1\n"));
  EXPECT_THAT(page,
              HasSubstr("\nweir_controller_changes_total{of=\"thresholds\",outcome=\"lost\"} 1\n"));
  EXPECT_THAT(page, HasSubstr("\nweir_controller_ovsdb_connected 0\n"));

  ::kill(process->pid(), SIGTERM);
  EXPECT_EQ(process->wait(os::Deadline(), "the daemon to end"), 0);
  EXPECT_FALSE(std::filesystem::exists(path("c.sock")));
}

TEST_F(Daemon, ADeepQueueWithNoHistogramIsLeftAloneAndTheGapIsNamed) {
  launch({"--metrics", "127.0.0.1:0"});
  const Json plan = connect().call("round", Json::parse(R"([{"time_us": 1000, "queues": [{
      "port": 1, "class": 0, "depth_bytes": 18000000, "watermark_bytes": 18000000,
      "sent_bytes": 12400000, "packets": 3000, "marks": 2400, "drops": 0, "pause_frames": 0,
      "paused_us": 0, "pausing_us": 0, "watchdog": false, "pool_used": 0.6,
      "kmin_bytes": 100000, "kmax_bytes": 100000, "pmax": 1, "pfc_alpha": 0.125}]}])"));
  EXPECT_EQ(plan["thresholds"], Json::array());
  EXPECT_EQ(plan.value("unknown", Json()), Json::array({"waited_over"}));
  EXPECT_THAT(text_of(path("said")), HasSubstr("a sample has no waited_over"));
  EXPECT_THAT(shell("curl -sS --noproxy '*' -m 10 http://" + tcp_address() + "/metrics").output,
              HasSubstr("unknown_figure_rounds_total{figure=\"waited_over\"} 1\n"));
}

TEST_F(Daemon, AStormIsSeenThoughNobodyKnowsTheThresholds) {
  launch({});
  service::BlockingClient client = connect();
  Json plan;
  for (int round = 1; round <= 5; ++round) {
    const Json queue{{"port", 1}, {"class", 0}, {"depth_bytes", 300000}, {"paused_us", 1000}};
    plan = client.call("round", {{{"time_us", 1000 * round}, {"queues", Json::array({queue})}}});
  }
  EXPECT_THAT(dump(plan["alarms"]), HasSubstr("sends a pause storm"));
}

TEST_F(Daemon, OutlivesBadCalls) {
  launch({});
  service::BlockingClient client = connect();
  for (
      const char* params :
      {"7", "[{}]", R"([{"time_us": -1}])",
       R"([{"time_us": 1, "queues": [{"port": 9, "class": 0}]}])",
       R"([{"time_us": 1, "queues": [{"port": 0, "class": 0}]}])",
       R"([{"time_us": 1, "flows": [{"flow": 0, "destination": 0, "udp_source_port": 1, "class": 0, "path": []}]}])"}) {
    EXPECT_THROW(client.call("round", Json::parse(params)), RunError) << params;
  }
  EXPECT_THROW(client.call("commit", Json::array()), RunError);
  os::Stream::connect(path("c.sock"), "the daemon").write("GET / HTTP/1.1\r\n\r\n");
  EXPECT_EQ(client.call("describe", Json::array())["version"], 1);
}

TEST_F(Daemon, TakesOverTheSocketOfAKilledDaemonButNotOfALiveOne) {
  launch({});
  EXPECT_EQ(std::filesystem::status(path("c.sock")).permissions(), std::filesystem::perms(0600));
  EXPECT_EQ(weir(command({"--listen", "unix:" + path("c.sock")})).status, 2);
  process.reset();
  launch({});
  EXPECT_EQ(connect().call("describe", Json::array())["version"], 1);
}

TEST_F(Daemon, RefusesAnOpenAddressWithoutTls) {
  // An address for documentation, which no machine has; so nothing could be bound even by mistake.
  for (const Arguments& addresses :
       {Arguments{"--listen", "192.0.2.1:9000"},
        Arguments{"--listen", "unix:" + path("c.sock"), "--metrics", "[2001:db8::1]:9000"}}) {
    const Outcome outcome = weir(command(addresses));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr("can be reached from other machines"));
  }
}

TEST_F(Daemon, WithTlsItServesOnlyClientsThatItsAuthoritySigned) {
  make_certificates();
  launch({"--metrics", "127.0.0.1:0", "--tls-cert", path("server.pem"), "--tls-key",
          path("server.key"), "--tls-ca", path("authority.pem")});
  const auto fetch = [&](const std::string& options, const std::string& scheme = "https") {
    return shell("curl -s --noproxy '*' -m 10 --cacert authority.pem " + options + " " + scheme +
                 "://" + tcp_address() + "/metrics")
        .output;
  };
  EXPECT_EQ(fetch(""), "");
  EXPECT_EQ(fetch("", "http"), "");
  EXPECT_EQ(fetch("--cert stranger.pem --key stranger.key"), "");
  EXPECT_THAT(fetch("--cert client.pem --key client.key"),
              HasSubstr("weir_controller_rounds_total 0"));
}

}  // namespace
}  // namespace weir::test
