// The controller as it would run in production: through Redis, sFlow and the hosts' agents.
#include <gmock/gmock.h>

#include "support/command_test.h"

namespace weir::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// The tuner looks for 500 ms, and then tries its first change.
constexpr const char* kEndlessIncast = R"(calibration: ideal
topology: {kind: star, hosts: 3, rate: 1Gbps}
policy:
  classes: [{name: training, ecn: {kmin: 40KB, kmax: 160KB}}]
  controller: {kind: adaptive, telemetry: switch}
workloads: [{name: job, kind: incast, receiver: h0, size: 1GB}]
)";

class SonicLab : public LabTest {};

TEST_F(SonicLab, TheDemoMeetsItsObjectiveAndBeatsTheDefaultPolicy) {
  const Outcome outcome = run({"run"}, shipped("demo"));
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("Simulation and lab agree"));
  EXPECT_EQ(figure("classes.training.objective_met", "out/lab"), 1);
  EXPECT_GT(figure("moves", "out/lab"), 0);
  const double tuned = figure("duration_us", "out/lab");
  ASSERT_EQ(shell("$WEIR sim s.yaml --set policy=null -o default").status, 0);
  EXPECT_LT(tuned, 0.9 * figure("duration_us", "default"));
}

TEST_F(SonicLab, NicsAreTunedThroughTheirAgentsFiles) {
  const std::string look = "grep . $OVS_RUNDIR/h1.sys/class/net/eth0/ecn/roce_rp/rpg_ai_rate";
  const Outcome outcome =
      lab(kEndlessIncast, {"--set", "policy.controller.nic_tuning=on", "--set", "stop=700ms",
                           "--exec", "450ms " + look + " >" + path("before"), "--exec",
                           "650ms " + look + " >" + path("after")});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(text_of(path("before")), "5\n");
  EXPECT_EQ(text_of(path("after")), "10\n");
  EXPECT_EQ(figure("nic_changes"), 3);
}

TEST_F(SonicLab, FiveFaultsLoseNoPacketAndLeaveAValidPolicy) {
  const std::string config = "redis-cli -s $OVS_RUNDIR/sw0.redis -n 4 ";
  const std::string in_chip =
      "ovs-vsctl --bare --columns=external_ids find Queue external_ids:port=sw0-h0 >>" +
      path("chip");
  const auto kill_at = [](const std::string& time, const std::string& pid) {
    return time + " kill -KILL " + pid + "; sleep 0.1";
  };
  const Outcome outcome = lab(
      kEndlessIncast,
      {"--set", "stop=2800ms", "--restart-after", "200ms", "--set",
       "faults=[{kind: bad-telemetry, counters: reset, at: 1150ms}]",
       // The tuner's copy of this profile has the field too, so the switch drops it.
       "--exec", "0us " + config + "HSET 'WRED_PROFILE|CLASS3_1000M' no_such_field 1", "--exec",
       "720ms " + in_chip, "--exec", kill_at("750ms", "$(cat $OVS_RUNDIR/sw0.redis.pid)"), "--exec",
       kill_at("1350ms", "$(cat $OVS_RUNDIR/sw0.agent.pid)"), "--exec",
       kill_at("1850ms", "$WEIR_CONTROLLER_PID"), "--exec", "2750ms " + in_chip, "--exec",
       "2750ms " + config + "HMGET \"WRED_PROFILE|$(" + config +
           "HGET 'QUEUE|Ethernet0|3' wred_profile)\" green_min_threshold green_max_threshold >" +
           path("configured")});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, AllOf(HasSubstr("and reads back as 40 KB to 160 KB"),
                                    HasSubstr("the Redis of sw0 was started again"),
                                    HasSubstr("the agent of sw0 was started again"),
                                    HasSubstr("the controller was started again")));
  EXPECT_EQ(figure("drops") + figure("retransmissions"), 0);
  EXPECT_GT(figure("flows.delivered_bytes"), 0.95 * 2.8 * 125e6);
  EXPECT_THAT(shell("head -1 chip").output, HasSubstr("kmax=160000 kmin=40000"));
  // The last controller has changed them again, and the chip has what CONFIG_DB says.
  const std::string configured = shell("printf 'kmax=%s kmin=%s ' $(tac configured)").output;
  EXPECT_THAT(shell("tail -1 chip").output, HasSubstr(configured));
  EXPECT_THAT(shell("tail -1 out/decisions.csv").output,
              AllOf(::testing::StartsWith("2700000,"), HasSubstr(",applied,")));
}

}  // namespace
}  // namespace weir::test
