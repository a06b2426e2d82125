#include "controller/rounds.h"
#include "weir/sdn-controller/planner.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Alarms : public Rounds {
 protected:
  void SetUp() override {
    configure({"policy.controller.kind=static"});
    planner.emplace(scenario);
  }

  // Such as "raised storm".
  std::vector<std::string> news_of(const Telemetry& telemetry) {
    std::vector<std::string> news;
    for (const Alert& alert : planner->decide(telemetry).alerts) {
      news.push_back((alert.raised ? "raised " : "cleared ") +
                     std::string(kAlertNames[static_cast<size_t>(alert.kind)]));
      text = alert.text;
    }
    return news;
  }

  QueueSample stuck() const {
    return {.port = port("leaf0-h0"), .depth = 300_KB, .watermark = 300_KB, .paused = 1_ms};
  }

  void raise_storm() {
    for (int round = 0; round < 4; ++round) ASSERT_THAT(news_of(next({stuck()})), IsEmpty());
    ASSERT_EQ(news_of(next({stuck()})), std::vector<std::string>{"raised storm"});
  }

  std::optional<sdn::Planner> planner;
  std::string text;
};

TEST_F(Alarms, MarksThatNeverAppearRaiseOne) {
  QueueSample silent = busy(0.8, 0.9);
  silent.marks = 0;
  for (int round = 0; round < 2; ++round) EXPECT_THAT(news_of(next({silent})), IsEmpty());
  EXPECT_EQ(news_of(next({silent})), std::vector<std::string>{"raised no_marks"});
  EXPECT_THAT(text, HasSubstr("leaf0-h0, class 'training', holds 1 MB, over its Kmax of 400 KB"));
  EXPECT_EQ(news_of(next({busy(0.8, 0.9)})), std::vector<std::string>{"cleared no_marks"});
}

TEST_F(Alarms, APauseCounterThatTheWatchdogFreezesIsNoRecovery) {
  raise_storm();
  const QueueSample discarding{.port = port("leaf0-h0"), .drops = 500, .watchdog = true};
  for (int round = 0; round < 20; ++round) EXPECT_THAT(news_of(next({discarding})), IsEmpty());
  EXPECT_EQ(news_of(next({busy(0, 0.1)})), std::vector<std::string>{"cleared storm"});
}

TEST_F(Alarms, ASilentSwitchNeitherProvesNorEndsAStorm) {
  const auto silence = [&] {
    Telemetry telemetry = next({});
    telemetry.silent = {view->owner(port("leaf0-h0"))};
    return news_of(telemetry);
  };
  news_of(next({stuck()}));
  std::vector<std::string> news;
  for (int round = 0; round < 10; ++round) std::ranges::move(silence(), std::back_inserter(news));
  EXPECT_EQ(news, std::vector<std::string>{"raised stale"});
  EXPECT_EQ(news_of(next({})), std::vector<std::string>{"cleared stale"});
  raise_storm();
  EXPECT_THAT(silence(), IsEmpty());
}

TEST_F(Alarms, PausesOfSeveralIntervalsInOneSampleAreNoStorm) {
  for (int round = 0; round < 10; ++round) {
    now += 1_ms;
    Telemetry telemetry = next({stuck()});
    telemetry.queues[0].span = 2_ms;
    EXPECT_THAT(news_of(telemetry), ::testing::Not(::testing::Contains("raised storm")));
  }
  EXPECT_THAT(text, HasSubstr("h0 is a slow receiver"));
}

}  // namespace
}  // namespace weir::test
