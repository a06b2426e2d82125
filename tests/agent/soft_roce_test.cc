// Linux 6.1 has Soft-RoCE only in its first network namespace, so these run only in a guest.
#include <fcntl.h>

#include <list>
#include <thread>

#include "agent/agent_test.h"
#include "agent/roce_peer.h"
#include "agent/traffic.h"
#include "support/verbs_host.h"
#include "support/verbs_queue_pair.h"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

class StockKernelSoftRoce : public AgentTest {
 protected:
  void SetUp() override {
    if (!is_in_guest()) GTEST_SKIP() << "this needs tests/stock-kernel/boot";
    set_up_far_end();
    here("modprobe rdma_rxe; rdma link add sender type rxe netdev near");
  }
  void TearDown() override {
    AgentTest::TearDown();
    if (far)
      here(
          "for name in $(ls /sys/class/infiniband); do rdma link del $name; done; ip link del "
          "near; ip link del back || true");
  }

  // "far" becomes a port of a bridge that leads back here, to a second device.
  void add_receiver() {
    here("ip link add back address 02:00:00:00:00:03 type veth peer name exit netns " +
         far->path().string() + R"(
      ip link set back addrgenmode none; ip address add 10.0.0.3/24 dev back; ip link set back up
      for name in near back; do echo 1 >/proc/sys/net/ipv4/conf/$name/accept_local; done
      rdma link add receiver type rxe netdev back)");
    there(
        "ip link add name fabric type bridge; ip link set far master fabric; ip link set exit "
        "master fabric up; ip link set fabric up");
    eventually([&] { return here("rdma link").find("DOWN") == std::string::npos; }, "the links");
  }

  // A server and its client.
  void start_perftest(int port) {
    for (const bool is_client : {false, true}) {
      Arguments command{"/usr/bin/ib_write_bw",
                        "-d",
                        is_client ? "sender" : "receiver",
                        "-x",
                        "1",
                        "-p",
                        std::to_string(port),
                        "-n",
                        "100000",
                        "-t",
                        "4",
                        "-F"};

      if (is_client) command.emplace_back("127.0.0.1");
      const os::Fd log(
          ::open(path("perftest").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
      perftests.emplace_back(
          os::Command{.arguments = command, .output = log.get(), .errors = log.get()});
      if (!is_client)
        eventually([&] { return !here(fmt::format("ss -Hltn sport = {}", port)).empty(); },
                   "the server");
    }
  }

  std::vector<Json> senders() const {
    std::vector<Json> found;
    const Json telemetry = call("telemetry");
    for (const Json& qp : telemetry["queue_pairs"]) {
      if (qp["dev"] == "near" && qp["sent_bytes"] > 0) found.push_back(qp);
    }
    return found;
  }

  // On the wire, by UDP source port, as the fabric's own filters count what has DSCP 26 and ECT.
  std::vector<double> measure_mbps(std::chrono::milliseconds time) const {
    const auto count = [&] {
      std::vector<double> bits;
      for (const Json& filter : Json::parse(there("tc -j -s filter show dev far ingress"))) {
        if (!filter.contains("options")) continue;
        const Json& counts = filter["options"]["actions"][0]["stats"];
        bits.push_back(8 * (counts.value("bytes", 0.0) + 38 * counts.value("packets", 0.0)));
      }
      return std::pair(bits, std::chrono::steady_clock::now());
    };
    const auto [before, start] = count();
    std::this_thread::sleep_for(time);
    auto [rates, end] = count();
    for (size_t i = 0; i < rates.size(); ++i)
      rates[i] = (rates[i] - before[i]) / static_cast<double>((end - start) / 1us);
    std::cout << fmt::format("Mb/s: {:.2f}\n", fmt::join(rates, ", "));
    return rates;
  }

  std::list<os::Process> perftests;
};

TEST_F(StockKernelSoftRoce, PerftestIsMarkedAndPacedAndSlowsUnderMarksAndRecovers) {
  add_receiver();
  launch(
      "classes: [{name: training, max_flow_rate: 20Mbps, dcqcn: {preset: paper, cnp_interval: 2ms, "
      "increase_period: 20ms, "
      "alpha_period: 20ms, additive_step: 1Mbps, hyper_step: 2Mbps, min_rate: 2Mbps}}]",
      {"--dev", "near", "--dev", "back", "--hardware", "off"});
  start_perftest(18515);
  start_perftest(18516);
  eventually([&] { return senders().size() == 2; }, "both queue pairs to be paired");
  const std::vector<Json> pairs = senders();
  there(fmt::format(R"(tc qdisc add dev far clsact
    tc filter add dev far ingress protocol ip pref 1 flower ip_tos 0x6a ip_proto udp src_port {0} action pass
    tc filter add dev far ingress protocol ip pref 2 flower ip_tos 0x6a ip_proto udp src_port {1} action pass
    tc qdisc add dev exit clsact)",
                    dump(pairs[0]["udp_source_port"]), dump(pairs[1]["udp_source_port"])));
  const auto full = testing::DoubleNear(20, 0.4);
  EXPECT_THAT(measure_mbps(2s), testing::ElementsAre(full, full)) << text_of(path("perftest"));

  there(
      fmt::format("tc filter add dev exit egress protocol ip flower ip_proto udp src_port {} "
                  "action pedit ex munge ip dsfield set 3 retain 3 pipe action csum ip",
                  dump(pairs[0]["udp_source_port"])));
  std::this_thread::sleep_for(300ms);
  EXPECT_THAT(measure_mbps(2s),
              testing::ElementsAre(testing::AllOf(testing::Gt(1.5), testing::Lt(5)), full));
  EXPECT_GT(senders()[0]["cnps"], 100);
  EXPECT_EQ(senders()[1]["cnps"], 0);

  there("tc filter del dev exit egress");
  std::this_thread::sleep_for(1s);
  EXPECT_THAT(measure_mbps(2s), testing::ElementsAre(full, full));

  call("pace", {{"queue_pairs", {{{"dev", "near"}, {"qp", pairs[1]["qp"]}, {"limit_bps", 10e6}}}},
                {"lease_s", 600}});
  std::this_thread::sleep_for(300ms);
  EXPECT_THAT(measure_mbps(2s), testing::ElementsAre(full, testing::DoubleNear(10, 0.2)));

  EXPECT_EQ(call("status")["problems"], Json::array());
  for (const os::Process& perftest : perftests)
    EXPECT_EQ(perftest.exit_status(), std::nullopt) << text_of(path("perftest"));
  perftests.clear();
  eventually([&] { return nic()["queue_pairs"] == 0; }, "the slots to be freed");
}

TEST_F(StockKernelSoftRoce, OurDeviceExchangesSendWriteAndReadEachWay) {
  constexpr uint32_t kSize = 20'001;
  // Soft-RoCE's packets get a DSCP and ECT, which must leave their ICRC right.
  launch("classes: [{name: training}]");
  EXPECT_EQ(nic()["pacer"], "fq");  // before any queue pair could lose packets to its coming
  const Receiver so_that_no_icmp_goes_back(*far, 4791, SOCK_DGRAM);
  RocePeer wire(*far);
  NativeEngine engine;
  VerbsHost device(engine, 0x0a000002);
  device.on_frame = [&](const VerbsHost::Frame& frame) { wire.send(*decode_roce(frame)); };
  const HostedPair ours(device);
  VerbsQueuePair theirs(size_t{6} * kSize);
  const VerbsQueuePair::Card card = theirs.card();
  verbs::QpAttributes attributes = usual_attributes(card.address, card.number);
  attributes.timeout = 0;  // its time is not the guest's
  ours.connect(attributes);
  theirs.connect({0, ours.region.key, device.address, ours.qp.number}, attributes.send_psn, 18);

  const auto await_ours = [&](const std::function<bool()>& is_done) {
    while (true) {
      engine.run_until(kNever);
      if (is_done()) return;
      wire.receive();
      EXPECT_TRUE(has_valid_checksums(wire.last_bytes()));
      device.receive(wire.last_bytes());
    }
  };
  const auto await_theirs = [&] {
    eventually([&] { return theirs.take_completion(); }, "Soft-RoCE");
  };
  size_t completions = 0;
  const auto has_completed = [&] {
    for (const ibv_wc& completion : ours.poll())
      completions += completion.status == IBV_WC_SUCCESS ? 1 : 100;
    return completions > 0;
  };
  std::vector<uint8_t> whole(theirs.buffer.size());
  for (size_t i = 0; i < whole.size(); ++i) whole[i] = static_cast<uint8_t>(i * i % 251 + 1);
  size_t offset = 0;
  for (const bool is_ours : {true, false}) {
    for (const ibv_wr_opcode opcode : {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND}) {
      SCOPED_TRACE(offset / kSize);
      const VerbsHost::Frame part(whole.data() + offset, whole.data() + offset + kSize);
      is_ours == (opcode != IBV_WR_RDMA_READ)
          ? device.write(offset, part)
          : void(std::ranges::copy(part, &theirs.buffer[offset]));
      if (opcode == IBV_WR_SEND)
        is_ours ? theirs.post_receive(offset, kSize) : ours.post_receive(ours.at(offset, kSize));
      const verbs::HardwareCounters before = device.counters();
      completions = 0;
      is_ours ? void(device.ask(ours.request(opcode, ours.at(offset, kSize),
                                             {card.buffer + offset, 0, card.key})))
              : theirs.post(opcode, offset, kSize);
      await_ours([&] {
        return has_completed() || device.counters().rx_write_requests > before.rx_write_requests ||
               device.counters().rx_read_requests > before.rx_read_requests;
      });
      EXPECT_EQ(completions, is_ours || opcode == IBV_WR_SEND ? 1 : 0);
      if (!is_ours || opcode == IBV_WR_SEND) await_theirs();
      offset += kSize;
    }
  }
  EXPECT_TRUE(theirs.buffer == whole);
  EXPECT_TRUE(device.read(0, whole.size()) == whole);
  EXPECT_GE(nic()["classes"][0]["packets"], 60);
}

}  // namespace
}  // namespace weir::test
