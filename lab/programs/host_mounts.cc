#include "weir/lab/programs/host_mounts.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include <future>
#include <map>
#include <vector>

#include "weir/os/fd.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

constexpr const char* kMounting = "give a host the files of its RDMA devices";

os::Fd clone_tree(const fs::path& path) {
  return os::Fd(os::check(
      ::open_tree(AT_FDCWD, path.c_str(), OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE),
      kMounting));
}

void attach_tree(const os::Fd& tree, const fs::path& path) {
  os::check(::move_mount(tree.get(), "", AT_FDCWD, path.c_str(), MOVE_MOUNT_F_EMPTY_PATH),
            kMounting);
}

// One name in a folder, kept while the folder is covered.
struct KeptEntry {
  explicit KeptEntry(fs::path its_path) : path(std::move(its_path)) {
    os::check(::lstat(path.c_str(), &status), kMounting);
    if (S_ISLNK(status.st_mode)) {
      link = fs::read_symlink(path);
    } else if (!is_device()) {
      tree = clone_tree(path);
    }
  }

  // /dev/ptmx finds its terminals beside it, which a mount of it would not.
  bool is_device() const { return S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode); }

  void restore() const {
    if (S_ISLNK(status.st_mode)) return fs::create_symlink(link, path);
    const mode_t mode = is_device() ? status.st_mode : S_IFREG;
    os::check(S_ISDIR(status.st_mode) ? ::mkdir(path.c_str(), 0)
                                      : ::mknod(path.c_str(), mode, status.st_rdev),
              kMounting);
    if (tree) return attach_tree(tree, path);
    os::check(::chown(path.c_str(), status.st_uid, status.st_gid), kMounting);
  }

  fs::path path;
  struct stat status {};
  fs::path link;
  os::Fd tree;
};

void cover_with_copy(const fs::path& folder) {
  std::vector<KeptEntry> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    entries.emplace_back(entry.path());
  os::check(::mount("tmpfs", folder.c_str(), "tmpfs", MS_NOSUID, "mode=755"), kMounting);
  for (const KeptEntry& entry : entries) entry.restore();
}

os::Fd clone_read_only(const fs::path& path) {
  os::Fd tree = clone_tree(path);
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY,
                       .attr_clr = MOUNT_ATTR_NOEXEC,
                       .propagation = MS_PRIVATE,
                       .userns_fd = 0};
  os::check(::mount_setattr(tree.get(), "", AT_EMPTY_PATH, &read_only, sizeof(read_only)),
            kMounting);
  return tree;
}

void enter_mounts_of(pid_t process) {
  const os::Fd host(os::check(
      ::open(fmt::format("/proc/{}/ns/mnt", process).c_str(), O_RDONLY | O_CLOEXEC), kMounting));
  os::check(::unshare(CLONE_FS), kMounting);
  os::check(::setns(host.get(), CLONE_NEWNS), kMounting);
}

void enter_and_cover(pid_t process, const HostMount& mount) {
  const os::Fd tree = clone_read_only(mount.source);
  enter_mounts_of(process);
  attach_tree(tree, mount.target);
}

void enter_and_mount(pid_t process, std::span<const HostMount> mounts) {
  std::map<fs::path, std::vector<std::pair<fs::path, os::Fd>>> by_parent;
  for (const auto& [source, target] : mounts)
    by_parent[target.parent_path()].emplace_back(target, clone_read_only(source));
  enter_mounts_of(process);
  ::umask(0);
  for (const auto& [parent, trees] : by_parent) {
    cover_with_copy(parent);
    for (const auto& [target, tree] : trees) {
      fs::create_directory(target);
      attach_tree(tree, target);
    }
  }
}

}  // namespace

// On a thread of its own, which takes its new root with it when it ends.
void mount_in_host(pid_t process, std::span<const HostMount> mounts) {
  std::async(std::launch::async, enter_and_mount, process, mounts).get();
}

void cover_in_host(pid_t process, const HostMount& mount) {
  std::async(std::launch::async, enter_and_cover, process, mount).get();
}

}  // namespace weir::lab
