// mlx5's files in debugfs, and what of a policy a NIC cannot do.
#include "agent/hardware_test.h"

namespace weir::test {
namespace {

using ::testing::AllOf;

class DcqcnFiles : public HardwareTest {
 protected:
  static constexpr const char* kFolder = "sys/kernel/debug/mlx5/0000:3b:00.0/cc_params";

  void SetUp() override {
    HardwareTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    here(R"(mkdir -p sys/class/net/near sys/0000:3b:00.0/infiniband
            ln -s ../../../0000:3b:00.0 sys/class/net/near/device)");
  }

  // All of DCQCN's that the driver has, each with a value that no policy here gives it.
  void make_files() const {
    here(fmt::format(R"(mkdir -p new $(dirname {0})
      for file in rp_clamp_tgt_rate rp_clamp_tgt_rate_ati rp_time_reset rp_byte_reset rp_threshold rp_ai_rate \
        rp_max_rate rp_hai_rate rp_min_dec_fac rp_min_rate rp_rate_to_set_on_first_cnp rp_dce_tcp_g rp_dce_tcp_rtt \
        rp_rate_reduce_monitor_period rp_initial_alpha_value rp_gd np_min_time_between_cnps np_cnp_dscp \
        np_cnp_prio_mode np_cnp_prio; do echo 77 >new/$file; done; mv new {0})",
                     kFolder));
  }
  std::string files() const {
    return here(fmt::format("cd {}; grep . * | LC_ALL=C sort | tr '\\n' ' '", kFolder));
  }
};

TEST_F(DcqcnFiles, EveryOneIsSetAndWatched) {
  make_files();
  launch_on_nic("classes: [{name: training}]");
  EXPECT_EQ(
      files(),
      "np_cnp_dscp:48 np_cnp_prio:6 np_cnp_prio_mode:0 np_min_time_between_cnps:4 "
      "rp_ai_rate:5 rp_byte_reset:32767 rp_clamp_tgt_rate:0 rp_clamp_tgt_rate_ati:1 "
      "rp_dce_tcp_g:1019 rp_dce_tcp_rtt:1 rp_gd:11 rp_hai_rate:50 rp_initial_alpha_value:1023 "
      "rp_max_rate:0 rp_min_dec_fac:50 rp_min_rate:1 rp_rate_reduce_monitor_period:4 "
      "rp_rate_to_set_on_first_cnp:0 rp_threshold:1 rp_time_reset:300 ");
  EXPECT_EQ(call("status")["problems"], Json::array());
  write(std::string(kFolder) + "/rp_gd", "10\n");
  eventually([&] { return !problem("drift").empty(); }, "the drift");
  EXPECT_THAT(problem("drift"), HasSubstr("rp_gd is 10, and should be 11"));
  EXPECT_EQ(call("status")["is_healthy"], false);
}

TEST_F(DcqcnFiles, AValueOutOfRangeIsNeverWrittenAndIsAProblem) {
  make_files();
  launch_on_nic("classes: [{name: training, dcqcn: paper}]");
  EXPECT_THAT(files(), AllOf(HasSubstr("rp_byte_reset:32767 "), HasSubstr("monitor_period:1 ")));
  EXPECT_THAT(problem("unsupported"), AllOf(HasSubstr("byte_counter is out of the NIC's range"),
                                            HasSubstr("cut_period is out of")));
  push(
      "classes: [{name: training, dcqcn: {gain: 0.0001, alpha_period: 100ns, increase_period: 1s, "
      "hyper_step: 400Gbps, cnp_interval: 1s}}]");
  EXPECT_THAT(files(), AllOf(HasSubstr("tcp_g:1023 "), HasSubstr("tcp_rtt:1 "),
                             HasSubstr("time_reset:131071 "), HasSubstr("hai_rate:131071 "),
                             HasSubstr("between_cnps:4095 ")));
}

TEST_F(DcqcnFiles, AControllersTuningIsSetUntilTheNextPolicy) {
  make_files();
  here("mkdir -p sys/class/net/near/device/infiniband/mlx5_0/ports/1/hw_counters");
  write("sys/class/net/near/device/infiniband/mlx5_0/ports/1/hw_counters/rp_cnp_handled", "12\n");
  launch_on_nic("classes: [{name: training}]");
  Json tuning{{"additive_step_bps", 1'000'000'000},
              {"hyper_step_bps", 5'000'000'000},
              {"increase_period_us", 100},
              {"gain", 0.03125},
              {"alpha_period_us", 16}};
  call("dcqcn", {{"dcqcn", tuning}});
  EXPECT_THAT(files(), AllOf(HasSubstr("rp_ai_rate:1000 "), HasSubstr("rp_time_reset:100 ")));
  EXPECT_EQ(call("nic"),
            (Json{{"dcqcn", tuning}, {"hw_counters", {{"near", {{"rp_cnp_handled", 12}}}}}}));
  EXPECT_EQ(problem("drift"), "");
  tuning["gain"] = 7;
  EXPECT_THROW(call("dcqcn", {{"dcqcn", tuning}}), RunError);
  push("classes: [{name: other}]");
  EXPECT_THAT(files(), HasSubstr("rp_ai_rate:5 "));
  EXPECT_EQ(call("nic")["dcqcn"], nullptr);
}

TEST_F(DcqcnFiles, LockdownIsNamedAndIsNoDrift) {
  make_files();
  const std::string before = files();
  write("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
  EXPECT_THAT(dry_run("classes: [{name: training}]"), HasSubstr("lockdown"));
  launch_on_nic("");
  EXPECT_THAT(problem("unsupported"), HasSubstr("lockdown"));
  EXPECT_EQ(problem("drift"), "");
  EXPECT_EQ(files(), before);
}

TEST_F(DcqcnFiles, FilesThatAppearLateAreAProblemUntilThen) {
  launch_on_nic("classes: [{name: training}]");
  EXPECT_THAT(problem("unsupported"), HasSubstr("no files"));
  make_files();
  eventually([&] { return problem("unsupported").empty(); }, "the files to be found");
  EXPECT_THAT(files(), HasSubstr("rp_time_reset:300"));
}

TEST_F(DcqcnFiles, WhatTheNicCannotDoIsAProblem) {
  make_files();
  launch_on_nic("classes: [{name: training}]");
  for (const auto& [policy, words] : std::vector<std::pair<std::string, std::string>>{
           {"classes: [{name: a, max_rate: 1Gbps}]", "do not hold for hardware RDMA"},
           {"classes: [{name: a, cc: none}]", "cannot turn DCQCN off"},
           {"classes: [{name: a, dcqcn: {feedback: ack}}]", "dcqcn.feedback"},
           {"classes: [{name: a}, {name: b, dscp: 34, dcqcn: {min_rate: 9Mbps}}]", "one set"}}) {
    push(policy);
    EXPECT_THAT(problem("unsupported"), HasSubstr(words));
  }
}

class WithoutDcb : public AgentTest {};

TEST_F(WithoutDcb, PfcThatCannotBeSetIsAProblem) {
  launch("classes: [{name: training}]");
  const Outcome status = agent({"status"});
  EXPECT_EQ(status.status, 3);
  EXPECT_THAT(status.output, AllOf(HasSubstr("problem: near: it has no DCB, so PFC is not set"),
                                   Not(HasSubstr("No problems"))));
  push("classes: [{name: bulk, match: {udp_port: 5201}, dscp: 8, share: 10%}]");
  EXPECT_THAT(problem("unsupported"), AllOf(HasSubstr("share"), Not(HasSubstr("PFC"))));
  push("classes: [{name: bulk, match: {udp_port: 5201}, dscp: 8}]");
  EXPECT_EQ(problem("unsupported"), "");
}

}  // namespace
}  // namespace weir::test
