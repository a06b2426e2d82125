// The agent's calls and pages, and the files that go with them.
#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>
#include <regex>

#include "agent/agent_test.h"
#include "agent/roce_peer.h"
#include "agent/traffic.h"
#include "weir/service/net/client.h"

namespace weir::test {
namespace {

class Service : public AgentTest {
 protected:
  Arguments tls_as(const std::string& name, const std::string& authority = "authority") const {
    return {"--tls-cert",        path(name + ".pem"), "--tls-key",
            path(name + ".key"), "--tls-ca",          path(authority + ".pem")};
  }

  void launch_with_tls() {
    make_certificates();
    Arguments options = tls_as("server");
    options.insert(options.end(), {"--listen", "127.0.0.1:0", "--tls-caller", "client"});
    launch("classes: [{name: training}]", options);
  }

  std::string metrics() const {
    return here("curl -sS --noproxy '*' -m 10 http://" + address_after("metrics on ") + "/metrics");
  }
};

TEST_F(Service, AClientWithNoCertificateOrTheWrongOneIsRefused) {
  launch_with_tls();
  const std::string address = address_after("listening on ");
  const auto push_as = [&](Arguments options) {
    options.insert(options.begin(), {"policy", write("new.yaml", "classes: [{name: pushed}]"),
                                     "--connect", address});
    return agent(options).status;
  };
  EXPECT_EQ(push_as({}), 1);
  EXPECT_EQ(push_as(tls_as("stranger")), 1);
  EXPECT_EQ(push_as(tls_as("server")), 1);  // as another host has
  const std::string call_line = dump(
      {{"id", 1}, {"method", "policy"}, {"params", {{{"text", "classes: [{name: pushed}]"}}}}});
  write("call", call_line + '\n');
  EXPECT_THAT(shell("timeout 10 openssl s_client -quiet -CAfile authority.pem -connect " + address +
                    " <call")
                  .errors,
              HasSubstr("certificate required"));
  // Nor does a client trust an agent that its own authority has not signed.
  EXPECT_EQ(push_as(tls_as("client", "stranger")), 1);
  EXPECT_EQ(nic()["classes"][0]["name"], "training");

  EXPECT_EQ(push_as(tls_as("client")), 0);
  EXPECT_EQ(nic()["classes"][0]["name"], "pushed");
  EXPECT_THAT(said(), HasSubstr("new.yaml, from certificate 'client' at 127.0.0.1"));
  service::Client client(
      address, service::TlsFiles{path("client.pem"), path("client.key"), path("authority.pem")});
  EXPECT_THAT(client.call("detach", Json::object(), os::kDefaultTimeout).error,
              HasSubstr("own socket"));
}

TEST_F(Service, AnUnnamedCallerReadsAndChangesNothing) {
  make_certificates();
  const service::TlsFiles scraper{path("client.pem"), path("client.key"), path("authority.pem")};
  for (const bool has_tls : {false, true}) {
    Arguments options = has_tls ? tls_as("server") : Arguments();
    options.insert(options.end(), {"--listen", "127.0.0.1:0"});
    launch("classes: [{name: training}]", options);
    EXPECT_THAT(said(), HasSubstr("calls there can only read"));
    const auto ask = [&](const std::string& method, const Json& params = Json::object()) {
      return service::Client(address_after("listening on "),
                             has_tls ? std::optional(scraper) : std::nullopt)
          .call(method, params, os::kDefaultTimeout);
    };
    const std::string slow = "classes: [{name: training, max_rate: 1Mbps}]";
    for (const auto& [method, params] : std::vector<std::pair<std::string, Json>>{
             {"policy", {{"text", slow}}},
             {"policy", {{"text", slow + std::string(500'000, ' ')}}},
             {"pace", Json::parse(R"({"classes": [{"name": "training", "limit_bps": 1e6}]})")},
             {"pair", {{"qp", 1}, {"peer", kFar}, {"peer_qp", 2}}},
             {"unpair", {{"qp", 1}}},
             {"detach", Json::object()}}) {
      EXPECT_THAT(ask(method, params).error, HasSubstr("not allowed: "));
    }
    EXPECT_EQ(ask("telemetry").result["queue_pairs"], Json::array());
    Json status = ask("status").result;
    EXPECT_EQ(status["policy_changes"], 0);
    EXPECT_EQ(status["interfaces"][0]["classes"][0]["max_rate_bps"], nullptr);
    EXPECT_THAT(said(), HasSubstr("refused 'policy' to "));
    stop_agent(SIGTERM);
  }
}

TEST_F(Service, IdleClientsKeepNobodyFromTheHealthPageOrTheCalls) {
  launch("classes: [{name: training}]",
         {"--metrics", "127.0.0.1:0", "--listen", "127.0.0.1:0", "--hardware", "off"});
  std::vector<os::Fd> idle;
  for (const char* listener : {"metrics on 127.0.0.1:", "listening on 127.0.0.1:"}) {
    for (int i = 0; i < 80; ++i)
      idle.push_back(connect_to("127.0.0.1", std::stoi(address_after(listener)), SOCK_STREAM));
  }
  EXPECT_EQ(
      shell("curl -s --noproxy '*' -m 10 " + address_after("metrics on ") + "/healthz").output,
      "ok\n");
  EXPECT_EQ(agent({"status", "--connect", address_after("listening on ")}).status, 0);
}

TEST_F(Service, StrangersCannotPutOutANamedCaller) {
  launch_with_tls();
  const std::string address = address_after("listening on ");
  const service::TlsFiles files{path("client.pem"), path("client.key"), path("authority.pem")};
  service::Client connected(address, files);
  EXPECT_EQ(connected.call("status", {}, os::kDefaultTimeout).error, "");
  std::vector<os::Fd> idle(80);
  for (os::Fd& socket : idle)
    socket = connect_to("127.0.0.1", std::stoi(address_after("on 127.0.0.1:")), SOCK_STREAM);
  EXPECT_EQ(service::Client(address, files).call("status", {}, os::kDefaultTimeout).error, "");
  EXPECT_EQ(connected.call("status", {}, os::kDefaultTimeout).error, "");
}

TEST_F(Service, APolicyThatIsNotTheFilesIsAProblemAndItsHashIsAMetric) {
  const auto shows_hash_of = [&](const std::string& file, const std::string& source) {
    return HasSubstr(fmt::format("\nweir_agent_policy_info{{hash=\"{}\",source=\"{}\"}} 1\n",
                                 here("sha256sum " + file).substr(0, 64), source));
  };
  const auto has_problem = HasSubstr("\nweir_agent_problem{kind=\"policy_differs\"} 1\n");
  launch("classes: [{name: first}]\n", {"--metrics", "127.0.0.1:0", "--hardware", "off"});
  EXPECT_THAT(agent({"status"}).output, HasSubstr("No problems"));
  EXPECT_THAT(metrics(), testing::AllOf(shows_hash_of("policy.yaml", "file"), Not(has_problem)));

  agent({"policy", write("second.yaml", "classes: [{name: second}]\n")});
  EXPECT_THAT(said(), HasSubstr("second.yaml, from user 0 (process "));
  EXPECT_THAT(problem("policy_differs"), HasSubstr("came by a call"));
  EXPECT_EQ(agent({"status"}).status, 3);
  EXPECT_THAT(metrics(), testing::AllOf(shows_hash_of("second.yaml", "call"), has_problem));
  agent({"policy", path("policy.yaml")});
  EXPECT_EQ(problem("policy_differs"), "");

  std::filesystem::remove(path("policy.yaml"));
  EXPECT_THAT(problem("policy_differs"), HasSubstr("cannot read"));
  write("policy.yaml", "classes: [{name: third}]\n");
  EXPECT_THAT(problem("policy_differs"), HasSubstr("has changed"));
  ::kill(daemon->pid(), SIGHUP);
  eventually([&] { return problem("policy_differs").empty(); }, "the reload");
  EXPECT_THAT(metrics(), shows_hash_of("policy.yaml", "file"));
}

TEST_F(Service, APolicyOrPinsThatAnotherUserPutInASharedFolderAreRefused) {
  write("shared/policy.yaml", "classes: [{name: training}]");
  here("chmod 1777 shared /sys/fs/bpf; ln -s shared/policy.yaml .; mkdir /sys/fs/bpf/weir");
  for (const std::string planted : {"shared/policy.yaml", "/sys/fs/bpf/weir"}) {
    here("chown 0 shared/policy.yaml; chown 54321 " + planted);
    EXPECT_THAT([&] { launch(""); },
                testing::ThrowsMessage<RunError>(HasSubstr(planted + " belongs to user 54321")));
  }
}

TEST_F(Service, TheControllerKeepsAnAgentOnItsPolicyThroughARestart) {
  launch_with_tls();
  const std::string address = address_after("listening on ");
  Arguments command{
      binary_path("bin/weir"),
      "controller",
      "--quiet",
      "--ovs",
      path("tmp"),
      "--listen",
      "unix:" + path("c.sock"),
      "--agent",
      "h1=" + address,
      write("fabric.yaml",
            "topology: {kind: star, hosts: 2}\npolicy: {classes: [{name: central, dscp: 34}]}")};
  std::ranges::copy(tls_as("client"), std::back_inserter(command));
  const os::Process controller({.arguments = command});
  const auto has_its_policy = [&] { return nic()["classes"][0]["name"] == "central"; };
  eventually(has_its_policy, "the controller's policy");
  EXPECT_EQ(nic()["classes"][0]["dscp"], 34);
  push("classes: [{name: local}]");
  eventually(has_its_policy, "the policy to come back");

  agent({"detach"});
  daemon->wait(os::Deadline(), "the agent to end");
  Arguments options = tls_as("server");
  options.insert(options.end(), {"--listen", address, "--tls-caller", "client"});
  launch("", options);
  eventually(has_its_policy, "the policy again");
}

TEST_F(Service, BadCallsAreRefusedByName) {
  launch("classes: [{name: training}]", {"--queue-pairs", "1"});
  call("pair", {{"qp", 1}, {"peer", kFar}, {"peer_qp", 2}});
  for (const auto& [method, params, words] :
       std::vector<std::tuple<std::string, std::string, std::string>>{
           {"reboot", "{}", "unknown method"},
           {"policy", "7", "an object"},
           {"policy", "{}", "\"text\" must be"},
           {"pace", R"({"clases": []})", "unknown key"},
           {"pace", R"({"classes": [{"name": "x"}]})", "no class"},
           {"pace", R"({"classes": [{"name": "training", "limit_bps": 5}]})", "limit_bps"},
           {"pair", R"({"qp": 3, "peer": "h1", "peer_qp": 4})", "address"},
           {"pair", R"({"qp": 0, "peer": "::1", "peer_qp": 4})", "\"qp\""},
           {"pair", R"({"qp": 3, "peer": "::1", "peer_qp": 4})", "--queue-pairs"},
           {"unpair", R"({"qp": 1, "dev": "x"})", "\"dev\""}}) {
    const auto attempt = [this, name = method, text = params] { call(name, Json::parse(text)); };
    EXPECT_THAT(attempt, testing::ThrowsMessage<RunError>(HasSubstr(words)));
  }
  EXPECT_EQ(call("telemetry")["queue_pairs"][0]["peer"], kFar);
  call("unpair", {{"qp", 1}});
  EXPECT_EQ(nic()["queue_pairs"], 0);
}

TEST_F(Service, RoceWithDscpZeroIsFlagged) {
  launch("classes: [{name: bulk, match: {udp_port: 5201}, dscp: 8}]");
  EXPECT_EQ(problem("roce_dscp_zero"), "");
  send_datagrams(connect_to(kFar, 4791, SOCK_DGRAM), 1);
  EXPECT_THAT(problem("roce_dscp_zero"), testing::AllOf(HasSubstr("going out"), HasSubstr("lossy"),
                                                        Not(HasSubstr("coming in"))));
  RocePeer(*far).send(kWriteOnly, 5, 0);
  eventually([&] { return problem("roce_dscp_zero").find("coming in") != std::string::npos; },
             "the flag");
  EXPECT_THAT(agent({"status"}).output, HasSubstr("problem: near: RoCE is going out with DSCP 0"));
}

TEST_F(Service, PromtoolAcceptsTheMetricsTheRulesAndTheDashboardsQueries) {
  const std::string promtool = binary_path("unpacked/usr/bin/promtool");
  if (!std::filesystem::exists(promtool) && std::getenv("WEIR_REQUIRE_LAB") == nullptr)
    GTEST_SKIP() << "./dev test gets promtool";
  launch(
      "classes: [{name: training}, {name: bulk, match: {udp_port: 5201}, dscp: 8, max_rate: "
      "1Gbps}]",
      {"--metrics", "127.0.0.1:0"});
  send_datagrams(connect_to(kFar, 5201, SOCK_DGRAM), 1);
  const std::string page = metrics();
  EXPECT_THAT(page, HasSubstr("\nweir_agent_class_packets_total{dev=\"near\",class=\"bulk\"} 1\n"));
  write("page", page);

  Json rules = Json::array();
  const Json dashboard = Json::parse(text_of(source_path("packaging/dashboard.json")));
  for (const Json& panel : dashboard["panels"]) {
    for (const Json& target : panel["targets"])
      rules.push_back({{"record", fmt::format("query{}", rules.size())},
                       {"expr", std::regex_replace(target.value("expr", ""),
                                                   std::regex("\\$__rate_interval"), "1m")}});
  }
  write("queries.yaml", dump({{"groups", {{{"name", "dashboard"}, {"rules", rules}}}}}));
  const std::string alerts = source_path("packaging/alerts.yaml");
  here(fmt::format("{0} check metrics <page; {0} check rules queries.yaml {1}; {0} test rules {2}",
                   promtool, alerts, source_path("tests/data/alerts_test.yaml").string()));

  const std::string users =
      text_of(alerts) + dump(dashboard) + text_of(source_path("docs/reference/metrics.md"));
  const std::regex name("weir_agent_[a-z_]+");
  for (std::sregex_iterator used(users.begin(), users.end(), name), end; used != end; ++used)
    EXPECT_THAT(page, HasSubstr("# TYPE " + used->str() + ' '));
}

}  // namespace
}  // namespace weir::test
