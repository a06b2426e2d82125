// Ctrl-C on the real command.
#include <csignal>
#include <fstream>

#include "studies/study_test.h"

namespace weir::test {
namespace {

// It would take many minutes.
constexpr const char* kLongIncast =
    "topology: {kind: star, hosts: 3}\n"
    "workloads: [{name: copy, kind: incast, senders: h1-h2, receiver: h0, size: 500GB}]\n"
    "expect: {drops: 0}\n";

class Interrupts : public StudyTest {
 protected:
  // The command's simulator, once that has begun the run and so catches signals.
  static pid_t running_simulator(const os::Process& command) {
    pid_t found = 0;
    os::Deadline(std::chrono::minutes(1))
        .wait_until(
            [&] {
              for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
                std::map<std::string, std::string> fields;
                std::ifstream status(entry.path() / "status");
                for (std::string name, value;
                     std::getline(status, name, '\t') && std::getline(status, value);)
                  fields[name] = value;
                if (fields["PPid:"] == std::to_string(command.pid()) && fields["Name:"] != "weir" &&
                    (std::stoull('0' + fields["SigCgt:"], nullptr, 16) >> (SIGTERM - 1) & 1) != 0)
                  found = std::stoi(fields["Pid:"]);
              }
              return found != 0;
            },
            "the simulator");
    return found;
  }

  // As a terminal does, to the whole group; or as `kill` does.
  Outcome interrupt(int signal, bool to_group, const Arguments& extra = {}) const {
    const auto command = start(command_line({"sim"}, kLongIncast, extra));
    running_simulator(*command);
    ::kill(to_group ? -command->pid() : command->pid(), signal);
    return finish(*command);
  }
};

TEST_F(Interrupts, CtrlCKeepsTheFiguresSoFarAndMarksThemPartial) {
  const Outcome outcome = interrupt(SIGINT, true);
  EXPECT_EQ(outcome.status, 128 + SIGINT) << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("These figures are partial: the run was interrupted at"));
  EXPECT_THAT(outcome.output, HasSubstr("No expectation counts as met."));
  EXPECT_EQ(figure("partial"), 1);
  EXPECT_GT(figure("duration_us"), 0);
  EXPECT_THAT(succeed("$WEIR report out >&2; cat out/report.html"), HasSubstr("are partial"));
  const Outcome replay = script("$WEIR replay out");
  EXPECT_EQ(replay.status, 2);
  EXPECT_THAT(replay.errors, HasSubstr("is partial"));
}

TEST_F(Interrupts, SigtermToTheCommandAloneEndsARunInNs3) {
  EXPECT_EQ(interrupt(SIGTERM, false, {"--engine", "ns3"}).status, 128 + SIGTERM);
  EXPECT_EQ(figure("partial"), 1);
  EXPECT_EQ(notes()["engine"], "ns3");
}

TEST_F(Interrupts, APartialRunLeavesAFinishedOneInPlaceUntilTheNextFinishes) {
  const std::string finished =
      succeed("cp s.yaml short.yaml; $WEIR sim s.yaml -o out >&2; cat out/result.json");
  EXPECT_THAT(interrupt(SIGINT, true).output, HasSubstr("out/partial/result.json"));
  EXPECT_EQ(text_of(path("out/result.json")), finished);
  EXPECT_EQ(figure("partial", "out/partial"), 1);
  succeed("$WEIR sim short.yaml -o out; test ! -e out/partial");
}

TEST_F(Interrupts, ASecondCtrlCDoesNotWaitForTheSimulator) {
  const auto command = start(command_line({"sim"}, kLongIncast));
  ::kill(running_simulator(*command), SIGSTOP);
  // Signals that come together count as one.
  os::Deadline().wait_until(
      [&] {
        ::kill(command->pid(), SIGINT);
        return command->exit_status().has_value();
      },
      "the command to end");
  EXPECT_EQ(finish(*command).status, 128 + SIGINT);
  EXPECT_FALSE(std::filesystem::exists(path("out/result.json")));
}

TEST_F(Interrupts, ASweepMakesAgainARunThatIsPartial) {
  succeed(R"(
    $WEIR sweep s.yaml -o out; cp out/results.csv whole.csv; rm out/sweep.db
    sed -i 's/"valid": true,/& "partial": true,/; s/"drops": 0/"drops": 7/' out/runs/*/result.json
    $WEIR sweep s.yaml -o out --force; cmp whole.csv out/results.csv)");
}

}  // namespace
}  // namespace weir::test
