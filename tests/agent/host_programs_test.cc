#include "weir/agent/host_programs.h"

#include <bpf/bpf.h>

#include <boost/crc.hpp>
#include <thread>

#include "agent/agent_test.h"
#include "weir/core/big_endian.h"
#include "weir/core/random.h"
#include "weir/core/wire/roce_frame.h"

namespace weir::test {
namespace {

using Frame = std::vector<uint8_t>;

constexpr uint32_t kOwnAddress = 0x0a000001;
constexpr uint32_t kPeerAddress = 0x0a000002;
constexpr uint32_t kOwnQp = 0x111;
constexpr uint32_t kPeerQp = 0x222;
constexpr uint32_t kCnpWanted = 0x57434e50;

// Each test builds a packet, runs a program on it in the kernel, and looks at what comes out.
class HostProgramsTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_in_guest()) require_lab();
  }

  void load(weir_pacer pacer = WEIR_PACER_EXTERNAL, std::optional<Priority> chosen = {}) {
    policy.classes.push_back({.name = "backup",
                              .rules = {Match::port(IpProtocol::tcp, 5201)},
                              .dscp = 8,
                              .priority = 1,
                              .cc = RateControl::none,
                              .marks = false});
    programs.emplace(policy, agent::LoadOptions{100_Gbps, 1, WEIR_CLOCK_VIRTUAL, pacer, 2});
    programs->add_queue_pair({IpAddress::v4(kPeerAddress), kOwnQp, kPeerQp, chosen});
  }

  static Frame roce(bool outgoing, uint8_t opcode, uint8_t tos = 0) {
    static const Frame payload(1024);
    Frame bytes;
    encode_roce({.destination_mac = {2, 0, 0, 0, 0, 1},
                 .source_mac = {2, 0, 0, 0, 0, 2},
                 .tos = tos,
                 .source_address = outgoing ? kOwnAddress : kPeerAddress,
                 .destination_address = outgoing ? kPeerAddress : kOwnAddress,
                 .source_port = 50'000,
                 .opcode = opcode,
                 .destination_qp = outgoing ? kPeerQp : kOwnQp,
                 .payload = payload},
                bytes);
    return bytes;
  }

  static Frame tcp(uint16_t source, uint16_t destination) {
    Frame bytes = roce(true, 0, 0x01);
    bytes[23] = 6;
    store_big_endian(bytes, 34, 4, uint32_t{source} << 16U | destination);
    return bytes;
  }

  void send_many(uint16_t port, int count) const {
    const Frame frame = tcp(port, 80);
    const __sk_buff blank{};  // without one, the kernel leaves wire_len at 0
    bpf_test_run_opts options{.sz = sizeof(options),
                              .data_in = frame.data(),
                              .data_size_in = static_cast<uint32_t>(frame.size()),
                              .ctx_in = &blank,
                              .ctx_size_in = sizeof(blank),
                              .repeat = count};
    EXPECT_EQ(bpf_prog_test_run_opts(programs->program_fd(WEIR_EGRESS), &options), 0);
  }

  Frame run(int program, const Frame& frame, uint32_t mark = 0) {
    Frame out(2048);
    context = {};
    context.mark = mark;
    bpf_test_run_opts options{.sz = sizeof(options),
                              .data_in = frame.data(),
                              .data_out = out.data(),
                              .data_size_in = static_cast<uint32_t>(frame.size()),
                              .data_size_out = static_cast<uint32_t>(out.size()),
                              .ctx_in = &context,
                              .ctx_out = &context,
                              .ctx_size_in = sizeof(context),
                              .ctx_size_out = sizeof(context)};
    EXPECT_EQ(bpf_prog_test_run_opts(program, &options), 0);
    out.resize(options.data_size_out);
    return out;
  }
  Frame egress(const Frame& frame) { return run(programs->program_fd(WEIR_EGRESS), frame); }
  Frame ingress(const Frame& frame) { return run(programs->program_fd(WEIR_INGRESS), frame); }

  Policy policy;
  std::optional<agent::HostPrograms> programs;
  __sk_buff context{};
};

TEST_F(HostProgramsTest, RoceDataGetsItsDscpEctAndPriority) {
  load();
  const Frame data = egress(roce(true, kWriteMiddle));
  EXPECT_EQ(data, roce(true, kWriteMiddle, 26 << 2 | 2));
  EXPECT_EQ(context.priority, 3);
  EXPECT_EQ(egress(roce(true, kAcknowledge)), roce(true, kAcknowledge, 26 << 2));
}

TEST_F(HostProgramsTest, TcpIsMatchedByEitherPortAndKeepsItsOwnEcn) {
  load();
  EXPECT_EQ(egress(tcp(40'000, 5201))[15], 8 << 2 | 1);
  EXPECT_EQ(egress(tcp(5201, 40'000))[15], 8 << 2 | 1);
  EXPECT_EQ(programs->counters().classes[1].packets, 2);
}

TEST_F(HostProgramsTest, TrafficOfNoClassPassesUntouchedAndIsCounted) {
  load();
  Frame later_fragment = tcp(1, 5201);
  later_fragment[21] = 9;
  Frame arp = tcp(1, 5201);
  arp[13] = 0x06;
  for (const Frame& frame : {tcp(1, 80), tcp(1, 4791), later_fragment, arp}) {
    EXPECT_EQ(egress(frame), frame);
  }
  EXPECT_EQ(programs->counters().classes[WEIR_NO_CLASS].packets, 4);
}

TEST_F(HostProgramsTest, AQueuePairMayChooseItsClass) {
  load(WEIR_PACER_EXTERNAL, 1);
  EXPECT_EQ(egress(roce(true, kWriteOnly))[15], 8 << 2);
}

TEST_F(HostProgramsTest, TheCopyOfAMarkedPacketBecomesARealCnp) {
  load();

  const Frame cnp =
      run(programs->program_fd(WEIR_EGRESS), roce(false, kWriteMiddle, 0x6b), kCnpWanted);
  const Frame reserved(16);
  Frame expected;
  encode_roce({.destination_mac = {2, 0, 0, 0, 0, 2},
               .source_mac = {2, 0, 0, 0, 0, 1},
               .tos = 0xc2,
               .source_address = kOwnAddress,
               .destination_address = kPeerAddress,
               .source_port = 50'000,
               .opcode = 0x81,
               .congestion_bits = 0x40,
               .destination_qp = kPeerQp,
               .payload = reserved},
              expected);
  EXPECT_EQ(cnp.size(), 74);
  EXPECT_EQ(cnp, expected);
  EXPECT_EQ(context.priority, 6);
}

TEST_F(HostProgramsTest, DepartureTimesFollowTheRate) {
  policy.classes[0].dcqcn.cut_period = Time();
  load(WEIR_PACER_DEPARTURE_TIME);
  programs->set_virtual_time(1_ms);
  ingress(roce(false, kCongestionNotification));
  for (int i = 0; i < 101; ++i) egress(roce(true, kWriteMiddle));
  const double expected_ns = 100 * (1024 + 82) * 8 / 50.0;
  EXPECT_NEAR(context.tstamp - 1'000'000, expected_ns, expected_ns * 0.01);
}

TEST_F(HostProgramsTest, TagsInTheFrameAreReadAndTheOuterOneGetsThePriority) {
  policy.classes[0].rules = {{.vlan = 7}};
  load();
  const auto tagged = [](Frame frame, std::initializer_list<uint8_t> tags) {
    frame.insert(frame.begin() + 12, tags);
    return frame;
  };
  EXPECT_EQ(egress(tagged(roce(true, kWriteMiddle), {0x88, 0xa8, 0x10, 7, 0x81, 0, 0, 9})),
            tagged(roce(true, kWriteMiddle, 26 << 2 | 2), {0x88, 0xa8, 0x70, 7, 0x81, 0, 0, 9}));
  const Frame other = tagged(roce(true, kWriteMiddle), {0x81, 0, 0, 9});
  EXPECT_EQ(egress(other), other);
}

TEST_F(HostProgramsTest, ACnpOverIpv6HasItsIcrc) {
  load();
  const IpAddress peer = *IpAddress::parse("fd00::2");
  programs->queue_pairs().add_peer(0, peer);
  const Frame four = roce(false, kWriteMiddle);
  Frame six(four.begin(), four.begin() + 12);
  six.insert(six.end(), {0x86, 0xdd, 0x66, 0xb0, 0, 0, 0x04, 0x18, 17, 64});
  for (const IpAddress& address : {peer, *IpAddress::parse("fd00::1")})
    six.insert(six.end(), address.bytes.begin(), address.bytes.end());
  six.insert(six.end(), four.begin() + 34, four.end());

  const Frame cnp = run(programs->program_fd(WEIR_EGRESS), six, kCnpWanted);
  ASSERT_EQ(cnp.size(), 94);
  EXPECT_EQ(load_big_endian(cnp, 14, 4), 0x6c200000);
  EXPECT_TRUE(std::equal(peer.bytes.begin(), peer.bytes.end(), cnp.begin() + 38));
  // Eight bytes of ones, then the packet with ones for the traffic class, the flow label, the hop
  // limit, the UDP checksum and the BTH's congestion bits.
  Frame covered(cnp.begin() + 6, cnp.end() - 4);
  for (const size_t at : {0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 15, 54, 55, 60}) covered[at] = 0xff;
  covered[8] |= 0x0f;
  boost::crc_32_type crc;
  crc.process_bytes(covered.data(), covered.size());
  EXPECT_EQ(__builtin_bswap32(load_big_endian(cnp, 90, 4)), crc.checksum());
}

TEST_F(HostProgramsTest, TwoCpusShareAClassRateWithNoTimeLostOrBookedTwice) {
  policy.classes[0] = {.rules = {Match::port(IpProtocol::tcp, 80)}, .max_rate = 1_Gbps};
  load(WEIR_PACER_DEPARTURE_TIME);
  programs->set_virtual_time(1_ms);
  std::thread other([&] { send_many(1000, 49'000); });
  send_many(1001, 49'000);
  other.join();
  egress(tcp(1002, 80));
  EXPECT_EQ(context.tstamp, 1'000'000 + 98'000ULL * (1024 + 82) * 8);
}

TEST_F(HostProgramsTest, OnlyALossyClassDropsAtTheHorizonAndNoBacklogGrowsWithoutEnd) {
  policy.classes[0].max_rate = 1_Mbps;
  for (const bool lossless : {true, false}) {
    policy.classes.resize(1);
    policy.classes[0].lossless = lossless;
    policy.classes[0].rules = {Match::port(IpProtocol::tcp, 80)};
    load(WEIR_PACER_DEPARTURE_TIME);
    send_many(1, 101'000);
    egress(tcp(1, 80));
    const double packet_ns = (1024 + 82) * 8e3;
    EXPECT_NEAR(programs->counters().classes[3].horizon_drops,
                lossless ? 0 : 101'001 - 2e9 / packet_ns, lossless ? 0 : 1);
    EXPECT_NEAR(context.tstamp, lossless ? WEIR_DEEPEST_FQ_FLOW * packet_ns : 0, 1.5 * packet_ns);
  }
}

TEST_F(HostProgramsTest, AFloodOfAFastLossyClassIsDroppedBeforeFqWouldDropIt) {
  policy.classes[0] = {
      .rules = {Match::port(IpProtocol::tcp, 80)}, .lossless = false, .max_rate = 1_Gbps};
  load(WEIR_PACER_DEPARTURE_TIME);
  send_many(1, 60'000);
  constexpr uint32_t kBeyondHorizon = 60'000 - WEIR_HORIZON_PACKETS;
  EXPECT_NEAR(programs->counters().classes[3].horizon_drops, kBeyondHorizon, 1);
}

TEST_F(HostProgramsTest, ANewFlowDoesNotWaitBehindWhatALowerRateBooked) {
  policy.classes[0] = {.rules = {Match::port(IpProtocol::tcp, 80)}, .max_rate = 1_Mbps};
  load(WEIR_PACER_DEPARTURE_TIME);
  send_many(1, 1000);
  for (const Rate rate : {1_Mbps, 1_Gbps}) {
    policy.classes[0].max_rate = rate;
    programs->set_policy(policy);
    egress(tcp(2, 80));
    EXPECT_EQ(context.tstamp > 8e9, rate == 1_Mbps);
  }
}

TEST_F(HostProgramsTest, AnAckDoesNotWaitBehindData) {
  policy.classes[0].max_rate = 1_Mbps;
  load(WEIR_PACER_DEPARTURE_TIME);
  for (int i = 0; i < 2; ++i) egress(roce(true, kWriteMiddle));
  EXPECT_GT(context.tstamp, 0);
  Frame ack = roce(true, 0x11);
  ack.resize(62);
  EXPECT_EQ(egress(ack)[15] >> 2, 26);
  EXPECT_EQ(context.tstamp, 0);
}

TEST_F(HostProgramsTest, AnOrderLimitsAndResumesTheFlowAndUsageIsCounted) {
  policy.classes[0].dcqcn.cut_period = Time();
  load(WEIR_PACER_DEPARTURE_TIME);
  programs->set_virtual_time(1_ms);
  programs->queue_pairs().order(0, {.limit_bps = 10'000'000'000});
  for (int i = 0; i < 101; ++i) egress(roce(true, kWriteMiddle));
  const double expected_ns = 100 * (1024 + 82) * 8 / 10.0;
  EXPECT_NEAR(context.tstamp - 1'000'000, expected_ns, expected_ns * 0.01);
  ingress(roce(false, kCongestionNotification));
  EXPECT_EQ(programs->queue_pairs()[0].usage.sent_bytes, 101 * (1024 + 62));
  EXPECT_EQ(programs->queue_pairs()[0].usage.cnps, 1);

  programs->queue_pairs().order(0, {});
  EXPECT_EQ(programs->queue_pairs()[0].pace.rate_bps, 50'000'000'000);
  programs->queue_pairs().order(0, {.resume_bps = 80'000'000'000});
  EXPECT_EQ(programs->queue_pairs()[0].pace.rate_bps, 80'000'000'000);
}

TEST_F(HostProgramsTest, RateControlInTheKernelMatchesTheSameSourceInCpp) {
  policy.classes[0].dcqcn.byte_counter = 20_KB;
  load();
  const weir_cc_params params = rate_control_params(policy.classes[0], 100_Gbps);
  weir_cc_state state{};
  RandomStream draws(1, Draw::loss, 0);
  std::set<uint64_t> rates;
  for (Time now; now < 200_ms;
       now += 1_ns * static_cast<int64_t>(draws.next() % (draws.chance(0.01) ? 9'000'000 : 9000))) {
    programs->set_virtual_time(now);
    weir_pace expected{};
    if (draws.chance(0.1)) {
      ingress(roce(false, kCongestionNotification));
      expected = weir_cc_on_cnp(&state, &params, to_ns(now));
    } else if (draws.chance(0.2)) {
      programs->queue_pairs().run_timer(0);
      expected = weir_cc_on_timer(&state, &params, to_ns(now));
    } else {
      const Frame sent = egress(roce(true, kWriteMiddle));
      expected = weir_cc_on_send(&state, &params, to_ns(now), sent.size() + 4);
    }
    ASSERT_EQ(programs->queue_pairs()[0].pace.rate_bps, expected.rate_bps) << to_string(now);
    ASSERT_EQ(programs->queue_pairs()[0].pace.review_ns, expected.review_ns) << to_string(now);
    rates.insert(expected.rate_bps);
  }
  EXPECT_GT(rates.size(), 100);
}

}  // namespace
}  // namespace weir::test
