#include "weir/core/results/figure_table.h"

#include <gmock/gmock.h>

#include <set>
#include <string>

#include "support/scenarios.h"
#include "weir/core/results/figure_name.h"
#include "weir/formats/results/figure_reference.h"
#include "weir/formats/results/metrics.h"
#include "weir/formats/scenario_file.h"

namespace weir::test {
namespace {

// "NAME"_figure compiles only where this finds a row.
TEST(FigureTable, AMisspeltNameHasNoRow) {
  for (const char* name : {"fabric.drops", "fabric.drops_by_reason.no_route", "flows.fct_us",
                           "workloads[].slowdown.to_1MB.p99"})
    EXPECT_NE(find_figure(name), nullptr) << name;
  for (const char* name : {"", "drops", "fabric.dorps", "fabric.drops.", "fabric.drops.p99",
                           "flows.fct_us.p999", "flows.slowdown.p99.all", "workloads.size_bytes"})
    EXPECT_EQ(find_figure(name), nullptr) << name;
}

TEST(FigureTable, APathHasItsItemsOwnNameWhateverIsInThat) {
  constexpr FigureName kTimes = "workloads[].fct_us"_figure;
  EXPECT_EQ(kTimes.of("v1.2"), "workloads.v1.2.fct_us");
  EXPECT_TRUE(kTimes.covers("workloads.v1.2.fct_us.p99"));
  EXPECT_TRUE(kTimes.covers("workloads.v1.2.fct_us.p99", "v1.2"));
  EXPECT_FALSE(kTimes.covers("workloads.v1.2.fct_us.p99", "v1"));
  EXPECT_FALSE(kTimes.covers("flows.fct_us.p99"));
  EXPECT_FALSE(kTimes.covers("workloads.fct_us.size_bytes"));
  EXPECT_TRUE(has_unit("workloads.wait_us.size_bytes", FigureUnit::bytes));
  EXPECT_FALSE(has_unit("seed", FigureUnit::count));
}

TEST(FigureTable, ANameIsInItOnceAndEndsInItsUnit) {
  std::set<std::string_view> names;
  for (const FigureRow& row : kFigureTable) {
    EXPECT_TRUE(names.insert(row.name).second) << row.name;
    EXPECT_EQ(row.name.ends_with("_us"), row.unit == FigureUnit::microseconds) << row.name;
    EXPECT_EQ(row.name.ends_with("_bytes"), row.unit == FigureUnit::bytes) << row.name;
    EXPECT_EQ(row.name.ends_with("_GBps"), row.unit == FigureUnit::gigabytes_per_s) << row.name;
  }
}

TEST(FigureTable, TheBandsOfSlowdownAreNamedAfterTheirSizes) {
  const auto bands = find_figure("flows.slowdown")->groups;
  for (size_t band = 0; band + 1 < kSizeBands.size(); ++band)
    EXPECT_EQ(bands[1 + band], "to_" + to_string(kSizeBands[band]));
  EXPECT_EQ(bands.back(), "over_" + to_string(kSizeBands[kSizeBands.size() - 2]));
}

TEST(FigureTable, AFigureIsNullIfUnknownAndLeftOutIfItDoesNotApply) {
  const formats::Metrics run = formats::Metrics::of_empty_run(
      formats::parse_scenario("topology: {kind: star, hosts: 2}\n"
                              "workloads: [{name: w, kind: incast, receiver: h0, size: 1KB}]",
                              "s.yaml")
          .scenario);
  EXPECT_EQ(run.values().at("fabric.drops"), 0.0);
  EXPECT_EQ(run.values().at("workloads.w.fct_us.p99"), std::nullopt);
  EXPECT_FALSE(run.values().contains("workloads.w.requests.completed"));
}

TEST(FigureTable, TheManualsReferenceIsUpToDate) {
  EXPECT_THAT(text_of(source_path("docs/reference/results.md")),
              ::testing::HasSubstr("\n\n" + formats::figure_reference() + '\n'))
      << "run ./dev generate";
}

}  // namespace
}  // namespace weir::test
