#include "weir/lab/programs/device_files.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "weir/lab/programs/host_mounts.h"
#include "weir/lab/state/verbs_library.h"
#include "weir/os/fd.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

// In place and in one write. A count never gets shorter, so a reader sees the old one or the new.
void put_line(const fs::path& file, const std::string& text) {
  const std::string line = text + '\n';
  const os::Fd opened(os::check(::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644),
                                "write " + file.string()));
  os::check(::write(opened.get(), line.data(), line.size()), "write " + file.string());
}

void add_line(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  put_line(file, text);
}

// Whatever root's umask, since programs run as other users.
void open_to_all(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink())
      fs::permissions(entry, fs::perms{entry.is_directory() ? 0755U : 0644U});
  }
}

}  // namespace

DeviceFiles::DeviceFiles(fs::path folder, const std::vector<verbs::Device>& devices, pid_t process)
    : folder_(std::move(folder)), shown_(devices.size()) {
  fs::create_directories(folder_ / "dev");
  for (size_t i = 0; i < devices.size(); ++i) {
    const uint32_t address = devices[i].address;
    const fs::path port = port_folder(i);
    const fs::path device = port.parent_path().parent_path();
    const uint64_t guid = verbs::guid_of(address);
    add_line(device / "node_type", "1: CA");
    add_line(device / "fw_ver", verbs::kFirmwareVersion);
    add_line(device / "node_guid",
             fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", guid >> 48U, guid >> 32U & 0xffffU,
                         address >> 16U, address & 0xffffU));
    fs::create_directories(device / "device/net" / fmt::format("eth{}", i));
    add_line(port / "link_layer", "Ethernet");
    add_line(port / "rate", fmt::format("{:g} Gb/sec", devices[i].rate.over(1_Gbps)));
    for (uint32_t gid = 0; gid < verbs::kGidCount; ++gid) {
      const std::string index = std::to_string(gid);
      add_line(port / "gids" / index, fmt::format("0000:0000:0000:0000:0000:ffff:{:04x}:{:04x}",
                                                  address >> 16U, address & 0xffffU));
      add_line(port / "gid_attrs/types" / index, "RoCE v2");
      add_line(port / "gid_attrs/ndevs" / index, fmt::format("eth{}", i));
    }
    for (const verbs::CounterName& counter : verbs::kCounterNames)
      add_line(port / "hw_counters" / counter.name, "0");
    // UCX takes a device only if this is a character device that it may open.
    fs::create_symlink("/dev/null", folder_ / "dev" / fmt::format("uverbs{}", i));
  }
  open_to_all(folder_);
  mount_in_host(process, std::to_array<HostMount>({{folder_ / "class", "/sys/class/infiniband"},
                                                   {folder_ / "dev", "/dev/infiniband"},
                                                   {verbs_folder(), kVerbsFolderInHost}}));
}

fs::path DeviceFiles::port_folder(size_t device) const {
  return folder_ / "class" / fmt::format("{}{}", verbs::kDeviceNamePrefix, device) / "ports/1";
}

void DeviceFiles::show(const std::vector<verbs::Device>& devices) {
  for (size_t i = 0; i < devices.size(); ++i) {
    for (const auto& [name, count] : verbs::kCounterNames) {
      const uint64_t value = devices[i].counters.*count;
      if (std::exchange(shown_[i].*count, value) != value)
        put_line(port_folder(i) / "hw_counters" / name, std::to_string(value));
    }
  }
}

}  // namespace weir::lab
