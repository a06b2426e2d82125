#include "weir/cli/common/dispatch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>

#include "weir/formats/text/text.h"
#include "weir/os/entry_point.h"
#include "weir/os/wait.h"

namespace weir::cli {
namespace {

std::string overview(std::span<const CommandGroup> groups) {
  const std::string_view program = groups.front().commands.front().program;
  std::string text = fmt::format("Usage: {} COMMAND [ARGUMENTS]\n", program);
  for (const CommandGroup& group : groups) {
    text += fmt::format("\n{}:\n", group.heading);
    // The manual and the completion take two spaces for the end of a name.
    for (const Command& command : group.commands)
      text += fmt::format("  {:<12}  {}\n", command.name, command.summary);
  }
  return text +
         fmt::format(
             "\n`{0} COMMAND --help` lists a command's options, and `{0} --version` the release.\n",
             program);
}

// Those whose names are `word` and another.
std::vector<std::string_view> names_under(std::span<const Command> commands,
                                          const std::string& word) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name.starts_with(word + ' ')) names.push_back(command.name);
  }
  return names;
}

[[noreturn]] void refuse_command(std::span<const Command> commands, const Arguments& arguments) {
  std::string given = arguments[0];
  std::vector<std::string_view> names = names_under(commands, given);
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

ExitStatus dispatch(std::span<const CommandGroup> groups, Arguments arguments) {
  std::vector<Command> commands;
  for (const CommandGroup& group : groups)
    commands.insert(commands.end(), group.commands.begin(), group.commands.end());
  if (arguments.empty()) {
    fmt::print(stderr, "{}", overview(groups));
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
  // The overview is also the help of a first word, such as `lab`.
  const bool wants_help = starts_with_help || (arguments.size() == 2 && is_help(arguments[1]));
  if (!arguments.empty() && (!wants_help || names_under(commands, arguments[0]).empty()))
    refuse_command(commands, arguments);
  fmt::print("{}", overview(groups));
  return ExitStatus::done;
}

}  // namespace

int run_program(std::span<const CommandGroup> groups, const Arguments& arguments) {
  os::catch_interrupts();
  return os::run_main([&] { return dispatch(groups, arguments); });
}

int run_program(std::span<const Command> commands, const Arguments& arguments) {
  const std::array groups{CommandGroup{"Commands", commands}};
  return run_program(groups, arguments);
}

}  // namespace weir::cli
