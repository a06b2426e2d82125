#include "weir/os/trust.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <optional>
#include <set>

#include "weir/core/error.h"
#include "weir/os/staged_folder.h"

namespace weir::os {
namespace fs = std::filesystem;
namespace {

constexpr int kMostLinks = 40;  // as in the kernel, which then refuses the path itself

uid_t sudo_user_or_root() {
  uid_t user = 0;
  if (const char* text = std::getenv("SUDO_UID"))
    std::from_chars(text, text + std::strlen(text), user);
  return user;
}

// The working folder counts for root in a container, where a checkout is still its user's.
std::set<uid_t> trusted_owners() {
  std::set<uid_t> owners{0, sudo_user_or_root()};
  std::error_code gone;
  fs::path above;
  for (const fs::path& name : fs::current_path(gone)) {
    struct stat status {};
    if (::stat((above /= name).c_str(), &status) == 0) owners.insert(status.st_uid);
  }
  return owners;
}

// Looks at each name on the way that exists, since a link may lead through folders that neither
// end of it shows. Returns whether the path's own last name exists.
bool walk_names(const fs::path& path,
                const std::function<void(const fs::path& name, uid_t owner)>& look) {
  std::error_code failed;
  const fs::path whole = fs::absolute(path, failed);
  std::deque<fs::path> names(whole.begin(), whole.end());
  fs::path reached;
  std::optional<bool> has_last_name;
  for (int links = 0; !names.empty() && links <= kMostLinks;) {
    const fs::path next = (reached / names.front()).lexically_normal();
    names.pop_front();
    struct stat status {};
    const bool exists = ::lstat(next.c_str(), &status) == 0;
    if (names.empty() && !has_last_name) has_last_name = exists;
    if (exists) look(next, status.st_uid);
    if (exists && S_ISLNK(status.st_mode)) {
      const fs::path target = fs::read_symlink(next, failed);
      names.insert(names.begin(), target.begin(), target.end());
      ++links;
    } else {
      reached = next;
    }
  }
  return has_last_name.value_or(false);
}

}  // namespace

void require_trusted_path(const fs::path& path) {
  if (::geteuid() != 0) return;
  const std::set<uid_t> owners = trusted_owners();
  walk_names(path, [&](const fs::path& name, uid_t owner) {
    if (owners.contains(owner)) return;
    throw InputError(fmt::format(
        "{} belongs to user {}, who could turn what root does there against any file; choose a "
        "folder of your own, or if you trust that user, run this from inside one of theirs",
        name.string(), owner));
  });
}

bool require_not_squatted(const fs::path& path) {
  return walk_names(path, [](const fs::path& name, uid_t owner) {
    struct stat folder {};
    if (owner == 0 || owner == ::geteuid() || ::stat(name.parent_path().c_str(), &folder) != 0 ||
        (folder.st_mode & S_IWOTH) == 0 || owner == folder.st_uid ||
        trusted_owners().contains(owner))
      return;
    throw InputError(
        fmt::format("{} belongs to user {}, in a folder that everybody can write to; choose a "
                    "folder of your own",
                    name.string(), owner));
  });
}

void require_private_folder(const fs::path& folder, std::string_view option) {
  struct stat status {};
  if (::geteuid() == 0 && ::stat(folder.c_str(), &status) == 0) {
    if (status.st_uid != 0 && status.st_uid != sudo_user_or_root()) {
      throw InputError(fmt::format(
          "{} belongs to user {}, and root acts on what it holds; give {} a folder of root's",
          folder.string(), status.st_uid, option));
    }
    if ((status.st_mode & S_IWOTH) != 0 ||
        ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0)) {
      throw InputError(fmt::format(
          "other users can write to {}, and root acts on what it holds; give {} a folder that does "
          "not exist yet, or one of mode 700",
          folder.string(), option));
    }
  }
  require_trusted_path(folder);
}

void require_no_special_file(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  if ((!fs::is_symlink(status) && !fs::is_other(status)) || is_staging_link(path)) return;
  throw InputError(fmt::format(
      "{} is {}, which Weir did not put there; remove it, or put the real one in its place",
      path.string(), fs::is_symlink(status) ? "a link" : "a pipe, a device or a socket"));
}

}  // namespace weir::os
