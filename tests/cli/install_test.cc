#include <gmock/gmock.h>

#include <regex>

#include "support/command_test.h"
#include "support/help_text.h"

namespace weir::test {
namespace {

using ::testing::HasSubstr;

class Installed : public CommandTest {
 protected:
  void install(const std::string& options = "") const {
    const Outcome outcome =
        shell("cmake --install " + binary_path("").string() + " --prefix 'a prefix' " + options);
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
  }

  Outcome with_path(const std::string& script) const {
    return shell("PATH=\"$PWD/a prefix/bin:$PATH\"; " + script);
  }

  // What bash offers for the last word of `line`.
  std::string completions(const std::string& line) const {
    write("complete", R"(source "a prefix/share/bash-completion/completions/$1"
                         COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                         _weir "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
                         echo -n "${COMPREPLY[*]}")");
    return with_path("bash complete " + line).output;
  }

  void expect_documented(const std::string& command, const std::string& page) const {
    const size_t start = page.find(".SS " + command + '\n');
    ASSERT_NE(start, std::string::npos) << command;
    const std::string section = page.substr(start, page.find("\n.S", start) - start);
    const std::string offered = completions(command + " --") + ' ';
    for (const std::string& option : options_in(with_path(command + " --help").output)) {
      EXPECT_THAT(offered, HasSubstr(option + ' ')) << command;
      EXPECT_THAT(section, HasSubstr(option + "\\fI")) << command;
    }
  }
};

TEST_F(Installed, ItSimulatesFromAnyPrefixAndHoldsNoPathOfTheCheckout) {
  ASSERT_NO_FATAL_FAILURE(install("--strip"));
  for (const std::string& folder : {source_path("").string(), binary_path("").string()}) {
    // Only where a path begins, since a checkout at /weir would match share/weir/.
    const Outcome found = shell(R"(LC_ALL=C grep -rlP '(?<![\w./}-])\Q)" + folder + "' 'a prefix'");
    EXPECT_EQ(found.status, 1) << folder << " is in " << found.output << found.errors;
  }

  const Outcome outcome = shell(
      "mv 'a prefix' moved && moved/bin/weir sim moved/share/weir/scenarios/checkpoint.yaml -o "
      "out");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_GT(figure("ecn_marks"), 0);
  EXPECT_THAT(text_of(path("moved/share/weir/examples/iperf3/run")),
              HasSubstr("$here/../../../../bin/weir"));
}

TEST_F(Installed, TheBenchmarksAreLeftOutAndItSaysWhereTheyAre) {
  ASSERT_NO_FATAL_FAILURE(install("--component weir"));
  const Outcome outcome = with_path("weir bench round");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.errors, HasSubstr("in a checkout, run ./dev build"));
}

TEST_F(Installed, TheAgentsComponentStandsAloneAndItsUnitNamesThePrefix) {
  ASSERT_NO_FATAL_FAILURE(install("--component weir-agent"));
  EXPECT_EQ(shell("cd 'a prefix' && find . -type f -executable").output, "./bin/weir-agent\n");
  EXPECT_THAT(text_of(path("a prefix/lib/systemd/system/weir-agent.service")),
              HasSubstr("ExecStart=\"" + path("a prefix/bin/weir-agent") + "\" run "));
  EXPECT_EQ(completions("weir-agent de"), "detach");
}

TEST_F(Installed, TheManualAndCompletionHaveEveryCommandAndOption) {
  ASSERT_NO_FATAL_FAILURE(install());
  for (const std::string program : {"weir", "weir-agent"}) {
    const std::string page =
        std::regex_replace(text_of(path("a prefix/share/man/man1/" + program + ".1")),
                           std::regex(R"(\\&|\\(-))"), "$1");
    const Arguments commands = commands_in(with_path(program + " --help").output);
    EXPECT_GE(commands.size(), 5U);
    const std::string before = program + ' ';
    for (const std::string& command : commands) expect_documented(before + command, page);
  }
  EXPECT_EQ(completions("weir sim --se"), "--seed --set");
  EXPECT_EQ(completions("weir la"), "lab");
  EXPECT_EQ(completions("weir lab d"), "down");
  EXPECT_EQ(completions("weir export j"), "junos");
  EXPECT_EQ(completions("weir agent run --hardware o"), "off on");
  EXPECT_EQ(completions("weir lab exec h0 -- ls --"), "");
}

}  // namespace
}  // namespace weir::test
