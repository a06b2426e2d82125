#include <gmock/gmock.h>

#include "support/command_test.h"
#include "support/own_algorithms.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

class OwnAlgorithmCommands : public CommandTest {
 protected:
  void expect_failure(const std::string& source, int status, const std::string& message) const {
    write("mine.c", source);
    const Outcome outcome = run({"sim"}, kOneFlowUnderMine);
    EXPECT_EQ(outcome.status, status) << source;
    EXPECT_THAT(outcome.errors, ::testing::ContainsRegex(message));
  }
};

TEST_F(OwnAlgorithmCommands, AParameterSetsTheRate) {
  write("mine.c", algorithm_with("out->rate_bps = RATE;"));
  const Outcome outcome =
      run({"sim"}, kOneFlowUnderMine, {"--set", "policy.classes.a.parameters.RATE=10Gbps"});
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  // 244 gaps after full frames, and a round trip.
  EXPECT_NEAR(figure("duration_us"), 244 * 4178 * 8 / 10e3 + 4, 0.5);
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

TEST_F(OwnAlgorithmCommands, WhatWillNotCompileForBothIsNamedByItsLine) {
  expect_failure(algorithm_with("out->rate = 1;"), 2, "mine.c:4: no member named 'rate'");
  expect_failure(algorithm_with("out->rate_bps *= 0.7;"), 2, "mine.c:4: eBPF has no floating");
  expect_failure(algorithm_with("s->count = (long)in->now_ns / (long)s->count;"), 2,
                 "mine.c:4: eBPF has no signed division");
  expect_failure(algorithm_with("s->count = ++calls;", "static int calls;"), 2,
                 "mine.c:2: 'calls' is a global variable");
  expect_failure(algorithm_with("s->count = ++__calls;", "static int __calls;"), 2,
                 "mine.c:2: '__calls' is a global variable");
  expect_failure(algorithm_with("s->count = ++*calls;", "static int* const calls = (int[]){0};"), 2,
                 "mine.c.* is a global variable");
  expect_failure(algorithm_with("s->count = rand();", "int rand(void);"), 2,
                 "mine.c:4: 'rand' is not defined");
  expect_failure("#include <stdio.h>\n", 2, "mine.c:1: 'stdio.h' file not found");
  expect_failure("struct state { int a; };\n", 2, "mine.c: .*it must define");
  expect_failure("struct state { char a[257]; };\n", 2, "mine.c: `struct state` has over 256");
}

TEST_F(OwnAlgorithmCommands, ACrashOrAnEndlessLoopEndsTheRunWithItsLine) {
  expect_failure(algorithm_with("out->rate_bps /= s->count;"), 1, "mine.c:4: .*division by zero");
  expect_failure(algorithm_with("s->table[in->sent_packets] = 1;"), 1,
                 "mine.c:4: at .*outside its array");
  expect_failure(algorithm_with("while (s->count != 1) s->count += 2;"), 1,
                 "mine.c:4: .*a loop has not ended");
  expect_failure(algorithm_with("s->count = s->pointer[9];"), 1, "mine.c:4: .*check the pointer");
  expect_failure(algorithm_with("s->count = f(s->count + 3);",
                                "static __u64 f(__u64 n) { return n ? f(n + 2) ^ f(n + 4) : 1; }"),
                 1, "mine.c:2: .*calls itself");
}

TEST_F(OwnAlgorithmCommands, CheckCompilesAndPassesOnWarnings) {
  write("s.yaml", kOneFlowUnderMine);
  write("mine.c", algorithm_with("int spare;"));
  const Outcome outcome = weir({"check", path("s.yaml")});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("mine.c:4: unused variable 'spare'"));
  write("mine.c", algorithm_with("int spare"));
  EXPECT_EQ(weir({"check", path("s.yaml")}).status, 2);
}

TEST_F(OwnAlgorithmCommands, WithoutClangTheMachineLacksSomething) {
  write("s.yaml", kOneFlowUnderMine);
  write("mine.c", algorithm_with(""));
  for (const std::string command : {"check s.yaml", "sim s.yaml -o out"}) {
    const Outcome outcome = shell("PATH=$SCRATCH $WEIR " + command);
    EXPECT_EQ(outcome.status, 4);
    EXPECT_THAT(outcome.errors, HasSubstr("install the package clang"));
  }
}

TEST_F(OwnAlgorithmCommands, TheAgentRefusesWhatItCannotRunAndExportsSaySo) {
  for (const std::string cc : {"absent.c", "hpcc"}) {
    const std::string policy =
        write("p.yaml", "classes:\n- {name: a, pfc: {headroom: 90KB}, cc: " + cc + "}");
    const Outcome outcome = weir({"agent", "run", "--policy", policy, "--dev", "lo", "--dry-run"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, ::testing::ContainsRegex("p.yaml:2: .*use dcqcn or none"));
  }
  for (const char* format : {"sonic", "nvue", "eos", "dcb"}) {
    EXPECT_THAT(weir({"export", format, path("p.yaml")}).errors, HasSubstr("class 'a': cc hpcc"))
        << format;
  }
  EXPECT_THAT(weir({"check", path("p.yaml")}).output, ::testing::Not(HasSubstr("never marks")));
}

}  // namespace
}  // namespace weir::test
