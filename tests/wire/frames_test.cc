#include <gtest/gtest.h>
#include <pcap/pcap.h>

#include "support/scenarios.h"
#include "weir/core/link/pfc.h"
#include "weir/core/wire/ip_frame.h"
#include "weir/core/wire/pause_frame.h"
#include "weir/core/wire/roce_frame.h"

namespace weir {
namespace {

using Frames = std::vector<std::vector<uint8_t>>;

Frames soft_roce_frames() {
  Frames frames;
  for (const auto& file :
       std::filesystem::directory_iterator(test::source_path("tests/data/wire"))) {
    if (file.path().extension() != ".pcap") continue;
    std::array<char, PCAP_ERRBUF_SIZE> error{};
    pcap_t* capture = pcap_open_offline(file.path().c_str(), error.data());
    if (capture == nullptr) throw std::runtime_error(error.data());
    pcap_pkthdr header{};
    while (const u_char* bytes = pcap_next(capture, &header)) {
      frames.emplace_back(bytes, bytes + header.caplen);
    }
    pcap_close(capture);
  }
  return frames;
}

TEST(RoceFrame, WritesTheSameBytesAsSoftRoce) {
  const Frames frames = soft_roce_frames();
  ASSERT_EQ(frames.size(), 81);
  for (const auto& captured : frames) {
    const std::optional<RoceFrame> frame = decode_roce(captured);
    ASSERT_TRUE(frame);
    std::vector<uint8_t> written;
    encode_roce(*frame, written);
    EXPECT_EQ(written, captured) << "opcode " << int{frame->opcode};
  }
}

TEST(RoceFrame, TheIcrcSurvivesMarkingButNotDamage) {
  for (auto bytes : soft_roce_frames()) {
    mark_congested(bytes);
    EXPECT_TRUE(has_valid_checksums(bytes));
    bytes[bytes.size() - 5] ^= 1;
    EXPECT_FALSE(has_valid_checksums(bytes));
  }
}

TEST(RoceFrame, ATruncatedFrameIsNotRead) {
  const std::vector<uint8_t> whole = soft_roce_frames().at(0);
  for (size_t length = 0; length < whole.size(); ++length) {
    EXPECT_FALSE(decode_roce(std::span(whole).first(length)));
  }
}

TEST(PauseFrame, HasThe8021QbbLayout) {
  Packet pause{.kind = PacketKind::flow_control, .controlled = 0x88};
  pause.set_header(PauseQuanta{0, 0, 0, 0xffff, 0, 0, 0, 0x0102});
  std::vector<uint8_t> bytes;
  encode_pause(pause, {2, 0, 0, 0, 0, 9}, bytes);
  std::vector<uint8_t> expected{1,    0x80, 0xc2, 0, 0, 1,    2, 0, 0, 0, 0, 9,
                                0x88, 8,    1,    1, 0, 0x88, 0, 0, 0, 0, 0, 0,
                                0xff, 0xff, 0,    0, 0, 0,    0, 0, 1, 2};
  expected.resize(60);
  EXPECT_EQ(bytes, expected);
  EXPECT_EQ(decode_pause(bytes).value().header_bytes, pause.header_bytes);
}

}  // namespace
}  // namespace weir
