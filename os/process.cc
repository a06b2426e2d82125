#include "weir/os/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "weir/core/error.h"
#include "weir/os/files.h"

namespace weir::os {
namespace {

constexpr int kCannotExecute = 127;

std::vector<std::string> environment_with(const std::map<std::string, std::string>& additions) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    if (!additions.contains(variable.substr(0, variable.find('=')))) variables.push_back(variable);
  }
  for (const auto& [name, value] : additions)
    variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

std::vector<char*> pointers_into(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Without pidfds this descriptor is -1, and a wait goes by slices.
Fd exit_event_of(pid_t pid) { return Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0))); }

// Runs between fork and exec, so it makes system calls only.
[[noreturn]] void become(const Command& command, pid_t parent, char** arguments, char** variables) {
  const auto redirect = [](int from, int to) { return from < 0 || ::dup2(from, to) >= 0; };
  const int input = command.input >= 0 ? command.input : ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  if ((command.shares_terminal || ::setsid() >= 0) &&
      (command.folder.empty() || ::chdir(command.folder.c_str()) == 0) &&
      ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent &&
      (command.network_namespace < 0 || ::setns(command.network_namespace, CLONE_NEWNET) == 0) &&
      redirect(input, STDIN_FILENO) && redirect(command.output, STDOUT_FILENO) &&
      redirect(command.errors, STDERR_FILENO) && std::signal(SIGPIPE, SIG_DFL) != SIG_ERR) {
    ::execve(arguments[0], arguments, variables);
  }
  ::_exit(kCannotExecute);
}

}  // namespace

Process::Process(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables = environment_with(command.environment);
  std::vector<char*> argument_pointers = pointers_into(arguments);
  std::vector<char*> variable_pointers = pointers_into(variables);
  const pid_t parent = ::getpid();
  pid_ = check(::fork(), "start " + arguments.front());
  if (pid_ == 0) become(command, parent, argument_pointers.data(), variable_pointers.data());
}

Process::~Process() {
  // The child is reaped only here, so its id cannot yet have passed to another process.
  ::kill(pid_, SIGKILL);
  ::kill(-pid_, SIGKILL);
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<int> Process::exit_status() const {
  siginfo_t info{};
  check(::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT),
        "look at a child process");
  if (info.si_pid == 0) return std::nullopt;
  return info.si_code == CLD_EXITED ? info.si_status : 128 + info.si_status;
}

Usage Process::usage() const {
  siginfo_t info{};
  rusage used{};
  // Only the system call has the last argument.
  check(::syscall(SYS_waitid, P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT, &used),
        "look at a child process");
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return {seconds(used.ru_utime) + seconds(used.ru_stime), 1_KiB * used.ru_maxrss};
}

int Process::wait(Deadline deadline, std::string_view awaited) const {
  const Fd exit_event = exit_event_of(pid_);
  while (!exit_status()) deadline.poll_slice(exit_event.get(), POLLIN, awaited);
  throw_if_interrupted();  // which may be why it ended
  return *exit_status();
}

std::optional<int> Process::await_exit(std::chrono::milliseconds bound) const noexcept {
  constexpr std::chrono::milliseconds kSlice{2};
  try {
    for (; !exit_status() && bound.count() > 0; bound -= kSlice) ::poll(nullptr, 0, kSlice.count());
    return exit_status();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

size_t wait_for_any(std::span<const Process* const> processes, Deadline deadline,
                    std::string_view awaited, const std::function<void()>& meanwhile) {
  const Fd any(check(::epoll_create1(EPOLL_CLOEXEC), "watch child processes"));
  std::vector<Fd> exit_events;
  for (const Process* process : processes) {
    epoll_event wanted{EPOLLIN, {}};
    ::epoll_ctl(any.get(), EPOLL_CTL_ADD,
                exit_events.emplace_back(exit_event_of(process->pid())).get(), &wanted);
  }
  for (;; deadline.poll_slice(any.get(), POLLIN, awaited)) {
    for (size_t i = 0; i < processes.size(); ++i) {
      if (!processes[i]->exit_status()) continue;
      throw_if_interrupted();  // which may be why it ended
      return i;
    }
    meanwhile();
  }
}

Captured capture(Command command, Deadline deadline) {
  const auto make_file = [] {
    return Fd(check(::memfd_create("captured", MFD_CLOEXEC), "hold a command's output"));
  };
  const auto text_of = [](const Fd& file) {
    return read_file(fmt::format("/proc/self/fd/{}", file.get()), 1_GB);
  };
  const Fd output = make_file();
  const Fd errors = make_file();
  command.output = output.get();
  command.errors = errors.get();
  const int status = Process(command).wait(deadline, command.arguments.front());
  return {status, text_of(output), text_of(errors)};
}

void replace_process(std::vector<std::string> arguments) {
  const std::vector<char*> pointers = pointers_into(arguments);
  ::execv(pointers.front(), pointers.data());
  throw_errno("run " + arguments.front());
}

std::optional<std::filesystem::path> find_program(std::string_view name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(std::string(path != nullptr ? path : "/usr/bin") +
                             ":/usr/local/sbin:/usr/sbin:/sbin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path program = std::filesystem::path(folder) / name;
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

std::filesystem::path need_program(std::string_view name, std::string_view package) {
  if (const std::optional<std::filesystem::path> found = find_program(name)) return *found;
  throw MissingFeature(fmt::format("{} was not found; install the package {}", name, package));
}

std::filesystem::path own_program(std::string_view path) {
  std::filesystem::path program =
      std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / path;
  if (::access(program.c_str(), X_OK) != 0) {
    throw MissingFeature(program.string() +
                         " is missing; install the package of Weir that has it, such as weir-sim, "
                         "weir-lab or weir-trace, or in a checkout run ./dev build");
  }
  return program;
}

}  // namespace weir::os
