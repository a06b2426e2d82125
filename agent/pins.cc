#include "weir/agent/pins.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include <vector>

#include "weir/agent/net/link.h"
#include "weir/bpf/host_maps.h"
#include "weir/core/error.h"
#include "weir/os/trust.h"

namespace weir::agent {
namespace fs = std::filesystem;
namespace {

constexpr const char* kUsualMount = "/sys/fs/bpf";

bool is_on_bpffs(fs::path path) {
  struct statfs system {};
  while (::statfs(path.c_str(), &system) != 0 && path.has_relative_path())
    path = path.parent_path();
  return system.f_type == BPF_FS_MAGIC;
}

// All but the constants, which belong to the programs.
std::vector<bpf_map*> lasting_maps(bpf_object* object) {
  std::vector<bpf_map*> maps;
  for (bpf_map* map = nullptr; (map = bpf_object__next_map(object, map)) != nullptr;) {
    if (!bpf_map__is_internal(map)) maps.push_back(map);
  }
  return maps;
}

bool fits(int pinned_fd, const bpf_map* map) {
  bpf_map_info info{};
  uint32_t size = sizeof(info);
  if (bpf_obj_get_info_by_fd(pinned_fd, &info, &size) != 0 || info.type != bpf_map__type(map) ||
      info.key_size != bpf_map__key_size(map) || info.value_size != bpf_map__value_size(map) ||
      info.max_entries != bpf_map__max_entries(map)) {
    return false;
  }
  if (std::string_view(bpf_map__name(map)) != "shared") return true;
  const uint32_t key = 0;
  weir_shared shared{};
  return bpf_map_lookup_elem(pinned_fd, &key, &shared) == 0 && shared.layout == WEIR_MAP_LAYOUT;
}

os::Fd lock_pins(const fs::path& folder) {
  os::Fd lock(os::check(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                        "open " + folder.string()));
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    throw RunError("another agent has this interface, with another --state; detach that one first");
  return lock;
}

void empty_folder(const fs::path& folder) {
  for (const fs::directory_entry& pin : fs::directory_iterator(folder)) fs::remove(pin);
}

}  // namespace

Pins::Pins(fs::path folder) : folder_(std::move(folder)) {
  if (!is_on_bpffs(folder_) && folder_.string().starts_with(kUsualMount))
    ::mount("bpf", kUsualMount, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700");
  if (!is_on_bpffs(folder_)) {
    throw MissingFeature(fmt::format(
        "{} is not on a BPF file system; as root, run `mount -t bpf bpf {}`, or give --pins",
        folder_.parent_path().string(), kUsualMount));
  }
  // By default everybody can write to a BPF file system.
  os::require_not_squatted(folder_);
  fs::create_directories(folder_);
  os::require_not_squatted(folder_);               // in case another user has just made it
  fs::permissions(folder_, fs::perms::owner_all);  // or any user could hold its lock
  lock_ = lock_pins(folder_);
}

void Pins::check_free(const fs::path& folder) {
  if (::access(folder.c_str(), R_OK) == 0) lock_pins(folder);
}

fs::path Pins::folder_for(const std::string& device, const fs::path& root) {
  std::string name;
  // The BPF file system keeps names with a dot for itself.
  for (const char c : device) name += c == '.' ? ':' : c;
  return fs::absolute(root) / fmt::format("{}-{}", network_namespace_id(), name);
}

os::Fd Pins::open(const char* name) const {
  const int pinned = bpf_obj_get((folder_ / name).c_str());
  return pinned < 0 ? os::Fd() : os::Fd(pinned);
}

bool Pins::lend_maps(bpf_object* object) const {
  std::vector<std::pair<bpf_map*, os::Fd>> loans;
  for (bpf_map* map : lasting_maps(object)) {
    os::Fd pinned = open(bpf_map__name(map));
    if (!pinned || !fits(pinned.get(), map)) return false;
    loans.emplace_back(map, std::move(pinned));
  }
  for (const auto& [map, pinned] : loans)
    os::check(bpf_map__reuse_fd(map, pinned.get()), "take over an eBPF map");
  return true;
}

void Pins::keep(bpf_object* object, bool were_maps_lent) const {
  const auto pin = [&](int fd, const char* name) {
    const fs::path file = folder_ / name;
    fs::remove(file);
    os::check(bpf_obj_pin(fd, file.c_str()), "pin " + file.string());
  };
  if (!were_maps_lent) {
    // First, so that a crash cannot leave a whole set of which some are old and some new.
    empty_folder(folder_);
    for (const bpf_map* map : lasting_maps(object)) pin(bpf_map__fd(map), bpf_map__name(map));
  }
  for (bpf_program* program = nullptr;
       (program = bpf_object__next_program(object, program)) != nullptr;)
    pin(bpf_program__fd(program), bpf_program__name(program));
}

void Pins::remove(const fs::path& folder) {
  if (!fs::is_directory(folder) || !is_on_bpffs(folder)) return;
  os::require_not_squatted(folder);
  empty_folder(folder);
  fs::remove(folder);
  ::rmdir(folder.parent_path().c_str());  // if no other interface is left in it
}

}  // namespace weir::agent
