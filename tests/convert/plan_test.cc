#include "convert/switch_test.h"
#include "weir/core/config/buffer_plan.h"
#include "weir/core/topology/buffer_sizes.h"
#include "weir/formats/convert/cable.h"

namespace weir::test {
namespace {

struct VendorRow {
  std::string_view chip;
  int gbps;
  int metres;
  int64_t xoff;
};

// From the pg_profile_lookup.ini of each platform, in sonic-buildimage at commit 086b03bd70.
constexpr auto kVendorRows = std::to_array<VendorRow>({
    {"tomahawk3", 100, 5, 68'580},  // Dell Z9332F
    {"tomahawk3", 400, 40, 201'930},
    {"tomahawk3", 400, 2000, 1'498'092},
    {"tomahawk4", 10, 300, 103'378},  // Dell Z9664F
    {"tomahawk4", 100, 5, 129'032},
    {"tomahawk4", 400, 300, 817'372},
    {"tomahawk5", 200, 5, 224'536},  // Arista 7060X6, P32V128
    {"tomahawk5", 800, 300, 1'621'536},
    {"spectrum3", 25, 300, 41'984},  // NVIDIA SN4700, C128
    {"spectrum3", 400, 5, 115'712},
    {"spectrum3", 100, 1500, 366'592},
    {"spectrum4", 10, 40, 46'080},  // NVIDIA SN5600
    {"spectrum4", 800, 300, 1'150'976},
});

const Chip& chip_named(std::string_view name) {
  return *std::ranges::find(chips(), name, &Chip::name);
}

TEST(Headroom, ItIsWholeCellsWithinFifteenPercentAboveTheVendors) {
  for (const VendorRow& row : kVendorRows) {
    const Chip& chip = chip_named(row.chip);
    const Bytes own =
        size_headroom(chip, 1_Gbps * row.gbps, formats::time_of_cable(2 * row.metres), 9100_B)
            .total;
    EXPECT_THAT(own.over(Bytes(row.xoff)), AllOf(testing::Ge(1), testing::Le(1.15)))
        << row.chip << ' ' << row.gbps << ' ' << row.metres;
    EXPECT_EQ(own.count() % chip.cell.count(), 0);
  }
}

class PlanCommand : public SwitchTest {
 protected:
  Json plan(Arguments more, int status = 0) const {
    more.insert(more.begin(), {"plan", "--json", "--chip", "tomahawk5", "--rate", "400G"});
    const Outcome outcome = weir(more);
    EXPECT_EQ(outcome.status, status) << outcome.errors;
    return Json::parse(outcome.output);
  }
};

TEST_F(PlanCommand, ThePartsComeToTheBuffer) {
  const Json own =
      plan({"--cable", "5m", "--uplinks", "32", "--uplink-rate", "800G", "--uplink-cable", "300m"});
  EXPECT_EQ(own["ports"][0]["count"], 64);
  EXPECT_EQ(own["headroom_pool_bytes"], 64 * own["ports"][0]["headroom_bytes"].get<int>() +
                                            32 * own["ports"][1]["headroom_bytes"].get<int>());
  EXPECT_EQ(own["reserve_bytes"].get<int>() + own["headroom_pool_bytes"].get<int>() +
                own["pool_bytes"].get<int>(),
            own["buffer_bytes"]);
  EXPECT_EQ(own["lossless_fan_in"], 95);
}

TEST_F(PlanCommand, ItSaysHowManyClassesFitAndSharingCostsFanIn) {
  const Json tight = plan({"--cable", "300m", "--classes", "2"}, 3);
  EXPECT_EQ(tight["fits"], false);
  EXPECT_EQ(tight["most_lossless_classes"], 1);
  EXPECT_EQ(
      plan({"--cable", "300m", "--classes", "2", "--oversubscription", "4"})["lossless_fan_in"],
      32);
  EXPECT_THAT(weir({"plan", "--chip", "tomahawk5", "--rate", "400G", "--cable", "2000m"}).output,
              testing::StartsWith("It does not fit"));
}

TEST_F(PlanCommand, ThePlatformsOwnTableIsAFloor) {
  const std::string table = write("pg_profile_lookup.ini", "400000 40m 18796 0 612140 0 3556\n");
  EXPECT_EQ(plan({"--cable", "5m", table})["ports"][0]["headroom_bytes"], 612'140);
  EXPECT_THAT(
      weir({"plan", "--chip", "tomahawk5", "--rate", "400G", "--cable", "90m", table}).errors,
      HasSubstr("no row for 400Gbps and 90 m"));
  EXPECT_THAT(
      weir({"plan", "--chip", "tomahawk3", "--rate", "400G", "--cable", "5m", "--ports", "64"})
          .errors,
      HasSubstr("12.8 Tbps in all"));
}

// The plan's claim, tried with packets.
TEST_F(PlanCommand, ASimulatedChipCarriesThePlannedFanInWithoutAPause) {
  const int fan_in =
      plan({"--cable", "5m", "--ports", "32", "--buffer", "20MB"})["unpaused_fan_in"];
  const auto pauses = [&](int senders) {
    const Outcome outcome = run(
        {"sim"}, fmt::format("topology: {{kind: star, hosts: 32, rate: 400G, delay: 25ns, chip: "
                             "tomahawk5, buffer: 20MB, mtu: 9000}}\n"
                             "policy: {{classes: [{{name: a, pfc: {{alpha: 1}}}}]}}\nworkloads: "
                             "[{{kind: incast, receiver: h0, senders: h1-h{}, size: 500KB}}]",
                             senders));
    EXPECT_EQ(figure("fabric.drops"), 0) << outcome.errors;
    return figure("fabric.pause_frames");
  };
  EXPECT_EQ(pauses(fan_in), 0);
  EXPECT_GT(pauses(fan_in + 4), 0);
}

}  // namespace
}  // namespace weir::test
