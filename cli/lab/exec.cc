#include <fmt/format.h>

#include <csignal>

#include "weir/cli/lab/commands.h"
#include "weir/cli/lab/running_lab.h"
#include "weir/formats/text/text.h"
#include "weir/lab/state/enter.h"

namespace weir::cli {

ExitStatus lab_exec_command(const Command& self, const Arguments& arguments) {
  po::options_description options = running_lab_options();
  auto add = options.add_options();
  add("env,e", po::value<Arguments>()->value_name("NAME=VALUE"), "set a variable; may be repeated");
  add("network-only",
      "enter only the host's network, and keep the machine's processes and files, /etc/hosts among "
      "them");
  const std::optional<Parsed> parsed = parse(self, arguments, options, -1, "host");
  if (!parsed) return ExitStatus::done;
  if (parsed->files.size() < 2)
    throw InputError("no command was given; write it like weir lab exec h0 -- bash");
  lab::EnterRequest request{.node = parsed->files.front(),
                            .command = {parsed->files.begin() + 1, parsed->files.end()},
                            .network_only = parsed->has("network-only"),
                            // A job in the background must leave the terminal alone.
                            .on_terminal = ::isatty(STDOUT_FILENO) != 0 &&
                                           ::isatty(STDERR_FILENO) != 0 &&
                                           ::tcgetpgrp(STDIN_FILENO) == ::getpgrp()};
  for (const std::string& text : parsed->list("env")) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw InputError(fmt::format("--env {} has no name or no value; write it like --env N=3",
                                   formats::in_quotes(text)));
    }
    request.environment[text.substr(0, equals)] = text.substr(equals + 1);
  }

  const lab::LabEntry lab = choose_lab(named_lab(*parsed, false));
  const int status = lab::run_on(lab, lab::call_lab(lab, lab::kStatusCall), std::move(request));
  // If it went down with its lab, this throws, and says why.
  if (status == 128 + SIGKILL) lab::call_lab(lab, lab::kStatusCall);
  return static_cast<ExitStatus>(status);
}

}  // namespace weir::cli
