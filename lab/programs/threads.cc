#include "weir/lab/programs/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>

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

bool is_running(int parent, const std::string& stat_file) {
  const os::Fd file(::openat(parent, stat_file.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> start{};
  const ssize_t length = ::read(file.get(), start.data(), start.size());
  // The state follows the name, which is in brackets and may have some itself.
  const std::string_view text(start.data(), static_cast<size_t>(std::max<ssize_t>(0, length)));
  const std::string_view rest = text.substr(text.rfind(')') + 1);
  return rest.starts_with(" R") || rest.starts_with(" D");
}

std::vector<pid_t> running_in(int parent, const std::string& process) {
  std::vector<pid_t> threads = numbers_in(parent, process + "/task");
  std::erase_if(threads, [&](pid_t thread) {
    return !is_running(parent, fmt::format("{}/task/{}/stat", process, thread));
  });
  return threads;
}

}  // namespace

std::vector<pid_t> running_threads(pid_t process) {
  return running_in(AT_FDCWD, fmt::format("/proc/{}", process));
}

HostThreads::HostThreads(pid_t holder)
    : proc_(os::check(::open(fmt::format("/proc/{}/root/proc", holder).c_str(),
                             O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                      "look at a host's processes")) {}

bool HostThreads::are_asleep() const {
  std::vector<pid_t> processes = numbers_in(proc_.get(), ".");
  // The latest are the likeliest to be running, and the first only reaps.
  for (; processes.size() > 1; processes.pop_back()) {
    if (!running_in(proc_.get(), std::to_string(processes.back())).empty()) return false;
  }
  return true;
}

}  // namespace weir::lab
