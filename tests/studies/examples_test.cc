// The guides, the labs of examples/ and the ns-3 program have tests of their own.
#include <sstream>

#include "studies/study_test.h"

namespace weir::test {
namespace {

class Examples : public StudyTest {};

TEST_F(Examples, EachScenarioOfTheGalleryRuns) {
  for (const auto& file :
       std::filesystem::directory_iterator(source_path("experiments/scenarios"))) {
    if (file.path().extension() != ".yaml") continue;
    // At its full size that one takes half a minute.
    succeed(fmt::format("$WEIR sim {} -o out {}", file.path().string(),
                        file.path().stem() == "ring-1024" ? "--set topology.k=4" : ""));
  }
}

TEST_F(Examples, EachVariantOfTheRivalsRuns) {
  succeed("$WEIR compare " + source_path("experiments/scenarios/rivals.yaml").string() +
          " --seeds 2 -o out --set workloads.all-reduce.size=256KiB --set "
          "workloads.all-to-all.size=1MiB");
  EXPECT_THAT(column("status"), testing::AllOf(testing::SizeIs(32), testing::Each("ok")));
}

TEST_F(Examples, EachWholeScenarioInTheManualRuns) {
  std::filesystem::copy(source_path("examples/algorithm/dctcp.c"), path(""));
  std::istringstream lines(
      succeed("cd " + source_path("").string() + "; cat README.md docs/*.md docs/*/*.md"));
  int scenarios = 0;
  for (std::string fence; std::getline(lines, fence);) {
    if (fence != "```yaml") continue;
    std::string block = "\n";
    for (std::string line; std::getline(lines, line) && line != "```";) block += line + '\n';
    if (block.find("\ntopology:") == std::string::npos ||
        block.find("\nworkloads:\n") == std::string::npos)
      continue;
    // Only a lab runs commands, and its own tests do.
    const Outcome outcome = block.find("kind: command") != std::string::npos
                                ? weir({"check", write("commands.yaml", block)})
                                : run({"sim"}, block);
    EXPECT_EQ(outcome.status, 0) << block << outcome.errors;
    ++scenarios;
  }
  EXPECT_GE(scenarios, 3);
}

}  // namespace
}  // namespace weir::test
