// The module's pcap files. tshark reads those of the installed example, in tests/cli.
#include <ns3/pcap-file.h>
#include <unistd.h>

#include <filesystem>

#include "sim/ns3_program.h"
#include "weir/core/big_endian.h"
#include "weir/core/wire/ip_frame.h"
#include "weir/core/wire/packet_codec.h"

namespace weir::test {
namespace {

struct Captured {
  RunResult result;
  std::vector<std::vector<uint8_t>> frames;

  size_t count(uint16_t ether_type) const {
    return std::ranges::count(frames, ether_type, [](const std::vector<uint8_t>& frame) {
      return load_big_endian(frame, kEtherType, 2);
    });
  }
};

Captured capture_at_h0(const std::string& yaml, const Overrides& overrides = {}) {
  const std::string path = testing::TempDir() + "weir-" + std::to_string(::getpid()) + ".pcap";
  Captured captured;
  {
    Ns3Program program(yaml, overrides);
    program.fabric.EnablePcap(path, program.fabric.nics().Get(0), false, true);
    captured.result = program.run();
  }
  ns3::PcapFile file;
  file.Open(path, std::ios::in);
  std::array<uint8_t, 10'000> bytes{};
  uint32_t unused = 0;
  uint32_t length = 0;
  while (file.Read(bytes.data(), bytes.size(), unused, unused, length, unused, length),
         !file.Fail())
    captured.frames.emplace_back(bytes.begin(), bytes.begin() + length);
  std::filesystem::remove(path);
  return captured;
}

TEST(Ns3Capture, HasEachRoceFrameWithItsDscpAndMark) {
  const auto [result, frames] =
      capture_at_h0(kSmallIncast, {"policy.classes=[{name: a, dscp: 24}]"});
  uint64_t marked = 0;
  uint64_t cnps = 0;
  Bytes written;
  for (const std::vector<uint8_t>& bytes : frames) {
    const RoceFrame frame = decode_roce(bytes).value();
    ASSERT_TRUE(has_valid_checksums(bytes));
    const bool is_cnp = frame.opcode == kCongestionNotification;
    ASSERT_EQ(dscp_of(frame.tos), is_cnp ? 48 : 24);
    marked += ecn_of(frame.tos) == Ecn::congested ? 1 : 0;
    is_cnp ? void(++cnps) : void(written += Bytes(std::ssize(frame.payload)));
  }
  EXPECT_EQ(written, 4_MB);
  EXPECT_EQ(marked, result.fabric.ecn_marks);
  EXPECT_GT(cnps, 0);
}

TEST(Ns3Capture, HasInBandTelemetryAfterTheIpPacket) {
  const Captured captured = capture_at_h0(kOneFlow, {"policy.classes=[{name: a, cc: hpcc}]"});
  const std::vector<uint8_t>& first = captured.frames.at(0);
  ASSERT_TRUE(has_telemetry(first));
  EXPECT_EQ(first[first.size() - trailer_length(first)], 1);  // the count of hops
}

TEST(Ns3Capture, HasTheWorkloadsTcpSegments) {
  const Captured captured = capture_at_h0(kOneFlow, {"transport={kind: tcp, cc: dctcp}"});
  const std::vector<uint8_t>& first = captured.frames.at(0);
  EXPECT_EQ(captured.count(kIpv4), captured.frames.size());
  EXPECT_EQ(first.size(), 14 + 40 + 4096);
  EXPECT_EQ(IpProtocol{first[kIpProtocol]}, IpProtocol::tcp);
  EXPECT_EQ(first[kTos], tos_of(26, Ecn::capable));
  EXPECT_EQ(load_big_endian(first, kIpSource, 4), 0x0a000002);
}

TEST(Ns3Capture, GivesWhatHasNoWireFormatAnExperimentalEtherType) {
  for (const char* setup : {"transport.kind=uec", "transport.kind=infiniband",
                            "workloads=[{kind: all-reduce, algorithm: in-network, size: 1MB}]"}) {
    const Captured captured = capture_at_h0(kOneFlow, {setup});
    EXPECT_GT(captured.frames.size(), 1'000'000 / 4096) << setup;
    EXPECT_EQ(captured.count(0x88b5), captured.frames.size()) << setup;
  }
}

TEST(Ns3Capture, ThatCannotBeWrittenIsAnError) {
  const Ns3LosesAnEvent excused;
  Ns3Program program(kOneFlow);
  EXPECT_THROW(program.fabric.EnablePcapAll(source_path("no-such-folder/x")), RunError);
  program.fabric.EnablePcap("/dev/full", program.fabric.nics().Get(0), false, true);
  EXPECT_THROW(program.run(), RunError);
}

}  // namespace
}  // namespace weir::test
