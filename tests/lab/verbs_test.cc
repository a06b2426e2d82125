// Debian's own RDMA programs, on the lab's device.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kTwoLeaves =
    "topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1}\n";

// Of perftest's last row.
double column_of(const std::string& output, size_t column) {
  std::istringstream cells(output.substr(output.rfind('\n', output.rfind("\n---") - 1)));
  double value = 0;
  for (size_t i = 0; i <= column; ++i) cells >> value;
  return value;
}
constexpr size_t kAverageBandwidth = 3;
constexpr size_t kTypicalLatency = 4;

// Over four links of 100 Gb/s and 1 us. A frame has 82 bytes more than its payload on the wire.
double one_way_us(double payload) { return 4 * (1 + (payload + 82) * 8 / 100e3); }

double closed_form_gbps(double bytes, double mtu) {
  const double sending_us = bytes / mtu * (mtu + 82) * 8 / 100e3;
  return bytes * 8 / 1e3 / (sending_us + one_way_us(mtu) + one_way_us(4));
}

class Verbs : public LabTest {
 protected:
  // One after the other, each with a server on h0 and a client on h1.
  static std::string in_turn(const Arguments& programs) {
    std::string yaml = std::string(kTwoLeaves) + "workloads:\n";
    for (size_t i = 0; i < programs.size(); ++i) {
      yaml +=
          fmt::format("  - {{name: w{}, kind: command, {} run: {{h0: {}, h1: {} h0}}}}\n", i,
                      i == 0 ? "" : fmt::format("after: w{},", i - 1), programs[i], programs[i]);
    }
    return yaml;
  }
  static std::string one_command(const std::string& run, const std::string& more = "") {
    return fmt::format("{}workloads:\n  - {{name: w, kind: command, run: {}, {}}}\n", kTwoLeaves,
                       run, more);
  }
  std::string printed(const std::string& file, const std::string& folder = "out") const {
    return text_of(path(folder + "/commands/" + file + ".txt"));
  }
  // Where any user may run it.
  std::string exchange() const {
    std::filesystem::copy(binary_path("tests/exchange"), path(""));
    return path("exchange");
  }
};

TEST_F(Verbs, PerftestPrintsTheFabricsRatesAndLatenciesAndTheReplayAgrees) {
  const Outcome outcome =
      run({"run"},
          in_turn({"ib_write_bw -n 50 --report_gbits", "ib_send_bw -n 50 --report_gbits -e",
                   "ib_read_bw -n 50 --report_gbits",
                   "ib_write_bw -n 20 -q 4 -m 1024 -s 8192 --report_gbits", "ib_write_lat -n 30",
                   "ib_read_lat -n 30 -s 4096", "ibv_rc_pingpong -g 0 -c -n 30 -s 1024",
                   "ib_send_bw -c UD -n 50 -s 2048"}));
  ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab agree"));
  const auto client = [&](int workload) {
    return printed(fmt::format("w{}/h1", workload), "out/lab");
  };
  const auto within = [](double expected, double share) {
    return testing::DoubleNear(expected, expected * share);
  };
  for (const int workload : {0, 1, 2})
    EXPECT_THAT(column_of(client(workload), kAverageBandwidth),
                within(closed_form_gbps(50 * 65536, 4096), 0.02));
  EXPECT_THAT(column_of(client(3), kAverageBandwidth),
              within(closed_form_gbps(80 * 8192, 1024), 0.02));
  EXPECT_THAT(column_of(client(4), kTypicalLatency), within(one_way_us(20), 0.02));
  EXPECT_THAT(column_of(client(5), kTypicalLatency),
              within(one_way_us(16) + one_way_us(4096), 0.02));
  EXPECT_THAT(std::stod(client(6).substr(client(6).rfind('=') + 1)),
              within(2 * one_way_us(1024), 0.02));
  EXPECT_LT(figure("duration_us", "out/lab"), 10'000)
      << "perftest's sleep of a second held the fabric up";
  EXPECT_EQ(notes("out/lab")["lab"]["commands"].size(), 16);
}

TEST_F(Verbs, AnIncastIsMarkedAndPausedAndThePolicyShowsInWhatPerftestPrints) {
  const std::string yaml = text_of(source_path("examples/perftest/incast.yaml"));
  constexpr const char* kIncastTime = "workloads.incast.completion_us";
  const auto slowest_client = [&] {
    double slowest = 100;
    for (int host = 1; host <= 8; ++host)
      slowest =
          std::min(slowest, column_of(printed(fmt::format("incast/h{}", host)), kAverageBandwidth));
    return slowest;
  };
  ASSERT_EQ(lab(yaml).status, 0);
  ASSERT_EQ(weir({"sim", path("out/recording.yaml"), "-o", path("replayed")}).status, 0);
  for (const char* name : {"ecn_marks", "cnps", "pause_frames", kIncastTime}) {
    EXPECT_GT(figure(name), 0) << name;
    EXPECT_EQ(figure(name, "replayed"), figure(name)) << name;
  }
  EXPECT_EQ(figure("drops"), 0);
  EXPECT_GT(notes()["counters"]["ebpf_cnps_received"], 0);
  EXPECT_GT(slowest_client(), 8);
  std::filesystem::copy(path("out/recording.yaml"), path(""));

  const std::string capped = "policy.classes.training.max_flow_rate=5Gbps";
  ASSERT_EQ(lab(yaml, {"--set", capped}).status, 0);
  EXPECT_NEAR(slowest_client(), 4.9, 0.1);
  // The first recording foretells the second run.
  ASSERT_EQ(weir({"sim", path("recording.yaml"), "--set", capped, "-o", path("swept")}).status, 0);
  EXPECT_NEAR(figure(kIncastTime, "swept") / figure(kIncastTime), 1, 0.02);
}

TEST_F(Verbs, EveryByteArrivesOnALossyClassThatDropsAndTsharkKnowsEveryFrame) {
  const Outcome outcome = lab(fmt::format(R"(
topology: {{kind: star, hosts: 4, buffer: 400KB}}
policy: {{classes: [{{name: training, lossless: false, ecn: {{kmin: 50KB, kmax: 300KB, pmax: 0.1}}}}]}}
faults: [{{kind: loss, link: [h1, sw0], probability: 1%, at: 20us}}]
workloads:
  - name: w
    kind: command
    run:
      h0: [{0} 7001, {0} 7002, {0} 7003]
      h1-h3: {0} 700$WEIR_HOST_NUMBER h0
  - name: ud
    kind: command
    after: w
    run: {{h2: ibv_ud_pingpong -g 0 -n 2 -s 64, h3: ibv_ud_pingpong -g 0 -n 2 -s 64 h2}}
)",
                                          exchange()),
                              {"--pcap"});
  ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  for (const char* host : {"w/h1", "w/h2", "w/h3"})
    EXPECT_EQ(printed(host), "900003 bytes are right\n");
  EXPECT_EQ(std::ranges::count(printed("w/h0"), '\n'), 3);
  EXPECT_GT(figure("fabric.drops_by_reason.queue_full"), 0);
  EXPECT_GT(figure("fabric.drops_by_reason.link_loss"), 0);

  const Outcome decoded = shell(
      "mergecap -w all.pcap out/pcap/* && tshark -r all.pcap --disable-protocol rpcordma -Y udp "
      "-T fields -e infiniband.bth.opcode -e _ws.malformed | sort -nu | xargs");
  EXPECT_EQ(decoded.output, "0 1 2 6 7 8 12 13 14 15 17 100 129\n");
}

TEST_F(Verbs, AnMpiAllReduceOverUcxHasTheRightSumsAndItsReplayAgrees) {
  ASSERT_EQ(shell("sed 's/1 << 20/1 << 17/' " + source_path("examples/mpi/all_reduce.c").string() +
                  " | mpicc -O2 -x c - -o all_reduce")
                .status,
            0);
  const Outcome outcome =
      shell("\"$WEIR\" run " + source_path("examples/mpi/rdma.yaml").string() + " -o out");
  EXPECT_THAT(printed("mpi/h0", "out/lab"), HasSubstr("8 ranks, 0 wrong values")) << outcome.errors;
  // Each of two calls moves 2 (n - 1) times the buffer. TCP's frames could not hold a tenth of
  // that.
  const double reduced = 2 * 14 * 512 * 1024;
  EXPECT_GE(figure("workloads.mpi.delivered_bytes", "out/lab"), reduced);
  EXPECT_LT(notes("out/lab")["counters"]["guest_frames"], reduced / 4096 / 3);
  EXPECT_NEAR(figure("workloads.mpi.completion_us", "out/sim") /
                  figure("workloads.mpi.completion_us", "out/lab"),
              1, 0.05);
}

TEST_F(Verbs, AKilledProgramIsNamedAndItsPeerSeesItsRetriesRunOut) {
  const Outcome outcome =
      lab(one_command("{h0: 'ib_write_bw -n 5000 -u 10 & sleep 1.0005; kill -SEGV $!; wait $!', "
                      "h1: ib_write_bw -n 5000 -u 10 h0}"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              testing::ContainsRegex("on h0, `ib_write_bw.* was killed by SIGSEGV"));
  EXPECT_THAT(printed("w/h1"), HasSubstr("Failed status 12"));  // IBV_WC_RETRY_EXC_ERR
  EXPECT_THAT(outcome.errors, HasSubstr("transport retry counter exceeded, from h1 to h0"));
  EXPECT_THAT(printed("w/h0"), HasSubstr("RDMA_Write BW Test")) << "what it had printed was lost";
  EXPECT_EQ(notes()["lab"]["commands"][0]["status"], 139);
  EXPECT_FALSE(std::filesystem::exists(path("out/recording.yaml")));
}

TEST_F(Verbs, EveryProcessorOfAHostHasTheRateOfItsCycleCounter) {
  const Outcome outcome =
      lab(one_command("{h0: grep MHz /proc/cpuinfo | sort -u; stat -f -c %T /proc/cpuinfo | grep "
                      "-c proc || true}"));
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(printed("w/h0"), testing::MatchesRegex("(cpu MHz\t\t: [1-9][0-9]+\\.000\n)?0\n"));
  EXPECT_EQ(shell("stat -f -c %T /proc/cpuinfo").output, "proc\n")
      << "the machine's own is covered";
}

TEST_F(Verbs, AProgramHearsOfItsLinkAndTwoOnOneHostStayOffIt) {
  const Outcome outcome =
      lab(one_command("{h0: [ibv_asyncwatch & sleep 0.001, ib_read_bw -n 20, sleep 0.00001; "
                      "ib_read_bw -n 20 localhost]}") +
          "faults: [{kind: link-down, link: [h0, leaf0], at: 50us, duration: 300us}]");
  ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  EXPECT_THAT(printed("w/h0"), testing::AllOf(HasSubstr("PORT_ERR"), HasSubstr("PORT_ACTIVE")));
  EXPECT_EQ(notes()["counters"]["ovs_frames"], 0);
}

TEST_F(Verbs, AHangEndsTheRunAndLeavesNoProcess) {
  const Outcome outcome = lab(one_command(
      "{h0: 'setsid sleep 86399 & sleep 86399', h1: 'while :; do :; done'}", "hung_after: 1s"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              HasSubstr("hung, with no data moved for 1 s of real time: on h1, `while :; do :; "
                        "done` is computing; on h0, "));
  EXPECT_EQ(shell("pgrep -f 'sleep 8639[9]'").output, "");
}

TEST_F(Verbs, CommandsRunAsTheCallerOfSudoInTheirOwnHostsOnVirtualTime) {
  const std::string script = R"({h0: 'id -u; hostname; weir-rsh h1 hostname; )"
                             R"(a=$(date +%s%6N); sleep 0.00025; echo $(($(date +%s%6N) - a))'})";
  for (const auto& [more, user] : {std::pair("", "65534"), std::pair("as_root: true", "0")}) {
    write("s.yaml", one_command(script, more));
    const Outcome outcome =
        shell("PATH=$PATH:/dev/weir SUDO_UID=65534 SUDO_GID=65534 \"$WEIR\" lab run s.yaml -o out");
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(printed("w/h0"), fmt::format("{}\nh0\nh1\n250\n", user));
    EXPECT_THAT(outcome.errors, HasSubstr("sent nothing by RDMA"));
  }
  EXPECT_FALSE(std::filesystem::exists("/dev/weir"));
}

TEST_F(Verbs, OnlyTheLabsOwnCommandsRunThem) {
  const std::string yaml = one_command(fmt::format("{{h0: echo ran >>{}}}", path("ran")));
  const std::string file = write("commands.yaml", yaml);
  EXPECT_EQ(weir({"check", file}).status, 0);
  for (const Arguments& command :
       {Arguments{"sim"}, {"sweep", "--vary", "topology.rate=100G,200G"}, {"tune"}}) {
    const Outcome outcome = run(command, yaml);
    EXPECT_EQ(outcome.status, 2) << command[0];
    EXPECT_THAT(outcome.errors, HasSubstr("only a lab runs"));
  }
  EXPECT_FALSE(std::filesystem::exists(path("ran")));
  ASSERT_EQ(lab(yaml).status, 0);
  EXPECT_THAT(weir({"replay", path("out")}).errors, HasSubstr("ran real programs"));
  // A folder from elsewhere may not admit to that.
  shell("sed -i 's/\"commands\"\\|\"runtime\"/\"other\"/' out/run.json");
  EXPECT_THAT(weir({"replay", path("out")}).errors,
              HasSubstr("would run the commands of workload 'w'"));
  EXPECT_EQ(text_of(path("ran")), "ran\n");
}

class LiveVerbs : public LiveLabTest {};

TEST_F(LiveVerbs, TheDeviceAndItsToolsWorkUnderExec) {
  ASSERT_EQ(up(R"(topology: {kind: star, hosts: 3, buffer: 1MB}
policy: {classes: [{name: training, ecn: {kmin: 10KB, kmax: 50KB, pmax: 1}, pfc: {threshold: 40KB}}]}
faults: [{kind: slow-receiver, host: h0, drain: 40%}])")
                .status,
            0);
  EXPECT_THAT(on("h0", "ibv_devinfo -v").output,
              testing::AllOf(HasSubstr("weir_0"), HasSubstr("PORT_ACTIVE"),
                             HasSubstr("::ffff:10.0.0.1, RoCE v2")));
  // A program that fails cannot be told from one that is slow, so each has a bound of its own.
  const Outcome outcome = shell(R"(
    on() { host=$1; shift; "$WEIR" lab exec $host -- timeout 100 "$@"; }
    on h1 tcpdump -n -c 1 'ether proto 0x8808' >pause.txt 2>pause.log &
    on h1 tcpdump -n -c 1 'udp port 4791 and udp[8] = 0x81' >cnp.txt 2>cnp.log &
    on h0 ib_send_bw -n 30 >/dev/null &
    for try in $(seq 600); do
      grep -qs listening pause.log && grep -qs listening cnp.log && on h0 ss -Hltn | grep -q . && break
      sleep 0.1
    done
    on h1 ib_send_bw -n 30 --report_gbits h0
    wait)");
  EXPECT_THAT(column_of(outcome.output, kAverageBandwidth),
              testing::AllOf(testing::Gt(1), testing::Lt(50)))
      << outcome.output << outcome.errors;
  EXPECT_THAT(text_of(path("pause.txt")), HasSubstr("MPCP"));
  EXPECT_THAT(text_of(path("cnp.txt")), HasSubstr("10.0.0.1."));

  const auto counter = [&](const char* host, const std::string& name) {
    return std::stoi(
        on(host, "cat /sys/class/infiniband/weir_0/ports/1/hw_counters/" + name).output);
  };
  EXPECT_GT(counter("h0", "np_cnp_sent"), 0);
  EXPECT_EQ(counter("h1", "rp_cnp_handled"), counter("h0", "np_cnp_sent"));
  const auto queues =
      nlohmann::json::parse(weir({"lab", "show", "sw0", "--json"}).output)["queues"];
  const auto to_h0 = std::find_if(queues.begin(), queues.end(), [](const auto& queue) {
    return queue["port"] == "sw0-h0" && queue.contains("class");
  });
  ASSERT_NE(to_h0, queues.end());
  EXPECT_EQ((*to_h0)["marks"], counter("h0", "np_ecn_marked_roce_packets"));
  EXPECT_EQ((*to_h0)["data_packets"], 30 * 16);
  EXPECT_GT((*to_h0)["pauses_received"], 0);
  EXPECT_THAT(weir({"lab", "show", "sw0", "pfc"}).output,
              testing::AllOf(HasSubstr("TX PAUSES"), Not(HasSubstr("KMIN"))));
  EXPECT_THAT(weir({"lab", "show", "h0"}).errors, HasSubstr("has no switch 'h0'"));
}

}  // namespace
}  // namespace weir::test
