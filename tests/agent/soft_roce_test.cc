// Linux 6.1 has Soft-RoCE only in its first network namespace, so these run only in a guest.
#include <fcntl.h>

#include <list>
#include <thread>

#include "agent/agent_test.h"
#include "agent/roce_peer.h"
#include "agent/traffic.h"
#include "agent/verbs_queue_pair.h"
#include "weir/core/engine/native_engine.h"
#include "weir/core/transport/rc/rc_transport.h"
#include "weir/core/wire/packet_codec.h"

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

// The lab's endpoint: its transport and its codec. What the lab has no use for, the peer's number
// and memory key, is written into each frame on its way out.
class Endpoint final : MessageListener, TransportPort {
 public:
  static constexpr size_t kMessage = 40'000;

  Endpoint(const lab::NetworkNamespace& far, const VerbsQueuePair& peer)
      : wire_(far), peer_(peer) {}

  void write(std::span<const uint8_t> message) {
    transport_.post(Time(), Bytes(std::ssize(message)));
    for (Packet packet; transport_.can_send(0_B);) {
      transport_.next_packet(Time(), 0_B, packet);
      const size_t size = packet.header<RcHeader>().payload_bytes;
      send(packet, message.first(size));
      message = message.subspan(size);
    }
    while (!is_acknowledged_) receive();
  }

  std::vector<uint8_t> await_write() {
    while (!is_delivered_) receive();
    return received_;
  }

 private:
  void send(const Packet& packet, std::span<const uint8_t> payload) {
    lab::FrameBytes bytes;
    codec_.encode(packet, specs_[0].nic, payload, bytes);
    RoceFrame frame = *decode_roce(bytes);
    frame.destination_qp = peer_.number();
    frame.virtual_address = peer_.address();
    frame.remote_key = peer_.remote_key();
    wire_.send(frame);
  }

  void receive() {
    const RoceFrame frame = wire_.receive();
    EXPECT_TRUE(has_valid_checksums(wire_.last_bytes()));
    received_.insert(received_.end(), frame.payload.begin(), frame.payload.end());
    transport_.receive(Time(), codec_.decode(wire_.last_bytes()).value());
  }

  void reply(Time /*now*/, const Packet& packet) override { send(packet, {}); }
  void has_more_to_send(Time /*now*/, QpId /*qp*/) override {}
  void sent(Time /*now*/, QpId /*sender*/) override {}
  void delivered(Time /*now*/, QpId /*sender*/, Bytes /*size*/) override { is_delivered_ = true; }
  void acknowledged(Time /*now*/, QpId /*sender*/) override { is_acknowledged_ = true; }
  void failed(Time /*now*/, QpId /*sender*/, const std::string& why) override {
    throw RunError(why);
  }

  RocePeer wire_;
  const VerbsQueuePair& peer_;
  // h1 has the address of "far", and h0 that of "near".
  Scenario scenario_ = scenario_of(kOneFlow, {"topology.mtu=1024"});
  PortId own_nic_ = scenario_.topology.node(1).ports[0];
  PortId peer_nic_ = scenario_.topology.node(0).ports[0];
  std::array<QueuePairSpec, 2> specs_{
      {{own_nic_, peer_nic_, 50'000, 0}, {peer_nic_, own_nic_, 50'000, 0}}};
  PacketCodec codec_{scenario_, specs_};
  NativeEngine engine_;
  TransportContext context_{scenario_.transport, engine_.coordinator(), *this, {}};
  RcTransport transport_{{0, specs_[0], Rate(), context_, *this}};
  std::vector<uint8_t> received_;
  bool is_delivered_ = false;
  bool is_acknowledged_ = false;
};

TEST_F(StockKernelSoftRoce, OurEndpointExchangesAWriteEachWay) {
  // Soft-RoCE's packets get a DSCP and ECT, which must leave their ICRC right.
  launch("classes: [{name: training}]");
  EXPECT_EQ(nic()["pacer"], "fq");  // before any queue pair could lose packets to its coming
  const Receiver so_that_no_icmp_goes_back(*far, 4791, SOCK_DGRAM);
  VerbsQueuePair theirs(0x0a000002, qp_number(0), Endpoint::kMessage);
  Endpoint ours(*far, theirs);
  std::vector<uint8_t> message(Endpoint::kMessage);
  for (size_t i = 0; i < message.size(); ++i) message[i] = static_cast<uint8_t>(i * i % 251);

  ours.write(message);
  EXPECT_EQ(theirs.buffer, message);

  std::ranges::reverse(theirs.buffer);
  theirs.write_buffer_to_peer();
  EXPECT_EQ(ours.await_write(), theirs.buffer);
  EXPECT_EQ(theirs.await_completion(), IBV_WC_SUCCESS);
  EXPECT_GE(nic()["classes"][0]["packets"], 40);
}

}  // namespace
}  // namespace weir::test
