// What commands print: the answer, a short table, each note once, and where to look next.
#include <string>

#include "studies/study_test.h"

namespace weir::test {
namespace {

class Terminal : public StudyTest {
 protected:
  // Standard error in its place, less the progress that comes before the answer.
  std::string shown(const std::string& command) const {
    return succeed("$WEIR " + command +
                   " 2>&1 | grep -vE '^(simulation |[0-9]+ runs|[0-9]+ of [0-9]+ done)'");
  }
  static auto has_lines(const std::string& first, const std::string& last) {
    return testing::MatchesRegex(first + "[^\n]*\n(.*\n)?" + last + "[^\n]*\n");
  }
  static size_t count_of(const std::string& words, const std::string& text) {
    size_t count = 0;
    for (size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
      ++count;
    return count;
  }
};

TEST_F(Terminal, ARunOpensWithItsAnswerAndLeavesOutRowsThatSayNothing) {
  const std::string text = shown("sim s.yaml -o 'my out'");
  EXPECT_THAT(text, has_lines("The job took [0-9]+ us, with no drops, [0-9]+ pause frames and ",
                              "See my out/result.json .*`weir explain 'my out'`"));
  EXPECT_THAT(text, HasSubstr("peak queue (KB)"));
  for (const char* nothing : {"  drops", "controller", "class training", "expectation"})
    EXPECT_THAT(text, Not(HasSubstr(nothing)));
  EXPECT_THAT(succeed("$WEIR report 'my out' >&2; cat 'my out/report.html'"),
              HasSubstr(text.substr(0, text.find('\n'))));

  write("calm.yaml", kOneFlow);
  EXPECT_THAT(shown("sim calm.yaml -o out"),
              testing::AllOf(HasSubstr("with no drops, pause frames or ECN marks.\n"),
                             Not(HasSubstr("weir explain"))));
}

TEST_F(Terminal, AFailureComesWithItsCauseBeforeTheTable) {
  EXPECT_THAT(
      shown("sim s.yaml -o out --set 'faults=[{kind: link-down, link: [h0, sw0], at: 10us}]'"),
      has_lines("The run failed.\nweir: simulation: the queue pair", "See .*weir explain out"));
}

TEST_F(Terminal, ManyWorkloadsAndSizesStayOnAScreen) {
  std::string yaml = "topology: {kind: star, hosts: 2}\nworkloads:\n";
  for (int i = 1; i <= 30; ++i)
    yaml += fmt::format(
        "- {{name: w{0}, kind: flows, flows: [{{src: h0, dst: h1, size: {0}KB}}]}}\n", i);
  write("many.yaml", yaml + "variants: {near: seed=1, far: topology.delay=5us}");
  const std::string run = shown("sim many.yaml -o out");
  EXPECT_THAT(run, testing::AllOf(testing::StartsWith("The 30 workloads ended within "),
                                  HasSubstr(" more figures of the workloads, in the report\n")));
  EXPECT_LT(count_of("\n", run), 40);
  EXPECT_LT(count_of("\n", shown("compare many.yaml --seeds 2")), 22);
  const std::string sizes = shown(
      "sim s.yaml -o out --set 'workloads=[{kind: all-reduce, size: {from: 1KiB, to: 4KiB, factor: "
      "2}}]'");
  EXPECT_THAT(sizes, testing::AllOf(testing::StartsWith("The job's 3 sizes ended within "),
                                    HasSubstr("busbw"), Not(HasSubstr("KiB (us)"))));
}

TEST_F(Terminal, AWarningIsSaidOnceForAllPortsSeedsAndVariants) {
  write("deadlock.yaml", shipped("pfc-deadlock"));
  EXPECT_EQ(count_of("found a storm", shown("sim deadlock.yaml -o run")), 1);
  write("slow.yaml", shipped("slow-receiver"));
  write("tight.yaml", "classes: [{name: training, ecn: {kmin: 20KB, kmax: 80KB}}]");
  const std::string text = shown("compare slow.yaml tight.yaml --seeds 3 -o out");
  EXPECT_EQ(count_of("is a slow receiver", text), 1) << text;
  EXPECT_THAT(text, has_lines("tight is worse than", "See out/report.html"));
}

TEST_F(Terminal, EachCommandOpensWithItsAnswerAndEndsWithWhereToLook) {
  EXPECT_THAT(shown("sweep s.yaml --vary $KMIN=10KB,20KB -o swept"),
              has_lines("Of 2 settings", "See swept/report.html"));
  EXPECT_THAT(shown("tune s.yaml --set workloads.copy.size=10KB --seeds 1 -o best.yaml"),
              has_lines("The best static setting", "The first is in best.yaml"));
  succeed("$WEIR sim s.yaml -o out");
  EXPECT_THAT(shown("explain out"), has_lines("1. Incast at sw0-h0", "See `weir report out`"));
  const std::string fabric = source_path("examples/fabric").string();
  const std::string imported = shown("import sonic " + fabric + " -o fabric.yaml");
  EXPECT_THAT(imported, has_lines("Wrote fabric.yaml, a topology", "  weir sim fabric.yaml"));
  EXPECT_EQ(count_of("'fec', 'lanes' in PORT", imported), 1) << imported;
  write("p.yaml", "classes: [{name: training, ecn: {kmin: 20KB, kmax: 80KB}}]");
  EXPECT_THAT(shown("export sonic p.yaml --from " + fabric + " -o change"),
              has_lines("6 of 6 switches change", "See change/summary.md"));
}

TEST_F(Terminal, OtherWordsForTheSameDecisionAreTheSameResult) {
  succeed(
      "$WEIR sim s.yaml -o out --set 'policy.controller={kind: adaptive, interval: 20us, delay: "
      "10us}'; "
      "grep -q 'goes from' out/decisions.csv; sed -i 's/goes from/went from/' out/decisions.csv");
  EXPECT_EQ(succeed("$WEIR replay out"), "The simulation gives the same result.\n");
  EXPECT_THAT(
      script("sed -i '2s/,applied,/,refused,/' out/decisions.csv; $WEIR replay out").output,
      has_lines("The simulation gives a different result:\n  decisions.csv differs from line 2",
                "Add -o DIR"));
}

TEST_F(Terminal, ARunOfMeasuredSizesGivesItsErrorAgainstThem) {
  const std::string job =
      "topology: {kind: star, hosts: 2}\nworkloads:\n- name: job\n  kind: all-reduce\n  size: [8B, "
      "1MB, 2MB, 4MB]\n";
  write("s.yaml", job);
  EXPECT_THAT(succeed("$WEIR sim s.yaml -o out"), Not(HasSubstr("Against the log")));
  const auto busbw = [&](const std::string& size) {
    return figure("workloads.job/" + size + ".busbw_GBps");
  };
  write("s.yaml",
        job + fmt::format(
                  "  measured_busbw_GBps: {{8B: 0.01, 1MB: {:.6f}, 2MB: {:.6f}, 4MB: {:.6f}}}\n",
                  1.01 * busbw("1MB"), 0.8 * busbw("2MB"), 1.05 * busbw("4MB")));
  EXPECT_THAT(succeed("$WEIR sim s.yaml -o out"),
              HasSubstr("the median error in time is 5.0%, over 3 sizes of 0.5 GB/s or more. The "
                        "worst is -20.0%, at 2MB."));
}

}  // namespace
}  // namespace weir::test
