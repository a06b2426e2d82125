#include "weir/core/workload/collectives/script_check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "support/written_jobs.h"

namespace weir::test {
namespace {

using ::testing::ElementsAre;

std::optional<ScriptFault> fault_of(std::vector<Training::Call> calls,
                                    std::vector<Script> scripts) {
  return check_scripts(Training::Settings{std::move(calls), std::move(scripts), {}},
                       [](RankId rank) { return "r" + std::to_string(rank); });
}

TEST(ScriptCheck, NamesTheCallThatARankMakesOnceTooOften) {
  const ScriptFault fault =
      fault_of({call_among({0, 1, 2}, "all-reduce", 1_MB)},
               {{{0, 2}, {calling(0)}}, {{1}, {calling(0), computing(1_us), calling(0)}}})
          .value();
  EXPECT_EQ(fault.kind, ScriptFault::Kind::unmatched);
  EXPECT_THAT(fault.places, ElementsAre(TaskPlace{1, 1, 2}));
  EXPECT_EQ(fault.absent, 0);
  EXPECT_EQ(fault.sentence, "r1 makes its all-reduce of 1 MB 2 times, but r0 meets it only once");
}

TEST(ScriptCheck, NamesARankThatHasNoScript) {
  EXPECT_EQ(fault_of({call_among({4, 0}, "send", 1_KB)}, {{{0}, {calling(0)}}}).value().sentence,
            "r0 makes its receive of 1 KB once, but r4 never meets it");
}

TEST(ScriptCheck, FindsCollectivesInDifferentOrdersEvenOnStreamsOfTheirOwn) {
  const std::vector calls{call_among({0, 1, 2}, "all-reduce", 1_MB),
                          call_among({0, 1, 2}, "all-gather", 2_MB)};
  const ScriptFault fault = fault_of(calls, {{{0, 1}, {calling(0, 1), calling(1, 2)}},
                                             {{2}, {calling(1, 2), calling(0, 1)}}})
                                .value();
  EXPECT_EQ(fault.kind, ScriptFault::Kind::out_of_order);
  EXPECT_THAT(fault.places, ElementsAre(TaskPlace{0, 0, 0}, TaskPlace{2, 1, 0}));
  EXPECT_THAT(fault.sentence, ::testing::HasSubstr("and r2 with its all-gather of 2 MB"));
}

TEST(ScriptCheck, FollowsACircleAcrossStreamsAndLeavesOutWhoMerelyWaitsForIt) {
  const std::vector calls{call_among({1, 2}, "send", 1_KB), call_among({2, 3}, "send", 1_KB),
                          call_among({3, 1}, "send", 1_KB), call_among({3, 0}, "send", 1_KB)};
  std::vector<Script> scripts{{{0}, {calling(3)}},
                              {{1}, {calling(0, 1), computing(1_us, {0}), calling(2, 2, {1})}},
                              {{2}, {calling(1), calling(0)}},
                              {{3}, {calling(2), calling(1), calling(3)}}};
  const ScriptFault fault = fault_of(calls, scripts).value();
  EXPECT_EQ(fault.kind, ScriptFault::Kind::circle);
  EXPECT_EQ(fault.sentence,
            "r1 waits in its send of 1 KB for r2, and r2 waits in its send of 1 KB for r3, and r3 "
            "waits in its send of 1 KB for r1");
  scripts[1].tasks[2].after.clear();
  EXPECT_FALSE(fault_of(calls, scripts));
}

TEST(ScriptCheck, EqualCallsMeetEachOther) {
  const Training::Call call = call_among({0, 1}, "all-reduce", 1_MB);
  EXPECT_FALSE(fault_of({call, call}, {{{0}, {calling(0)}}, {{1}, {calling(1)}}}));
}

// Scripts meet in a circle, but their ranks do not.
TEST(ScriptCheck, AJobIsNotRefusedForWhatOnlyItsScriptsShow) {
  Training::Call pairs = call_among({0, 2, 1, 3}, "all-reduce", 1_KB);
  pairs.collective.group_size = 2;
  const Training::Call other = call_among({2, 3}, "all-gather", 1_KB, 1);
  EXPECT_FALSE(fault_of(
      {pairs, other},
      {{{0, 1}, {calling(0)}}, {{2}, {calling(0), calling(1)}}, {{3}, {calling(1), calling(0)}}}));
}

TEST(ScriptCheck, TakesNoLongerForMoreRanks) {
  std::vector<RankId> ranks(16'384);
  std::iota(ranks.begin(), ranks.end(), 0U);
  EXPECT_FALSE(fault_of({call_among(ranks, "all-reduce", 1_MB)},
                        {{ranks, std::vector(100'000, calling(0))}}));
}

}  // namespace
}  // namespace weir::test
