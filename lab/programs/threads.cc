#include "weir/lab/programs/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

namespace weir::lab {
namespace {

// Empty if the folder has gone.
std::vector<pid_t> numbers_in(int parent, const std::string& folder) {
  const int opened = ::openat(parent, folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  std::vector<pid_t> numbers;
  if (opened < 0) return numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> entries(::fdopendir(opened), ::closedir);
  while (const dirent* entry = entries ? ::readdir(entries.get()) : nullptr) {
    if (const pid_t number = std::atoi(entry->d_name); number > 0) numbers.push_back(number);
  }
  return numbers;
}

// Empty if the file has gone.
std::string start_of(int parent, const std::string& name) {
  const os::Fd file(::openat(parent, name.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> start{};
  const ssize_t length = ::read(file.get(), start.data(), start.size());
  return {start.data(), static_cast<size_t>(std::max<ssize_t>(0, length))};
}

enum class State : uint8_t { running, asleep, ended };

State state_of(int parent, const std::string& thread) {
  // The state follows the name, which is in brackets and may have some itself.
  const std::string stat = start_of(parent, thread + "/stat");
  const std::string rest = stat.substr(stat.rfind(')') + 1);
  if (rest.starts_with(" R") || rest.starts_with(" D")) return State::running;
  return rest.empty() || rest.starts_with(" Z") || rest.starts_with(" X") ? State::ended
                                                                          : State::asleep;
}

}  // namespace

std::vector<pid_t> running_threads(pid_t process) {
  std::vector<pid_t> threads = numbers_in(AT_FDCWD, fmt::format("/proc/{}/task", process));
  std::erase_if(threads, [&](pid_t thread) {
    return state_of(AT_FDCWD, fmt::format("/proc/{}/task/{}", process, thread)) != State::running;
  });
  return threads;
}

HostThreads::HostThreads(pid_t holder)
    : proc_(os::check(::open(fmt::format("/proc/{}/root/proc", holder).c_str(),
                             O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                      "look at a host's processes")) {}

bool HostThreads::are_asleep(const std::vector<pid_t>& starters) {
  std::vector<std::string> sleepers;
  const auto note_sleepers = [&](const std::string& process) {
    for (const pid_t number : numbers_in(proc_.get(), process + "/task")) {
      std::string thread = fmt::format("{}/task/{}", process, number);
      const State state = state_of(proc_.get(), thread);
      if (state == State::running) return false;
      if (state == State::asleep) sleepers.push_back(std::move(thread));
    }
    return true;
  };
  // A starter first, since its child may not yet be in the host.
  for (const pid_t starter : starters) {
    if (!note_sleepers(fmt::format("/proc/{}", starter))) return false;
  }
  // The latest are the likeliest to be running, and the first only reaps.
  for (std::vector<pid_t> processes = numbers_in(proc_.get(), "."); processes.size() > 1;
       processes.pop_back()) {
    if (!note_sleepers(std::to_string(processes.back()))) return false;
  }
  // A parent's state says that it sleeps while it reaps a child. This file waits to be sure, which
  // is slow, so it is read only when threads have come or gone.
  if (sleepers != last_sleepers_ && std::ranges::any_of(sleepers, [&](const std::string& thread) {
        return start_of(proc_.get(), thread + "/syscall").starts_with("running");
      }))
    return false;
  last_sleepers_ = std::move(sleepers);
  return true;
}

}  // namespace weir::lab
