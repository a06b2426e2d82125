// As much of OpenFlow 1.3 as it takes to fill a flow table and to read it back, and of 1.5 to set
// select groups.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "weir/os/stream.h"
#include "weir/sdn-controller/drivers/ovs/select_group.h"

namespace weir::sdn {

// Addresses are in host byte order. Fields bring their prerequisites with them.
struct FlowMatch {
  std::optional<uint32_t> in_port{};
  std::optional<uint16_t> vlan{};
  std::optional<uint16_t> ether_type{};
  std::optional<uint32_t> ip_source{};
  std::optional<uint32_t> ip_destination{};
  std::optional<uint16_t> udp_source{};
  auto operator<=>(const FlowMatch&) const = default;
};

inline constexpr uint32_t kOutputToInPort = 0xfffffff8;

struct FlowRule {
  uint16_t priority = 0;
  FlowMatch match{};
  bool pop_vlan = false;
  std::optional<uint16_t> push_vlan{};
  uint32_t output = 0;
  std::optional<uint32_t> group{};  // in place of `output`
  auto operator<=>(const FlowRule&) const = default;
};

// A connection to one bridge's management socket.
class OpenFlow {
 public:
  enum class Version : uint8_t { for_flows = 0x04, for_groups = 0x06 };

  // Throws RunError if the bridge is not there.
  OpenFlow(const std::filesystem::path& run_folder, const std::string& bridge,
           Version version = Version::for_flows);
  explicit OpenFlow(os::Stream bridge, Version version = Version::for_flows);

  // Returns once the bridge has done both, the removals first. Throws RunError if it refuses any.
  void change(std::span<const FlowRule> remove, std::span<const FlowRule> add);

  // Those that change() added, from this process or any other. Their cookie tells them apart.
  std::vector<FlowRule> own_rules();
  // Adds or replaces each.
  void set_groups(std::span<const SelectGroup> groups);

 private:
  // Sends them and a barrier, and returns the answers that come before the barrier's.
  std::vector<std::string> exchange(const std::string& requests);

  os::Stream stream_;
  uint8_t version_;
  std::string received_;
};

}  // namespace weir::sdn
