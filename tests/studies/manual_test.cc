#include <gtest/gtest.h>

#include <cctype>

#include "support/command_test.h"
#include "support/help_text.h"

namespace weir::test {
namespace {

class Manual : public CommandTest {
 protected:
  // Those that name the command or its group, since elsewhere an option may be another command's.
  static std::string pages_about(const std::string& command) {
    const std::string name = "weir " + command.substr(0, command.find(' '));
    std::string pages;
    for (const auto& file : std::filesystem::recursive_directory_iterator(source_path("docs"))) {
      if (file.path().extension() != ".md") continue;
      const std::string page = text_of(file.path());
      if (has_word(page, name)) pages += page;
    }
    return pages;
  }

  // So that --seeds does not pass for --seed.
  static bool has_word(const std::string& text, const std::string& word) {
    for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
      const char next = text[at + word.size()];
      if (next != '-' && std::isalnum(static_cast<unsigned char>(next)) == 0) return true;
    }
    return false;
  }
};

TEST_F(Manual, ItsLinksLeadToPagesAndHeadingsThatExist) {
  const Outcome outcome = shell("cd " + source_path("").string() + R"sh(
    for page in README.md docs/*.md docs/*/*.md experiments/scenarios/*.md; do
      grep -o ']([^):]*)' "$page" | tr -d '])(' | while IFS='#' read -r file heading; do
        target=$(dirname "$page")/${file:-$(basename "$page")}
        echo checked >&2
        test -e "$target" || echo "$page: $file"
        test -z "$heading" || sed -n 's/^##* //p' "$target" | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-' |
          grep -qx -e "$heading" || echo "$page: $file#$heading"
      done
    done)sh");
  EXPECT_EQ(outcome.output, "");
  EXPECT_GT(std::ranges::count(outcome.errors, '\n'), 100);
}

TEST_F(Manual, NamesEveryCommandAndEachOfItsOptions) {
  const std::string index = text_of(source_path("docs/reference/commands.md"));
  size_t options = 0;
  Arguments commands = commands_in(weir({"--help"}).output);
  commands.insert(commands.end(), {"bench tuners", "bench lab", "bench agent", "bench round"});
  for (const std::string& command : commands) {
    EXPECT_TRUE(has_word(index, "weir " + command) ||
                has_word(index, '`' + command.substr(command.find(' ') + 1) + '`'))
        << "docs/reference/commands.md lacks weir " << command;
    const Outcome help = shell("\"$WEIR\" " + command + " --help");
    EXPECT_EQ(help.status, 0) << command;
    const std::string pages = pages_about(command);
    for (const std::string& option : options_in(help.output)) {
      ++options;
      EXPECT_TRUE(has_word(pages, option))
          << "no page of docs/ about weir " << command << " has " << option;
    }
  }
  EXPECT_GT(options, 100U) << "the form of --help has changed";
}

}  // namespace
}  // namespace weir::test
