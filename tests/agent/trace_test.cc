#include <fcntl.h>
#include <sys/socket.h>

#include <csignal>
#include <sstream>

#include "agent/agent_test.h"
#include "agent/roce_peer.h"
#include "agent/traffic.h"

namespace weir::test {
namespace {

constexpr uint8_t kMarked = 26 << 2 | 3;
constexpr uint8_t kUnmarked = 26 << 2 | 2;

class Trace : public AgentTest {
 protected:
  void SetUp() override {
    AgentTest::SetUp();
    if (!far) return;
    launch(
        "classes: [{name: training, dcqcn: {preset: paper, cnp_interval: 200us}},"
        "          {name: bulk, match: {udp_port: 5201}, dscp: 8, max_rate: 2Mbps}]");
    call("pair", {{"qp", 17}, {"peer", kFar}, {"peer_qp", 34}});
  }

  void begin(const Arguments& extra) {
    Arguments arguments{binary_path("bin/weir-agent"), "trace", "--state", path("state")};
    arguments.insert(arguments.end(), extra.begin(), extra.end());
    const os::Fd output(
        ::open(path("traced").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    const os::Fd errors(
        ::open(path("notes").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
    tracer.emplace(
        os::Command{.arguments = arguments, .output = output.get(), .errors = errors.get()});
    eventually([&] { return tracer->exit_status() || !text_of(path("notes")).empty(); },
               "the tracer");
    ASSERT_THAT(text_of(path("notes")), testing::StartsWith("Tracing"));
  }

  std::string end() {
    ::kill(tracer->pid(), SIGINT);
    EXPECT_EQ(tracer->wait(os::Deadline(), "the tracer to end"), 0);
    return text_of(path("traced"));
  }

  std::optional<os::Process> tracer;
};

TEST_F(Trace, CountsWhatTheAgentCounts) {
  begin({"--json"});
  RocePeer peer(*far);
  for (int i = 0; i < 3000; ++i) {
    peer.send(kWriteMiddle, 17, i % 3 == 0 ? kMarked : kUnmarked);
    if (i % 30 == 0) peer.send(kCongestionNotification, 17, 48 << 2);
    if (i % 100 == 0) peer.send(kWriteMiddle, 99, kMarked);
  }
  eventually([&] { return nic()["marks_received"] == 1030; }, "the marks");
  std::istringstream lines(end());
  std::map<std::string, int> shown;
  Json last;
  for (std::string line; std::getline(lines, line);)
    ++shown[(last = Json::parse(line)).value("kind", "")];

  const Json counted = nic();
  EXPECT_EQ(counted["cnps_received"], 100);
  EXPECT_EQ(counted["unpaired_marks"], 30);
  EXPECT_GT(counted["cnps_sent"], 0);
  for (const auto& [kind, counter] :
       {std::pair("mark", "marks_received"), std::pair("cnp_sent", "cnps_sent"),
        std::pair("cnp_received", "cnps_received")}) {
    std::cout << kind << ": " << last["totals"][kind]["count"] << " traced, " << counted[counter]
              << " counted\n";
    EXPECT_EQ(last["totals"][kind]["count"], counted[counter]) << kind;
    EXPECT_EQ(shown[kind], counted[counter]) << kind;
  }
  EXPECT_GT(shown["rate"], 0);
  for (int i = 0; i < counted["cnps_sent"]; ++i) {
    const RoceFrame cnp = peer.receive();
    EXPECT_EQ(std::pair(+cnp.opcode, cnp.destination_qp), std::pair(+kCongestionNotification, 34U));
    EXPECT_TRUE(has_valid_checksums(peer.last_bytes()));
  }
}

TEST_F(Trace, ShowsOnlyWhatTheFilterTakes) {
  begin({"mark", "--filter",
         "sport == 50001 and source(10.0.0.0/24) and not destination('fd00::/8') && "
         "class(training)"});
  RocePeer peer(*far);
  for (const uint16_t port : {50'000, 50'001, 50'002}) peer.send(kWriteMiddle, 17, kMarked, port);
  eventually([&] { return nic()["marks_received"] == 3; }, "the marks");
  EXPECT_THAT(end(), testing::MatchesRegex("time[^\n]*\n[0-9:.]+ +mark +training +10.0.0.2:50001 "
                                           "+10.0.0.1:4791 +17  74B, DSCP 26\n\nmark +1\n"));
}

TEST_F(Trace, DrawsAHistogram) {
  begin({"delay", "--histogram", "bytes - 42", "--json"});
  const Receiver receiver(*far, 5201, SOCK_DGRAM);
  const os::Fd socket = connect_to(kFar, 5201, SOCK_DGRAM);
  send_datagrams(socket, 3, 255);
  send_datagrams(socket, 5, 256);
  send_datagrams(socket, 7, 1024);
  receiver.await(15);
  EXPECT_EQ(
      Json::parse(end())["totals"]["delay"]["histogram"],
      Json::parse(R"([{"from": 128, "to": 255, "count": 3}, {"from": 256, "to": 511, "count": 5},
                            {"from": 512, "to": 1023, "count": 0}, {"from": 1024, "to": 2047, "count": 7}])"));
}

TEST_F(Trace, AFilterIsAnExpressionAndNothingElse) {
  for (const auto& [filter, words] :
       std::vector<std::pair<std::string, std::string>>{{"dscp = 3", "character 6: write =="},
                                                        {"dscpp == 3", "no field 'dscpp'"},
                                                        {"1; }", "only fields"},
                                                        {"(dscp", "')' is missing"},
                                                        {"dscp 3", "an operator"},
                                                        {"", "a value is missing"},
                                                        {"delay_us > 5us", "no unit"},
                                                        {"source(nowhere)", "not a subnet"},
                                                        {"class(absent)", "no such class"},
                                                        {"dscp / 0", "does not compile"}}) {
    const Outcome outcome = agent({"trace", "--duration", "1ms", "--filter", filter});
    EXPECT_EQ(outcome.status, 2) << filter;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
  }
}

TEST_F(Trace, OneRunsAtATimeAndAKilledOneLetsGo) {
  begin({"--count"});
  EXPECT_THAT(agent({"trace", "--duration", "1ms"}).errors, HasSubstr("another `weir trace`"));
  tracer.reset();
  eventually([&] { return agent({"trace", "--duration", "1ms"}).status == 0; }, "its lease to end");
}

}  // namespace
}  // namespace weir::test
