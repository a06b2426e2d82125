#include <fmt/format.h>

#include "sim/simulated.h"
#include "weir/core/error.h"
#include "weir/core/workload/collectives/training.h"
#include "weir/formats/scenario_file.h"

namespace weir::test {
namespace {

class Programs : public ::testing::Test {
 protected:
  // 5 MB take about 100 us. The program's keys start at line 5.
  static std::string yaml_of(const std::string& keys) {
    return "topology: {kind: star, hosts: 4, rate: 400G}\ncalibration: ideal\nworkloads:\n- {kind: "
           "program,\n" +
           keys + "}";
  }
  static double microseconds(const std::string& keys) {
    return completion_us(simulated(yaml_of(keys)));
  }
  static Training::Settings settings_of(const std::string& keys) {
    return dynamic_cast<const Training&>(*scenario_of(yaml_of(keys)).workloads[0].pattern)
        .settings();
  }
  static void expect_refused(const std::string& keys, const std::string& pattern) {
    EXPECT_THAT([&] { scenario_of(yaml_of(keys)); },
                ::testing::ThrowsMessage<InputError>(::testing::ContainsRegex(pattern)));
  }
};

TEST_F(Programs, ASendBlocksOnlyIfItIsToldTo) {
  const auto with = [](const char* more) {
    return microseconds(fmt::format(
        "ranks: {{h0: [{{send: h1, size: 5MB{}}}, {{compute: 1ms}}], h1: [{{receive: h0}}]}}",
        more));
  };
  EXPECT_NEAR(with(""), 1000, 3);
  EXPECT_NEAR(with(", overlap: false"), 1107, 6);
}

TEST_F(Programs, BothStagesOfAPipelineMaySendAtOnce) {
  EXPECT_NEAR(microseconds(R"(ranks: {
      0: [{compute: 1ms}, {send: 1, size: 8B}, {compute: 1ms}, {send: 1, size: 8B},
          {receive: 1}, {compute: 1ms}, {receive: 1}, {compute: 1ms}],
      1: [{receive: 0}, {compute: 2ms}, {send: 0, size: 8B},
          {receive: 0}, {compute: 2ms}, {send: 0, size: 8B}]})"),
              6000, 25);
}

TEST_F(Programs, AStreamWaitsOnlyForItselfAndForAfter) {
  const auto with = [](const char* first, const char* second) {
    return microseconds(fmt::format(
        "ranks: {{0-1: [{{compute: 1ms, name: a}}, {{collective: all-reduce, size: 5MB, stream: s, "
        "name: b{}}}, {{compute: 50us{}}}]}}",
        first, second));
  };
  EXPECT_NEAR(with("", ", after: b"), 1050, 3);
  EXPECT_NEAR(with(", after: a", ""), 1110, 6);
  EXPECT_NEAR(with(", after: a", ", after: b"), 1160, 6);
  EXPECT_NEAR(with("", ", stream: cpu"), 1000, 3);
}

TEST_F(Programs, RanksShareAScriptAndStepsShareACall) {
  const Training::Settings settings = settings_of(R"(
      groups: {pairs: {stride: 2, parallelism: data}}, hosts: [h3, h2, h1, h0],
      ranks: {0-3: [{collective: all-gather, size: 1MB, group: pairs}, {compute: 1ms},
                    {collective: all-gather, size: 1MB, group: pairs}]})");
  ASSERT_EQ(settings.scripts.size(), 1);
  ASSERT_EQ(settings.calls.size(), 1);
  EXPECT_THAT(settings.calls[0].ranks, ::testing::ElementsAre(3, 2, 1, 0));
  EXPECT_EQ(settings.calls[0].collective.group_size, 2);
  EXPECT_EQ(settings.calls[0].parallelism, Parallelism::data);
}

TEST_F(Programs, APeerMayBeADistance) {
  EXPECT_NEAR(microseconds(R"(ranks: {0: [{send: +1, size: 5MB}],
      "1, 2": [{receive: -1}, {send: +1, size: 5MB}], 3: [{receive: -1}]})"),
              3 * 107, 12);
  expect_refused("ranks: {0-1: [{send: +1, size: 1B}]}", "there is no rank 2");
}

TEST_F(Programs, TagsLetMessagesPassEachOther) {
  EXPECT_NEAR(microseconds(R"(ranks: {
      0: [{send: 1, size: 5MB, tag: 7}, {send: 1, size: 8B}],
      1: [{receive: 0}, {compute: 1ms}, {receive: 0, tag: 7}]})"),
              1111, 6);
  expect_refused("ranks: {0: [{send: 1, size: 1B, tag: 2}], 1: []}", "add a receive with tag 2");
}

TEST_F(Programs, ASendIsCalibratedLikeAnyCall) {
  const std::string yaml = yaml_of("ranks: {h0: [{send: h1, size: 8B}], h1: [{receive: h0}]}");
  EXPECT_GT(completion_us(simulated(yaml, {"calibration=h100"})),
            completion_us(simulated(yaml)) + 3);
}

TEST_F(Programs, WhatCannotEndIsNamedWithItsLines) {
  expect_refused("ranks: {h0: [{collective: reduce, size: 1B}],\nh1: [{compute: 1ms}]}",
                 "s.yaml:5: .*add it to the steps of h1");
  expect_refused(
      "ranks: {h0: [{collective: reduce, size: 1B}, {collective: reduce, size: 2B}],\n"
      "h1: [{collective: reduce, size: 2B}, {collective: reduce, size: 1B}]}",
      "s.yaml:[56]: .*agree with the one at s.yaml:[56]");
  const std::string circle =
      "ranks: {h0: [{receive: h1}, {send: h1, size: 1B}],\nh1: [{receive: h0}, {send: h0, size: "
      "1B}]}";
  expect_refused(circle, "s.yaml:[56]: .*reorder this step or the one at s.yaml:[56]");
  // As a report opens a stored run.
  EXPECT_NO_THROW(
      formats::parse_scenario(yaml_of(circle), "s.yaml", {}, formats::Workloads::may_be_none));
}

TEST_F(Programs, SlipsAreRefused) {
  const std::string call = "collective: reduce, size: 1B";
  expect_refused("ranks: {0-1: [{" + call + ", after: x}]}", "no step above is named 'x'");
  expect_refused("ranks: {0-1: [{" + call + ", group: g}]}", "there is no group 'g'");
  expect_refused("ranks: {0-1: [{" + call + ", stream: s, overlap: true}]}",
                 "no effect on a stream");
  expect_refused("groups: {g: {}}, ranks: {0-1: [{" + call + "}]}", "no step uses this group");
  expect_refused("groups: {g: {members: 0-1}}, ranks: {0-2: [{" + call + ", group: g}]}",
                 "rank 2 is not in the group");
  expect_refused("groups: {g: {group_size: 2}}, ranks: {0-2: []}", "groups must be equal");
  expect_refused("ranks: {0-1: [], 1: []}", "rank 1 has two lists");
  expect_refused("ranks: {0-4: []}", "has 5 ranks, and its hosts have 4");
  expect_refused("placement: random, ranks: {h0: []}",
                 "no effect unless ranks are given by number");
}

}  // namespace
}  // namespace weir::test
