// Finding, opening and describing a host's devices. Each has one port.
#include <endian.h>
#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "weir/verbs/library/objects.h"
#include "weir/verbs/library/virtual_time.h"

#undef ibv_query_port

namespace weir::verbs::library {
namespace {

constexpr uint16_t kDefaultPkey = 0xffff;

struct OwnDevice {
  ibv_device device;
  // A vendor's library looks here for its own table, to tell whether the device is one of its.
  std::array<void*, 8> providers_part;
  uint32_t index;
};

// Contexts outlive the list that named their device, so these are never freed.
ibv_device* device_at(uint32_t index) {
  static std::array<OwnDevice*, 256> made{};
  const Line line;
  if (made[index] != nullptr) return &made[index]->device;
  (made[index] = allocate<OwnDevice>())->index = index;
  ibv_device& device = made[index]->device;
  device.node_type = IBV_NODE_CA;
  device.transport_type = IBV_TRANSPORT_IB;
  std::snprintf(device.name, sizeof(device.name), "%s%u", kDeviceNamePrefix, index);
  std::snprintf(device.dev_name, sizeof(device.dev_name), "uverbs%u", index);
  std::snprintf(device.dev_path, sizeof(device.dev_path), "/sys/class/infiniband_verbs/uverbs%u",
                index);
  std::snprintf(device.ibdev_path, sizeof(device.ibdev_path), "/sys/class/infiniband/%s%u",
                kDeviceNamePrefix, index);
  return &device;
}

uint32_t index_of(const ibv_device* device) {
  return reinterpret_cast<const OwnDevice*>(device)->index;
}

int describe_port(ibv_context* context, uint32_t port, DescribeDevice::Reply& facts) {
  return port == 1 ? ask(DescribeDevice{context_of(context).device}, facts) : errno = EINVAL;
}

// The program's struct is as long as its own header had it.
template <class Attributes>
void copy_to_sized(const Attributes& ours, Attributes* theirs, size_t size) {
  std::memset(theirs, 0, size);
  std::memcpy(theirs, &ours, std::min(size, sizeof(ours)));
}

// The lanes and their speed that come nearest, by the codes of ibv_port_attr.
void set_rate(ibv_port_attr& port, uint64_t rate_bps) {
  struct Code {
    uint8_t code;
    int64_t value;
  };
  constexpr auto kLanes = std::to_array<Code>({{2, 4}, {1, 1}, {16, 2}, {4, 8}});
  constexpr auto kMegabits = std::to_array<Code>({{1, 2500},
                                                  {2, 5000},
                                                  {4, 10'000},
                                                  {16, 14'000},
                                                  {32, 25'000},
                                                  {64, 50'000},
                                                  {128, 100'000}});
  int64_t least_error = INT64_MAX;
  for (const Code& lanes : kLanes) {
    for (const Code& speed : kMegabits) {
      const int64_t error =
          std::abs(lanes.value * speed.value - static_cast<int64_t>(rate_bps / 1'000'000));
      if (error >= least_error) continue;
      least_error = error;
      port.active_width = lanes.code;
      port.active_speed = speed.code;
    }
  }
}

int query_port(ibv_context* context, uint8_t number, ibv_port_attr* attributes, size_t size) {
  constexpr uint8_t kLinkUp = 5;
  constexpr uint8_t kDisabled = 3;
  DescribeDevice::Reply facts{};
  if (const int error = describe_port(context, number, facts); error != 0) return error;
  ibv_port_attr port{};
  port.state = facts.is_up != 0 ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
  port.phys_state = facts.is_up != 0 ? kLinkUp : kDisabled;
  port.max_mtu = IBV_MTU_4096;
  port.active_mtu = static_cast<ibv_mtu>(facts.mtu);
  port.gid_tbl_len = kGidCount;
  port.port_cap_flags = IBV_PORT_IP_BASED_GIDS;
  port.max_msg_sz = kLongestMessage;
  port.pkey_tbl_len = 1;
  port.max_vl_num = 1;
  port.link_layer = IBV_LINK_LAYER_ETHERNET;
  port.flags = IBV_QPF_GRH_REQUIRED;
  set_rate(port, facts.rate_bps);
  copy_to_sized(port, attributes, size);
  return 0;
}

// It has none of the extended capabilities.
int query_extended(ibv_context* context, const ibv_query_device_ex_input* /*input*/,
                   ibv_device_attr_ex* attributes, size_t size) {
  ibv_device_attr_ex device{};
  const int error = ibv_query_device(context, &device.orig_attr);
  device.device_cap_flags_ex = device.orig_attr.device_cap_flags;
  device.phys_port_cnt_ex = device.orig_attr.phys_port_cnt;
  copy_to_sized(device, attributes, size);
  return error;
}

}  // namespace

extern "C" {

ibv_device** ibv_get_device_list(int* num_devices) {
  const uint32_t count = std::min(count_devices(), 256U);
  auto** list = static_cast<ibv_device**>(std::calloc(count + 1, sizeof(void*)));
  if (list == nullptr) return nullptr;
  for (uint32_t i = 0; i < count; ++i) list[i] = device_at(i);
  if (num_devices != nullptr) *num_devices = static_cast<int>(count);
  return list;
}

void ibv_free_device_list(ibv_device** list) { std::free(static_cast<void*>(list)); }
const char* ibv_get_device_name(ibv_device* device) { return device->name; }
// The kernel has given it none.
int ibv_get_device_index(ibv_device* /*device*/) { return -1; }

__be64 ibv_get_device_guid(ibv_device* device) {
  DescribeDevice::Reply facts{};
  count_devices();
  return ask(DescribeDevice{index_of(device)}, facts) == 0 ? htobe64(guid_of(facts.address)) : 0;
}

ibv_context* ibv_open_device(ibv_device* device) {
  Handle handle = 0;
  int events = -1;
  count_devices();  // since a child of fork() may have its parent's list
  if (ask(OpenDevice{index_of(device)}, handle, {.received = &events}) != 0) return nullptr;
  enter_virtual_time();
  OpenContext& open = *allocate<OpenContext>();
  open.handle = handle;
  open.device = index_of(device);
  // What this leaves null, the header's inline functions refuse with EOPNOTSUPP.
  open.extended.sz = sizeof(open.extended);
  open.extended.query_port = query_port;
  open.extended.query_device_ex = query_extended;
  ibv_context& context = open.extended.context;
  context.abi_compat = __VERBS_ABI_IS_EXTENDED;  // NOLINT(*-int-to-ptr)
  context.device = device;
  context.cmd_fd = -1;
  context.async_fd = events;
  context.num_comp_vectors = 1;
  context.ops.poll_cq = poll_completions;
  context.ops.req_notify_cq = arm_completions;
  context.ops.post_send = post_sends;
  context.ops.post_recv = post_receives;
  context.ops.post_srq_recv = post_shared_receives;
  return &context;
}

int ibv_close_device(ibv_context* context) {
  const int events = context->async_fd;
  if (destroy(context_of(context).handle, &context_of(context)) != 0) return -1;
  return ::close(events);
}

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  ibv_device_attr& device = *device_attr = {};
  std::snprintf(device.fw_ver, sizeof(device.fw_ver), "%s", kFirmwareVersion);
  device.node_guid = device.sys_image_guid = ibv_get_device_guid(context->device);
  device.max_mr_size = INT64_MAX;
  device.page_size_cap = ~uint64_t{0xfff};
  device.vendor_id = 0xffffff;  // no company's, as Soft-RoCE's
  device.device_cap_flags = IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_SYS_IMAGE_GUID |
                            IBV_DEVICE_CURR_QP_STATE_MOD | IBV_DEVICE_SRQ_RESIZE;
  device.max_qp = device.max_cq = device.max_mr = device.max_pd = device.max_ah = device.max_srq =
      kMostObjects;
  device.max_qp_wr = device.max_srq_wr = kMostWorkRequests;
  device.max_sge = device.max_sge_rd = device.max_srq_sge = kMostSegments;
  device.max_cqe = kMostCompletions;
  device.max_qp_rd_atom = device.max_qp_init_rd_atom = kMostReads;
  device.max_res_rd_atom = kMostReads * kMostObjects;
  device.atomic_cap = IBV_ATOMIC_NONE;
  device.max_pkeys = 1;
  device.phys_port_cnt = 1;
  return device.node_guid == 0 ? errno : 0;
}

// For programs that were built when the struct was shorter.
int ibv_query_port(ibv_context* context, uint8_t port_num, _compat_ibv_port_attr* port_attr) {
  return query_port(context, port_num, reinterpret_cast<ibv_port_attr*>(port_attr),
                    offsetof(ibv_port_attr, port_cap_flags2));
}

int _ibv_query_gid_ex(ibv_context* context, uint32_t port_num, uint32_t gid_index,
                      ibv_gid_entry* entry, uint32_t flags, size_t entry_size) {
  DescribeDevice::Reply facts{};
  if (flags != 0 || entry_size < sizeof(*entry) || gid_index >= kGidCount) return errno = EINVAL;
  if (const int error = describe_port(context, port_num, facts); error != 0) return error;
  *entry = {{}, gid_index, port_num, IBV_GID_TYPE_ROCE_V2, facts.interface_index};
  entry->gid.global.interface_id = htobe64(uint64_t{0xffff} << 32U | facts.address);
  return 0;
}

ssize_t _ibv_query_gid_table(ibv_context* context, ibv_gid_entry* entries, size_t max_entries,
                             uint32_t flags, size_t entry_size) {
  if (max_entries < kGidCount) return -EINVAL;
  for (uint32_t i = 0; i < kGidCount; ++i) {
    auto* entry =
        reinterpret_cast<ibv_gid_entry*>(reinterpret_cast<char*>(entries) + i * entry_size);
    if (const int error = _ibv_query_gid_ex(context, 1, i, entry, flags, entry_size)) return -error;
  }
  return kGidCount;
}

int ibv_query_gid(ibv_context* context, uint8_t port_num, int index, ibv_gid* gid) {
  ibv_gid_entry entry{};
  if (ibv_query_gid_ex(context, port_num, static_cast<uint32_t>(index), &entry, 0) != 0) return -1;
  *gid = entry.gid;
  return 0;
}

// ibv_devinfo's. Its 1 is RoCEv2.
int ibv_query_gid_type(ibv_context* context, uint8_t port, unsigned index, int* type) {
  ibv_gid gid{};
  *type = 1;
  return ibv_query_gid(context, port, static_cast<int>(index), &gid);
}

int ibv_query_pkey(ibv_context* /*context*/, uint8_t port_num, int index, __be16* pkey) {
  if (port_num != 1 || index != 0) {
    errno = EINVAL;
    return -1;
  }
  *pkey = kDefaultPkey;
  return 0;
}

int ibv_get_pkey_index(ibv_context* /*context*/, uint8_t port_num, __be16 pkey) {
  if (port_num == 1 && pkey == kDefaultPkey) return 0;
  errno = ENOENT;
  return -1;
}

const char* ibv_get_sysfs_path() { return "/sys"; }

// Without its newline. Returns its length.
int ibv_read_sysfs_file(const char* folder, const char* name, char* text, size_t size) {
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s/%s", folder, name);
  const int file = ::open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  ssize_t length = size == 0 ? -1 : ::read(file, text, size - 1);
  ::close(file);
  if (length > 0 && text[length - 1] == '\n') --length;
  if (length >= 0) text[length] = '\0';
  return static_cast<int>(length);
}

}  // extern "C"

}  // namespace weir::verbs::library
