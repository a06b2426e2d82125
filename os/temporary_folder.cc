#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <random>
#include <vector>

#include "weir/os/checksum.h"
#include "weir/os/files.h"

namespace weir::os {
namespace fs = std::filesystem;
namespace {

// A lock on a file holds across the clients of NFS, and one on a folder does not.
constexpr const char* kOwnerLock = ".lock";
// Few, since some of these folders hold sockets, whose paths have to be short.
constexpr size_t kTagDigits = 6;
constexpr int kMostNamesTried = 100;

std::string with_check(const std::string& name) {
  return name + checksum_of(name).substr(0, kTagDigits);
}

bool has_check(const std::string& name) {
  return name.size() > kTagDigits && name == with_check(name.substr(0, name.size() - kTagDigits));
}

// Whoever comes first makes it, so a folder is never without one for its owner to wait on.
Fd open_owner_lock(const fs::path& folder) {
  return Fd(::open((folder / kOwnerLock).c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
}

bool is_unlinked(const Fd& file) {
  struct stat status {};
  return ::fstat(file.get(), &status) != 0 || status.st_nlink == 0;
}

// The lock goes last, so that nobody takes the folder while it is emptied.
void remove_locked(const fs::path& folder, Fd lock) {
  std::error_code ignored;
  for (const fs::path& entry : entries_of(folder)) {
    if (entry.filename() != kOwnerLock) fs::remove_all(entry, ignored);
  }
  ::unlink((folder / kOwnerLock).c_str());
  lock = Fd();  // NFS keeps a name for a file that is open
  ::rmdir(folder.c_str());
}

// In a shared folder such as /tmp, another user's is none of this one's business.
bool is_own_folder(const fs::path& folder) {
  struct stat status {};
  struct stat above {};
  return ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         ::stat(folder.parent_path().c_str(), &above) == 0 &&
         (status.st_uid == ::geteuid() || status.st_uid == above.st_uid);
}

fs::path cleared_tmpdir() {
  TemporaryFolder::remove_abandoned_in_tmpdir();
  return fs::temp_directory_path();
}

}  // namespace

TemporaryFolder::TemporaryFolder(std::string_view prefix)
    : TemporaryFolder(prefix, cleared_tmpdir()) {}

TemporaryFolder::TemporaryFolder(std::string_view prefix, const fs::path& parent) {
  std::random_device noise;
  for (int tries = 0; tries < kMostNamesTried; ++tries) {
    path_ = fs::absolute(parent) / with_check(fmt::format("{}{:06x}", prefix, noise() & 0xffffff));
    if (::mkdir(path_.c_str(), S_IRWXU) != 0) {
      if (errno == EEXIST) continue;
      break;
    }
    // Until it is locked it looks abandoned, and another process may be removing it.
    lock_ = open_owner_lock(path_);
    if (!lock_ && errno != ENOENT) {
      const int failure = errno;
      ::rmdir(path_.c_str());
      errno = failure;
      break;
    }
    // Some shared file systems have no locks, and there nothing counts as abandoned.
    if (lock_ && (::flock(lock_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
        !is_unlinked(lock_))
      return;
  }
  throw_errno("create a folder in " + parent.string());
}

TemporaryFolder::~TemporaryFolder() {
  if (lock_) remove_locked(path_, std::move(lock_));
}

void TemporaryFolder::remove_abandoned(std::string_view prefix, const fs::path& parent,
                                       const std::function<bool(const fs::path&)>& conclude) {
  for (const fs::path& folder : entries_of(parent)) {
    const std::string name = folder.filename();
    if (!name.starts_with(prefix) || !has_check(name) || !is_own_folder(folder)) continue;
    Fd lock = open_owner_lock(folder);
    if (lock && ::flock(lock.get(), LOCK_EX | LOCK_NB) == 0 && !is_unlinked(lock) &&
        (!conclude || conclude(folder)))
      remove_locked(folder, std::move(lock));
  }
}

void TemporaryFolder::remove_abandoned_in_tmpdir() {
  std::error_code absent;
  remove_abandoned("weir-", fs::temp_directory_path(absent));
}

}  // namespace weir::os
