#include <gmock/gmock.h>

#include <algorithm>

#include "support/command_test.h"

namespace weir::test {
namespace {

using TheInstalledModule = CommandTest;

TEST_F(TheInstalledModule, BuildsTheExamplesAndTsharkDecodesTheirCaptures) {
  using ::testing::ContainsRegex;
  EXPECT_LT(std::ranges::count(text_of(source_path("ns3-scenarios/examples/beside_roce.cc")), '\n'),
            100);
  const Outcome built =
      shell("cmake --install " + binary_path("").string() +
            " --prefix prefix && cmake -G Ninja -B example -S prefix/share/weir/ns3-example"
            " -DCMAKE_PREFIX_PATH=$PWD/prefix && cmake --build example && prefix/bin/weir sim " +
            write("s.yaml", kOneFlow) + " -o out");
  ASSERT_EQ(built.status, 0) << built.output << built.errors;
  EXPECT_THAT(shell("example/plain_ns3").output,
              ContainsRegex("[1-9][0-9]* marked packets reached h0"));

  const Outcome ran = shell("example/beside_roce");
  ASSERT_EQ(ran.status, 0) << ran.errors;
  EXPECT_THAT(ran.output, ContainsRegex("with [1-9][0-9]* marks and 0 drops"));
  EXPECT_THAT(ran.output, ContainsRegex("TCP delivered [1-9][0-9]+ packets"));

  // The kinds of frame in a capture, one to a line.
  const auto kinds_at = [&](const std::string& host) {
    return shell("tshark -n -o ip.check_checksum:TRUE -r beside-roce-" + host +
                 "-0.pcap -T fields -E separator=, -e infiniband.bth.opcode -e ip.proto"
                 " -e ip.dsfield.dscp -e ip.dsfield.ecn -e ip.checksum.status -e macc.opcode"
                 " -e _ws.malformed | sort -u | sed 's/.*/<&>/'")
        .output;
  };
  const std::string at_receiver = kinds_at("h0");
  for (const char* kind : {"<7,17,26,2,1,,>",    // RoCE data
                           "<7,17,26,3,1,,>",    // and marked
                           "<17,17,26,0,1,,>",   // its ACK
                           "<129,17,48,2,1,,>",  // a CNP
                           "<,6,26,3,1,,>"})     // a marked TCP segment
    EXPECT_THAT(at_receiver, ::testing::HasSubstr(kind));
  const std::string at_sender = kinds_at("h4");
  EXPECT_THAT(at_sender, ::testing::HasSubstr("<,,,,,0x0101,>"));  // PFC
  EXPECT_THAT(at_receiver + at_sender, ::testing::Not(::testing::HasSubstr("Malformed")));
}

}  // namespace
}  // namespace weir::test
