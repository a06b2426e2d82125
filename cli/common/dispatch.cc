#include "weir/cli/common/dispatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "weir/formats/text/text.h"
#include "weir/os/entry_point.h"
#include "weir/os/wait.h"

namespace weir::cli {
namespace {

std::string overview(std::span<const Command> commands) {
  const std::string_view program = commands.front().program;
  std::string text = fmt::format("Usage: {} COMMAND [ARGUMENTS]\n\n", program);
  // The manual and the completion take two spaces for the end of a name.
  for (const Command& command : commands)
    text += fmt::format("  {:<12}  {}\n", command.name, command.summary);
  return text +
         fmt::format(
             "\n`{0} COMMAND --help` lists a command's options, and `{0} --version` the release.\n",
             program);
}

// Those whose names are `word` and another.
std::vector<std::string_view> group_of(std::span<const Command> commands, const std::string& word) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name.starts_with(word + ' ')) names.push_back(command.name);
  }
  return names;
}

[[noreturn]] void refuse_command(std::span<const Command> commands, const Arguments& arguments) {
  std::string given = arguments[0];
  std::vector<std::string_view> names = group_of(commands, given);
  if (names.empty()) {
    for (const Command& command : commands) names.push_back(command.name);
  } else if (arguments.size() == 1 || arguments[1].starts_with('-')) {
    throw InputError(fmt::format("{} needs a second word; use one of: {}",
                                 formats::in_quotes(given), fmt::join(names, ", ")));
  } else {
    given += ' ' + arguments[1];
  }
  throw InputError(fmt::format("unknown command {}; {}", formats::in_quotes(given),
                               formats::suggest(given, names)));
}

ExitStatus dispatch(std::span<const Command> commands, Arguments arguments) {
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview(commands));
    return ExitStatus::bad_input;
  }
  if (arguments[0] == "--version") {
    fmt::print("{} {}\n", commands.front().program, WEIR_VERSION);
    return ExitStatus::done;
  }
  const auto is_help = [](const std::string& word) {
    return word == "help" || word == "--help" || word == "-h";
  };
  const bool starts_with_help = is_help(arguments[0]);
  if (starts_with_help) arguments.erase(arguments.begin());
  for (const Command& command : commands) {
    Arguments words;
    boost::split(words, command.name, boost::is_space());
    if (!boost::starts_with(arguments, words)) continue;
    if (starts_with_help) return command.run(command, {"--help"});
    return command.run(command, Arguments(arguments.begin() + std::ssize(words), arguments.end()));
  }
  // The overview is also the help of a group, such as `lab`.
  const bool wants_help = starts_with_help || (arguments.size() == 2 && is_help(arguments[1]));
  if (!arguments.empty() && (!wants_help || group_of(commands, arguments[0]).empty()))
    refuse_command(commands, arguments);
  fmt::print("{}", overview(commands));
  return ExitStatus::done;
}

}  // namespace

int run_program(std::span<const Command> commands, const Arguments& arguments) {
  os::catch_interrupts();
  return os::run_main([&] { return dispatch(commands, arguments); });
}

}  // namespace weir::cli
