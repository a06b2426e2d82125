#include <sstream>

#include "studies/study_test.h"

namespace weir::test {
namespace {

class Tutorial : public StudyTest {
 protected:
  // Each `sh` block runs, and prints the `text` blocks that follow it. Returns how many ran.
  int follow(const std::string& page) const {
    succeed(fmt::format("ln -s {} {} .; ln -s {} build", source_path("experiments").string(),
                        source_path("examples").string(), binary_path(".").string()));
    std::istringstream lines(text_of(source_path(page)));
    std::string printed;
    std::string variables = "sudo() { \"$@\"; }\n";
    int commands = 0;
    for (std::string fence; std::getline(lines, fence);) {
      if (fence != "```sh" && fence != "```text") continue;
      std::string block;
      for (std::string line; std::getline(lines, line) && line != "```";) block += line + '\n';
      if (fence == "```sh") {
        printed = succeed(variables + block);
        variables += succeed("sed -n '/^[A-Z]*=/p' " + write("block", block));
        ++commands;
        continue;
      }
      block.pop_back();
      std::ranges::replace(block, '\n', ' ');
      std::ranges::replace(printed, '\n', ' ');
      EXPECT_THAT(printed, HasSubstr(block));
    }
    return commands;
  }
};

TEST_F(Tutorial, ItsCommandsRunAndPrintWhatItSays) {
  require_lab();
  if (IsSkipped()) return;
  EXPECT_GE(follow("docs/guides/first-run.md"), 6);
}

TEST_F(Tutorial, ThePageOnTrainingGoesFromAModelToAChoiceOfTopology) {
  EXPECT_GE(follow("docs/reference/training.md"), 3);
}

TEST_F(Tutorial, ThePageOnFabricsGoesFromConfigurationsToATicket) {
  EXPECT_GE(follow("docs/guides/change-a-fabric.md"), 6);
}

TEST_F(Tutorial, TheJobsOfThePageOnTrainingAreValid) {
  const std::string page = text_of(source_path("docs/reference/training.md"));
  const std::string fence = "```yaml\n";
  int jobs = 0;
  for (size_t at = page.find(fence); at != std::string::npos; at = page.find(fence, at), ++jobs) {
    at += fence.size();
    const std::string job = page.substr(at, page.find("```", at) - at);
    EXPECT_NO_THROW(scenario_of("topology: {kind: rail-optimised, hosts: 8}\nworkloads:\n" + job));
  }
  EXPECT_GE(jobs, 2);
}

TEST_F(Tutorial, EachScenarioOfTheGalleryOpensWithAQuestionAndIsListed) {
  const std::string listed = text_of(source_path("experiments/scenarios/README.md"));
  for (const auto& file :
       std::filesystem::directory_iterator(source_path("experiments/scenarios"))) {
    if (file.path().extension() != ".yaml") continue;
    EXPECT_THAT(text_of(file.path()), testing::ContainsRegex("^# [^\n]*\\?")) << file;
    EXPECT_THAT(listed, HasSubstr(file.path().filename()));
  }
}

}  // namespace
}  // namespace weir::test
