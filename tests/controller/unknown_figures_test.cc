// A figure that a sample leaves out is unknown. Each test shows that a rule acts on the figure's
// being 0, and does not on its being left out.
#include <fmt/format.h>

#include "controller/rounds.h"
#include "weir/sdn-controller/planner.h"
#include "weir/sdn-controller/protocol/messages.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class UnknownFigures : public Rounds {
 protected:
  void configure(const Overrides& overrides) override {
    Rounds::configure(overrides);
    planner_.emplace(scenario);
  }

  // The reasons and alarms of a round that comes as a message, in which no queue has `of_queues`
  // and the first flow lacks `of_a_flow`.
  std::string play(std::vector<QueueSample> queues, const std::string& of_queues = "",
                   std::vector<FlowSample> flows = {}, const std::string& of_a_flow = "") {
    Telemetry telemetry = next(std::move(queues));
    telemetry.flows = std::move(flows);
    Json message = sdn::encode_telemetry(*view, telemetry);
    for (Json& queue : message["queues"]) queue.erase(of_queues);
    if (!message["flows"].empty()) message["flows"][0].erase(of_a_flow);
    const Plan plan = planner_->decide(sdn::decode_telemetry(*view, message));
    std::string text;
    for (const ThresholdChange& change : plan.thresholds) {
      text += change.reason + '\n';
      if (change.outcome == Outcome::applied) thresholds = change.after;
    }
    for (const FlowChange& change : plan.flows) text += change.reason + '\n';
    for (const Alert& alert : plan.alerts) {
      text += fmt::format("{} {}\n", alert.raised ? "raised" : "cleared",
                          kAlertNames[static_cast<size_t>(alert.kind)]);
    }
    return text;
  }

  // `run` plays rounds without the key that it is given.
  void expect_to_need(const Overrides& overrides, const std::vector<std::string>& keys,
                      const std::string& conclusion,
                      const std::function<std::string(const std::string& key)>& run) {
    configure(overrides);
    EXPECT_THAT(run(""), HasSubstr(conclusion));
    for (const std::string& key : keys) {
      configure(overrides);
      EXPECT_THAT(run(key), Not(HasSubstr(conclusion))) << "without " << key;
    }
  }

  FlowSample flow(QpId id, int from, int spine, int to, Rate rate) const {
    return {
        .id = id,
        .destination = port(fmt::format("h{}-leaf1", to)),
        .path = {port(fmt::format("h{}-leaf0", from)), port(fmt::format("leaf0-spine{}", spine)),
                 port(fmt::format("spine{}-leaf1", spine)), port(fmt::format("leaf1-h{}", to))},
        .sent = bytes_sent_in(1_ms, rate),
        .backlogged = true,
        .rate = rate};
  }

 private:
  std::optional<sdn::Planner> planner_;
};

TEST_F(UnknownFigures, WhatIsLeftOutOfAMessageIsLeftOutOfTheNext) {
  Telemetry telemetry = next({busy(0.2, 0.4)});
  telemetry.flows = {flow(1, 0, 0, 2, 50_Gbps)};
  const Json whole = sdn::encode_telemetry(*view, telemetry);
  for (const std::string key : sdn::kFigureKeys) {
    Json message = whole;
    size_t erased = message["queues"][0].erase(key) + message["flows"][0].erase(key);
    for (const char* other : {"kmin_bytes", "pmax", "pfc_alpha"})
      erased += key == "kmax_bytes" ? message["queues"][0].erase(other) : 0;
    EXPECT_GT(erased, 0) << key;
    EXPECT_EQ(sdn::encode_telemetry(*view, sdn::decode_telemetry(*view, message)), message) << key;
  }
}

TEST_F(UnknownFigures, TheAdaptiveTunerMarksLaterOnlyOnAWholeHistogram) {
  expect_to_need({}, {"waited_over", "packets", "marks", "watermark_bytes", "sent_bytes"},
                 "mark later",
                 [&](const std::string& key) { return play({busy(0.3, 0.35)}, key); });
}

TEST_F(UnknownFigures, ALateQueueThatMayHaveBeenPausedIsNotBlamed) {
  expect_to_need({}, {"paused_us"}, "mark earlier", [&](const std::string& key) {
    QueueSample half_used = busy(2, 3);
    half_used.sent = 6_MB;
    return play({half_used}, key);
  });
  configure({});
  EXPECT_THAT(play({busy(2, 3)}, "paused_us"), HasSubstr("mark earlier")) << "it sent throughout";
}

TEST_F(UnknownFigures, AlphaRisesOnlyIfThePoolHasRoomAndNoHostIsSlow) {
  expect_to_need({}, {"pool_used", "paused_us"}, "pause later", [&](const std::string& key) {
    return play({{.port = port("leaf0-h1"), .pausing = 200_us}}, key);
  });
}

TEST_F(UnknownFigures, TheBaselinesNeedTheirCounts) {
  const auto run = [&](const std::string& key) { return play({busy(0.3, 0.4)}, key); };
  expect_to_need({"policy.controller.kind=stepper"}, {"drops", "pause_frames"}, "points up", run);
  expect_to_need({"policy.controller.kind=free-buffer"}, {"pool_used"}, "follow the pool", run);
}

TEST_F(UnknownFigures, NoAlarmIsRaisedOrClearedByThem) {
  QueueSample unmarked = busy(0.8, 0.9);
  unmarked.marks = 0;
  const Overrides fixed{"policy.controller.kind=static"};
  expect_to_need(fixed, {"marks"}, "raised no_marks", [&](const std::string& key) {
    for (int round = 0; round < 2; ++round) play({unmarked}, key);
    return play({unmarked}, key);
  });
  expect_to_need(fixed, {"depth_bytes", "packets"}, "cleared no_marks",
                 [&](const std::string& key) {
                   for (int round = 0; round < 3; ++round) play({unmarked});
                   return play({busy(0, 0.1)}, key);
                 });
  expect_to_need(fixed, {"paused_us", "watchdog"}, "cleared storm", [&](const std::string& key) {
    for (int round = 0; round < 5; ++round)
      play({{.port = port("leaf0-h0"), .depth = 300_KB, .watermark = 300_KB, .paused = 1_ms}});
    return play({busy(0, 0.1)}, key);
  });
}

TEST_F(UnknownFigures, AChangeNeitherPassesNorFailsItsTrialOnThem) {
  const Overrides stepper{"policy.controller.kind=stepper"};
  const auto calm = [&](double least, double most) {
    QueueSample sample = busy(least, most);
    sample.marks = 0;
    return sample;
  };
  for (const std::string key : {"", "waited_over"}) {
    configure(stepper);
    play({busy(0.3, 0.4)});
    for (int round = 0; round < 4; ++round) play({calm(0.1, 0.2)}, key);
    play({calm(1.1, 1.3)});
    EXPECT_EQ(play({calm(1.1, 1.3)}).starts_with("roll back"), !key.empty());
  }
  // Late packets are no harm of the change if they may have been late before it.
  expect_to_need(stepper, {"waited_over"}, "roll back", [&](const std::string& key) {
    std::string said = play({busy(0.3, 0.4)}, key);
    for (int round = 0; round < 3; ++round) said += play({calm(1.1, 1.3)});
    return said;
  });
}

TEST_F(UnknownFigures, PacingNeitherResumesNorReleasesOnThem) {
  const Overrides pacing{"policy.controller.kind=static", "policy.controller.pacing=on"};
  expect_to_need(
      pacing, {"sent_bytes", "rate_bps", "limit_bps"}, "resume",
      [&](const std::string& key) { return play({}, "", {flow(1, 0, 0, 2, 10_Gbps)}, key); });
  expect_to_need(pacing, {"paused_us"}, "resume", [&](const std::string& key) {
    return play({{.port = port("leaf1-h2")}}, key, {flow(1, 0, 0, 2, 10_Gbps)});
  });
  // The first flow may be filling the link that the second seems to have to itself.
  expect_to_need(pacing, {"sent_bytes"}, "resume", [&](const std::string& key) {
    FlowSample idle = flow(1, 0, 0, 2, 100_Gbps);
    idle.sent = 0_B;
    return play({}, "", {idle, flow(2, 1, 0, 3, 10_Gbps)}, key);
  });
  expect_to_need(pacing, {"sent_bytes", "backlogged"}, "release", [&](const std::string& key) {
    FlowSample limited = flow(1, 0, 0, 2, 10_Gbps);
    limited.limit = 10_Gbps;
    limited.backlogged = false;
    return play({}, "", {limited}, key);
  });
}

TEST_F(UnknownFigures, NoFlowIsMovedOntoALinkOfUnknownLoad) {
  expect_to_need(
      {"policy.controller.kind=static", "policy.controller.placement=on"}, {"sent_bytes"}, "move",
      [&](const std::string& key) {
        FlowSample idle = flow(1, 0, 1, 3, 100_Gbps);
        idle.sent = 0_B;
        return play({}, "", {idle, flow(2, 0, 0, 2, 50_Gbps), flow(3, 1, 0, 3, 50_Gbps)}, key);
      });
}

}  // namespace
}  // namespace weir::test
