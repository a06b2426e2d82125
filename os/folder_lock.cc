#include "weir/os/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <set>

#include "weir/os/wait.h"

namespace weir::os {
namespace {

// To make a large run's report takes the longest.
constexpr std::chrono::minutes kFolderTimeout{10};

std::set<std::pair<dev_t, ino_t>>& folders_held() {
  thread_local std::set<std::pair<dev_t, ino_t>> held;
  return held;
}

}  // namespace

FolderLock::Held::Held(Fd folder, Identity identity)
    : folder_(std::move(folder)), identity_(std::move(identity)) {
  folders_held().insert(identity_);
}

FolderLock::Held::~Held() {
  if (folder_) folders_held().erase(identity_);
}

FolderLock::FolderLock(const std::filesystem::path& folder,
                       std::span<const std::string_view> subfolders) {
  take(folder, 0);
  for (const std::string_view name : subfolders) take(folder / name, O_NOFOLLOW);
}

void FolderLock::take(const std::filesystem::path& folder, int flags) {
  Fd opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags));
  struct stat status {};
  if (!opened || ::fstat(opened.get(), &status) != 0) return;
  const Held::Identity identity{status.st_dev, status.st_ino};
  if (folders_held().contains(identity)) return;
  Deadline(kFolderTimeout)
      .wait_until(
          [&] { return ::flock(opened.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; },
          "another process to unlock " + folder.string());
  held_.emplace_back(std::move(opened), identity);
}

}  // namespace weir::os
