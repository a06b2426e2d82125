// --engine and --threads, in each command that has them.
#include <utility>

#include "studies/study_test.h"
#include "weir/os/cores.h"

namespace weir::test {
namespace {

class EngineOptions : public StudyTest {
 protected:
  // As "native 2".
  std::string engine_of(const std::string& folder) const {
    const nlohmann::json record = notes(folder);
    return fmt::format("{} {}", record.value("engine", "none"), record.value("threads", 0));
  }
  std::string engine_of_row(size_t row) const { return engine_of("out/" + column("run").at(row)); }

  // bin/weir then has no ns-3, and its native engine notes the threads that it is offered.
  void install_spy() const {
    succeed("mkdir -p bin libexec/weir; cp $WEIR bin");
    write("libexec/weir/weir-sim",
          fmt::format("#!/bin/sh\necho $2 $3 >>{}\nexec {} \"$@\"\n", path("offers"),
                      binary_path("libexec/weir/weir-sim").string()));
    succeed("chmod +x libexec/weir/weir-sim");
  }
  std::string offers(const std::string& command) const {
    return succeed("rm -rf offers out; " + command + " -o out >/dev/null; uniq offers");
  }
};

TEST_F(EngineOptions, OnlyTheNotesSayWhatMadeARun) {
  const Outcome native = script("$WEIR sim s.yaml -o one; $WEIR report one");
  EXPECT_THAT(native.output + native.errors + text_of(path("one/run.json")) +
                  text_of(path("one/report.html")),
              Not(HasSubstr("ns-3")));
  EXPECT_THAT(script("$WEIR sim s.yaml --threads 3 -o three").errors, HasSubstr("on 3 threads"));
  EXPECT_THAT(script("$WEIR sim s.yaml --engine ns3 --threads 1 -o ns3").errors,
              HasSubstr("in ns-3"));
  EXPECT_EQ(engine_of("one"), "native 1");
  EXPECT_EQ(engine_of("three"), "native 3");
  EXPECT_EQ(engine_of("ns3"), "ns3 1");
  EXPECT_TRUE(notes("ns3")["versions"].contains("ns-3"));
  succeed("for other in three ns3; do diff -r -x run.json -x '*report.html*' one $other; done");
}

TEST_F(EngineOptions, APairHasNs3WhetherOrNotItsLabCanRun) {
  script("$WEIR run s.yaml --set workloads.copy.size=10KB -o out");
  EXPECT_EQ(engine_of("out/sim"), "ns3 1");
}

TEST_F(EngineOptions, TcpGoesToNs3WithNoOption) {
  EXPECT_THAT(script("$WEIR sim s.yaml --set transport.kind=tcp -o tcp").errors,
              HasSubstr("in ns-3"));
  EXPECT_EQ(engine_of("tcp"), "ns3 1");
  EXPECT_THAT(script("$WEIR sweep s.yaml --vary transport.kind=roce,tcp -o out").errors,
              HasSubstr("ns-3 makes 1 of the runs"));
  EXPECT_EQ(engine_of_row(0), "native 1");
  EXPECT_EQ(engine_of_row(1), "ns3 1");
}

TEST_F(EngineOptions, WhatCannotHaveItsEffectIsRefusedBeforeAnythingIsWritten) {
  for (const char* command : {"sim", "sweep", "tune"}) {
    for (const auto& [options, complaint] :
         {std::pair("--engine ns3 --threads 2", "ns-3 runs on one thread"),
          std::pair("--engine native --set transport.kind=tcp", "only ns-3 has"),
          std::pair("--threads 2 --set transport.kind=tcp", "leave out --threads"),
          std::pair("--engine ns-3", "did you mean 'ns3'"), std::pair("--threads 0", "use 1 to"),
          std::pair("--threads 100000", "use 1 to")}) {
      const Outcome outcome = script(fmt::format("$WEIR {} s.yaml {} -o out", command, options));
      EXPECT_EQ(outcome.status, 2) << command << ' ' << options;
      EXPECT_THAT(outcome.errors, HasSubstr(complaint));
      EXPECT_FALSE(std::filesystem::exists(path("out")));
    }
  }
}

TEST_F(EngineOptions, AReplayKeepsTheEngineUnlessAnotherIsNamed) {
  succeed(
      "$WEIR sim s.yaml --engine ns3 -o out; $WEIR replay out -o same;"
      "$WEIR replay out --engine native --threads 2 -o other");
  EXPECT_EQ(engine_of("same"), "ns3 1");
  EXPECT_EQ(engine_of("other"), "native 2");
}

TEST_F(EngineOptions, ASweepsRunsServeAnyThreadsButOnlyTheirOwnEngine) {
  const std::string sweep = "$WEIR sweep s.yaml --seeds 2 -o out";
  succeed(sweep + " --threads 2");
  EXPECT_EQ(engine_of_row(1), "native 2");
  EXPECT_THAT(script(sweep).errors, HasSubstr("with 2 made"));
  EXPECT_THAT(script(sweep + " --engine ns3").errors, Not(HasSubstr("already")));
  EXPECT_EQ(engine_of_row(1), "ns3 1");
  EXPECT_THAT(script(sweep + " --engine native").errors, HasSubstr("with 2 made"));
  EXPECT_EQ(engine_of_row(1), "native 2");
}

TEST_F(EngineOptions, RunsSideBySideShareTheCoresThatTheProcessMayUse) {
  install_spy();
  const int cores = os::usable_cores();
  const std::string all = fmt::format("up-to {}\n", cores);
  EXPECT_EQ(offers("bin/weir sim s.yaml"), all);
  EXPECT_EQ(offers("taskset -c $(taskset -pc $$ | grep -o '[0-9]*$') bin/weir sim s.yaml"),
            "up-to 1\n");
  EXPECT_EQ(offers("SLURM_CPUS_ON_NODE=1 bin/weir sim s.yaml"), "up-to 1\n");
  EXPECT_EQ(offers("bin/weir sweep s.yaml"), all);
  EXPECT_EQ(offers("bin/weir sweep s.yaml --seeds 2 --jobs 1"), all);
  EXPECT_EQ(offers(fmt::format("bin/weir sweep s.yaml --seeds {}", cores)), "up-to 1\n");
  EXPECT_EQ(offers("bin/weir sweep s.yaml --seeds 2 --threads 3"), "exactly 3\n");
}

TEST_F(EngineOptions, ALargeRunTakesMoreCoresByItself) {
  if (os::usable_cores() < 2) GTEST_SKIP() << "there is only one core";
  write("ring.yaml",
        "topology: {kind: leaf-spine, leaves: 16, spines: 2, hosts_per_leaf: 8}\n"
        "workloads: [{kind: all-reduce, size: 12MB}]\n");
  succeed("$WEIR sim ring.yaml -o out");
  EXPECT_GT(notes()["threads"].get<int>(), 1);
}

TEST_F(EngineOptions, OnlyNs3sOwnProgramLinksIt) {
  const auto libraries_of = [&](const char* program) {
    return succeed("ldd " + binary_path(program).string());
  };
  EXPECT_THAT(libraries_of("libexec/weir/weir-ns3"), HasSubstr("libns3"));
  EXPECT_THAT(libraries_of("libexec/weir/weir-sim") + libraries_of("bin/weir"),
              Not(HasSubstr("libns3")));
}

TEST_F(EngineOptions, TheBenchmarkTimesEachEngineAndNoticesIfTheyDiffer) {
  const std::string table = succeed("$WEIR bench engines s.yaml --baseline $WEIR --threads 1,3");
  for (const char* row : {"baseline", "native, 1 thread ", "native, 3 threads", "ns-3", "the same"})
    EXPECT_THAT(table, HasSubstr(row));

  install_spy();
  write("libexec/weir/weir-ns3",
        "#!/bin/sh\n\"${0%/*}/weir-sim\" \"$1\" exactly 1 && echo >>\"$1/result.json\"\n");
  succeed("chmod +x libexec/weir/weir-ns3; cp $WEIR-bench bin");
  const Outcome differing = script("bin/weir bench engines s.yaml");
  EXPECT_EQ(differing.status, 3);
  EXPECT_THAT(differing.errors, HasSubstr("differ on s.yaml"));
  EXPECT_THAT(succeed("bin/weir bench engines s.yaml --no-ns3"), Not(HasSubstr("ns-3")));
}

}  // namespace
}  // namespace weir::test
