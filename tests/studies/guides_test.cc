// In a guide, each `sh` block is run, and must print the `text` blocks that follow it. Commands
// that need real hardware, apt or a terminal go in `console` blocks, which are not run.
#include <algorithm>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "studies/study_test.h"

namespace weir::test {
namespace {

struct GuideStep {
  std::string commands;
  std::vector<std::string> quotes;
};

std::vector<std::string> guide_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(source_path("docs/guides"))) {
    if (file.path().extension() == ".md") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::string text_of_guide(const std::string& name) {
  return text_of(source_path("docs/guides/" + name + ".md"));
}

// A guide may wrap and indent what it quotes.
std::string with_single_spaces(const std::string& text) {
  std::istringstream words(text);
  std::string joined;
  for (std::string word; words >> word;) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

std::vector<GuideStep> steps_of_guide(const std::string& name) {
  std::istringstream lines(text_of_guide(name));
  std::vector<GuideStep> steps;
  for (std::string fence; std::getline(lines, fence);) {
    if (!fence.starts_with("```")) continue;
    std::string block;
    for (std::string line; std::getline(lines, line) && line != "```";) block += line + '\n';
    if (fence == "```sh") {
      steps.push_back({block, {}});
    } else if (fence == "```text" && !steps.empty()) {
      steps.back().quotes.push_back(with_single_spaces(block));
    } else {
      EXPECT_THAT(fence, testing::AnyOf("```console", "```yaml")) << "nothing checks\n" << block;
    }
  }
  return steps;
}

bool step_needs_root(const GuideStep& step) {
  return step.commands.find("sudo ") != std::string::npos ||
         step.commands.find("weir lab ") != std::string::npos;
}

class Guide : public StudyTest, public testing::WithParamInterface<std::string> {
 protected:
  // A lab outlives the shell that started it. The shell's other children end with its process
  // group.
  void TearDown() override { weir({"lab", "down", "--all"}); }

  // All in one shell, as a reader would, and in the folder that install.md has the reader make.
  Outcome follow(const std::vector<GuideStep>& steps) const {
    std::string text = fmt::format(R"sh(
      unset SUDO_UID SUDO_GID
      sudo() {{ "$@"; }}
      PATH=$(dirname "$WEIR"):$PATH
      ln -s '{}'/{{examples,experiments/scenarios,experiments/policies}} .
      )sh",
                                   source_path(".").string());
    for (size_t step = 0; step < steps.size(); ++step)
      text += fmt::format("exec >printed.{} 2>&1\n{}", step, steps[step].commands);
    return shell("exec bash -e " + write("guide.sh", text) + " </dev/null");
  }
};

TEST_P(Guide, ItsCommandsRunAndPrintWhatItSays) {
  const std::vector<GuideStep> steps = steps_of_guide(GetParam());
  ASSERT_FALSE(steps.empty());
  if (std::ranges::any_of(steps, step_needs_root)) require_lab();
  if (IsSkipped() || HasFatalFailure()) return;

  const Outcome outcome = follow(steps);
  std::string last_step = outcome.errors;
  for (size_t step = 0; step < steps.size(); ++step) {
    const std::string file = path(fmt::format("printed.{}", step));
    if (!std::filesystem::exists(file)) break;
    const std::string printed = text_of(file);
    for (const std::string& quote : steps[step].quotes)
      EXPECT_THAT(with_single_spaces(printed), HasSubstr(quote)) << steps[step].commands;
    last_step = steps[step].commands + printed;
  }
  EXPECT_EQ(outcome.status, 0) << last_step;
  EXPECT_THAT(weir({"lab", "status"}).output, HasSubstr("No lab is up"));
}

INSTANTIATE_TEST_SUITE_P(Each, Guide, testing::ValuesIn(guide_names()), [](const auto& guide) {
  std::string name = guide.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

class Guides : public StudyTest {};

TEST_F(Guides, TotalAtMostTwelveThousandWords) {
  const std::string words = succeed("cat " + source_path("docs/guides").string() + "/*.md | wc -w");
  EXPECT_THAT(std::stoi(words), testing::AllOf(testing::Gt(0), testing::Le(12'000)));
}

TEST_F(Guides, TheIndexLeadsToEveryPage) {
  const std::filesystem::path docs = source_path("docs");
  const std::string index = text_of(docs / "README.md");
  for (const auto& file : std::filesystem::recursive_directory_iterator(docs)) {
    const std::string page = file.path().lexically_relative(docs);
    if (!page.ends_with(".md") || page == "README.md") continue;
    EXPECT_THAT(index, HasSubstr("](" + page + ")"));
  }
}

TEST_F(Guides, TheJobsOfThePageOnTrainingAreValid) {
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

TEST_F(Guides, EachScenarioOfTheGalleryOpensWithAQuestionAndIsListed) {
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
