#include "weir/lab/hosts/algorithm_programs.h"

#include <bpf/bpf.h>

#include "agent/agent_test.h"
#include "support/own_algorithms.h"
#include "weir/core/random.h"
#include "weir/core/scenario/sender_setup.h"
#include "weir/core/scenario/traffic_plan.h"
#include "weir/core/wire/roce_frame.h"

namespace weir::test {
namespace {

// One queue pair's programs, run on packets that the test makes.
class AlgorithmBench {
 public:
  explicit AlgorithmBench(const std::string& cc)
      : scenario_(scenario_of(kOneFlow, {"policy.classes.training.cc=" + cc})),
        host_(scenario_.policy, {100_Gbps, 1, WEIR_CLOCK_VIRTUAL, WEIR_PACER_EXTERNAL}),
        programs_(lab::AlgorithmObject(scenario_.policy), host_) {
    host_.add_queue_pair({IpAddress::v4(kPeer), kQp, kQp});
    programs_.set_up(0, SenderSetups(scenario_).of(TrafficPlan(scenario_).queue_pairs[0]));
  }

  const weir_sender& sender() const { return programs_[0]; }

  void send(Time now, uint32_t psn) {
    run(now, WEIR_EGRESS,
        {.destination_address = kPeer, .opcode = kWriteMiddle, .ack_requested = true, .psn = psn},
        nullptr);
  }
  void ack(Time now, const weir_frame& ack) {
    run(now, WEIR_INGRESS,
        {.source_address = kPeer,
         .opcode = kAcknowledge,
         .psn = ack.psn,
         .syndrome = static_cast<uint8_t>(ack.is_nak ? 0x60 : 0x1f)},
        sender().setup.has_telemetry ? &ack.trailer : nullptr);
  }

 private:
  static constexpr uint32_t kPeer = 0x0a000002;
  static constexpr uint32_t kQp = 0x111;

  void run(Time now, weir_direction direction, RoceFrame frame, const weir_trailer* trailer) {
    frame.destination_qp = kQp;
    std::vector<uint8_t> bytes;
    encode_roce(frame, bytes);
    if (const auto* start = reinterpret_cast<const uint8_t*>(trailer))
      bytes.insert(bytes.end(), start, start + sizeof(*trailer));
    host_.set_virtual_time(now);
    bpf_test_run_opts options{.sz = sizeof(options),
                              .data_in = bytes.data(),
                              .data_size_in = static_cast<uint32_t>(bytes.size())};
    ASSERT_EQ(bpf_prog_test_run_opts(programs_.program_fd(direction), &options), 0);
  }

  Scenario scenario_;
  agent::HostPrograms host_;
  lab::AlgorithmPrograms programs_;
};

class HostProgramsForAlgorithms : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!is_in_guest()) require_lab();
  }
};

TEST_F(HostProgramsForAlgorithms, MatchTheSameSourceInCpp) {
  const weir_runner run = [](weir_sender* sender, void*) { weir_run_built_in(sender); };
  for (const char* cc : {"timely", "swift", "hpcc"}) {
    AlgorithmBench kernel(cc);
    weir_sender native = kernel.sender();
    RandomStream draws(1, Draw::loss, 0);
    std::set<std::pair<uint64_t, uint64_t>> paces;
    Time now;
    for (uint32_t psn = 0; psn < 300; ++psn) {
      kernel.send(now, psn);
      weir_sender_on_send(&native, to_ns(now), psn, 1, run, nullptr);
      now += 1_ns * static_cast<int64_t>(5000 + draws.next() % 90'000);
      weir_frame ack{.kind = WEIR_ACK, .is_nak = draws.chance(0.05), .psn = psn};
      weir_add_hop(&ack.trailer, to_ns(now), to_ns(now) * 9 / 10, draws.next() % 2000);
      kernel.ack(now, ack);
      weir_sender_on_ack(&native, to_ns(now), &ack, run, nullptr);
      const weir_pace& pace = kernel.sender().call.pace;
      ASSERT_EQ(pace.rate_bps, native.call.pace.rate_bps) << cc << ' ' << psn;
      ASSERT_EQ(pace.window_bytes, native.call.pace.window_bytes) << cc << ' ' << psn;
      paces.emplace(pace.rate_bps, pace.window_bytes);
    }
    EXPECT_GT(paces.size(), 20) << cc;
  }
}

using OwnAlgorithmInKernel = HostProgramsForAlgorithms;

TEST_F(OwnAlgorithmInKernel, RunsOrIsRefusedByItsLine) {
  const os::TemporaryFolder folder("weir-test-");
  const std::string file = folder.path() / "mine.c";
  os::write_file(file, algorithm_with("s->table[in->sent_packets % 4] += 7;\n"
                                      "out->window_bytes = s->table[1];"));
  AlgorithmBench kernel(file);
  kernel.send(1_us, 0);
  EXPECT_EQ(kernel.sender().call.pace.window_bytes, 7);

  os::write_file(file, algorithm_with("s->table[in->sent_packets] = 1;"));
  EXPECT_THAT([&] { AlgorithmBench refused(file); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("mine.c:4: the kernel's verifier")));
}

}  // namespace
}  // namespace weir::test
