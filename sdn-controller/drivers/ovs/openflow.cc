#include "weir/sdn-controller/drivers/ovs/openflow.h"

#include <fmt/format.h>

#include "weir/core/big_endian.h"
#include "weir/core/error.h"
#include "weir/os/trust.h"
#include "weir/sdn-controller/drivers/ovs/openflow_writer.h"

namespace weir::sdn {
namespace {

using namespace openflow;

constexpr auto kVersion = static_cast<uint8_t>(OpenFlow::Version::for_flows);
constexpr size_t kHeaderBytes = 8;

constexpr uint16_t kVlanPresent = 0x1000;
constexpr uint16_t kEtherTypeIpv4 = 0x0800;
constexpr uint16_t kEtherTypeVlan = 0x8100;
constexpr uint8_t kProtocolUdp = 17;

enum FlowCommand : uint8_t { kAdd = 0, kDeleteStrict = 4 };
constexpr uint16_t kOxmMatch = 1;
constexpr uint16_t kApplyActions = 4;
constexpr uint16_t kFlowStatistics = 1;
constexpr uint64_t kCookie = 0x77656972;  // "weir"

Writer encode_match(const FlowMatch& match) {
  Writer out(kOxmMatch);
  if (match.in_port) out.field(kInPort, 4, *match.in_port);
  if (match.vlan) out.field(kVlanId, 2, *match.vlan | kVlanPresent);
  const bool ip = match.ip_source || match.ip_destination || match.udp_source;
  if (ip || match.ether_type) out.field(kEtherType, 2, match.ether_type.value_or(kEtherTypeIpv4));
  if (match.ip_source) out.field(kIpSource, 4, *match.ip_source);
  if (match.ip_destination) out.field(kIpDestination, 4, *match.ip_destination);
  if (match.udp_source)
    out.field(kIpProtocol, 1, kProtocolUdp).field(kUdpSource, 2, *match.udp_source);
  return out;
}

Writer encode_actions(const FlowRule& rule) {
  Writer out(kApplyActions);
  out.pad();
  if (rule.pop_vlan) out.append(Writer(kPopVlan).pad());
  if (rule.push_vlan) {
    out.append(Writer(kPushVlan).put(2, kEtherTypeVlan).pad());
    out.append(Writer(kSetField).field(kVlanId, 2, *rule.push_vlan | kVlanPresent).pad());
  }
  return out.append(rule.group ? Writer(kGroup).put(4, *rule.group) : output_action(rule.output));
}

std::string encode_flow_mod(FlowCommand command, const FlowRule& rule) {
  Writer out = message(kVersion, kFlowMod);
  out.put(8, kCookie).put(8, 0);               // cookie and its mask
  out.put(1, 0).put(1, command);               // table
  out.put(4, 0).put(2, rule.priority);         // no timeouts
  out.put(4, kAny).put(4, kAny).put(4, kAny);  // buffer, out port, out group
  out.put(4, 0);                               // flags
  out.append(encode_match(rule.match)).pad();  // a match's length leaves out its padding
  if (command == kAdd) out.append(encode_actions(rule));
  return out.finish();
}

std::string encode_flow_request() {
  Writer out = message(kVersion, kMultipartRequest);
  out.put(2, kFlowStatistics).pad();
  out.put(4, 0).put(4, kAny).put(4, kAny).pad();  // table, out port, out group
  out.put(8, kCookie).put(8, UINT64_MAX);
  return out.append(Writer(kOxmMatch)).pad().finish();
}

// A part of a received message, which throws where a length leads outside it.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  size_t size() const { return bytes_.size(); }
  Reader part(size_t from, size_t length) const {
    if (from + length > size()) throw RunError("an OVS bridge sent a malformed OpenFlow message");
    return Reader(bytes_.substr(from, length));
  }
  uint32_t at(size_t offset, size_t width) const {
    const std::span bytes(reinterpret_cast<const uint8_t*>(part(offset, width).bytes_.data()),
                          width);
    return static_cast<uint32_t>(load_big_endian(bytes, 0, std::min<size_t>(width, 4)));
  }
  // The parts from `from` on, each of which has its length at `length_at`.
  std::vector<Reader> parts(size_t from, size_t length_at) const {
    std::vector<Reader> all;
    for (; from < size(); from += all.back().size())
      all.push_back(part(from, std::max(at(from + length_at, 2), 4U)));
    return all;
  }

 private:
  std::string_view bytes_;
};

// It reads what a switch's rules are made of, which leaves out VLANs.
FlowRule decode_rule(const Reader& entry) {
  constexpr size_t kPriorityAt = 12;
  constexpr size_t kMatchAt = 48;
  FlowRule rule{.priority = static_cast<uint16_t>(entry.at(kPriorityAt, 2))};
  const Reader match = entry.part(kMatchAt, entry.at(kMatchAt + 2, 2));
  for (size_t at = 4; at < match.size(); at += 4 + match.at(at + 3, 1)) {
    const uint32_t id = match.at(at + 2, 1) / 2;
    const uint32_t value = match.at(at + 4, match.at(at + 3, 1));
    if (id == kInPort) rule.match.in_port = value;
    if (id == kEtherType && value != kEtherTypeIpv4)
      rule.match.ether_type = static_cast<uint16_t>(value);
    if (id == kIpSource) rule.match.ip_source = value;
    if (id == kIpDestination) rule.match.ip_destination = value;
    if (id == kUdpSource) rule.match.udp_source = static_cast<uint16_t>(value);
  }
  for (const Reader& instruction : entry.parts(kMatchAt + (match.size() + 7) / 8 * 8, 2)) {
    if (instruction.at(0, 2) != kApplyActions) continue;
    for (const Reader& action : instruction.parts(8, 2)) {
      if (action.at(0, 2) == kOutput) rule.output = action.at(4, 4);
      if (action.at(0, 2) == kGroup) rule.group = action.at(4, 4);
    }
  }
  return rule;
}

os::Stream connect_to_bridge(const std::filesystem::path& run_folder, const std::string& bridge) {
  const std::filesystem::path socket = run_folder / (bridge + ".mgmt");
  std::optional<os::Stream> stream;
  if (os::require_not_squatted(socket))
    stream = os::Stream::try_connect(socket, "OVS bridge " + bridge);
  if (!stream)
    throw RunError(fmt::format("OVS bridge {} does not listen on {}", bridge, socket.string()));
  return std::move(*stream);
}

}  // namespace

OpenFlow::OpenFlow(const std::filesystem::path& run_folder, const std::string& bridge,
                   Version version)
    : OpenFlow(connect_to_bridge(run_folder, bridge), version) {}

OpenFlow::OpenFlow(os::Stream bridge, Version version)
    : stream_(std::move(bridge)), version_(static_cast<uint8_t>(version)) {
  stream_.write(message(version_, kHello).finish());
}

void OpenFlow::change(std::span<const FlowRule> remove, std::span<const FlowRule> add) {
  std::string batch;
  for (const FlowRule& rule : remove) batch += encode_flow_mod(kDeleteStrict, rule);
  for (const FlowRule& rule : add) batch += encode_flow_mod(kAdd, rule);
  exchange(batch);
}

void OpenFlow::set_groups(std::span<const SelectGroup> groups) {
  std::string batch;
  for (const SelectGroup& group : groups) batch += encode_group_mod(version_, group);
  exchange(batch);
}

std::vector<FlowRule> OpenFlow::own_rules() {
  constexpr size_t kEntriesAt = 16;
  std::vector<FlowRule> rules;
  for (const std::string& reply : exchange(encode_flow_request())) {
    for (const Reader& entry : Reader(reply).parts(kEntriesAt, 0))
      rules.push_back(decode_rule(entry));
  }
  return rules;
}

std::vector<std::string> OpenFlow::exchange(const std::string& requests) {
  stream_.write(requests + message(version_, kBarrierRequest).finish());
  std::vector<std::string> replies;
  os::Deadline deadline;
  while (true) {
    const std::span bytes(reinterpret_cast<const uint8_t*>(received_.data()), received_.size());
    const size_t length = bytes.size() < kHeaderBytes ? SIZE_MAX : load_big_endian(bytes, 2, 2);
    if (bytes.size() < length) {
      stream_.read_more(received_, deadline);
      continue;
    }
    const uint8_t type = bytes[1];
    if (length < kHeaderBytes + (type == kError ? 4 : 0)) {
      throw RunError(stream_.peer() + " sent a malformed OpenFlow message");
    }
    if (type == kError) {
      throw RunError(fmt::format("{} refused an OpenFlow message with error type {}, code {}",
                                 stream_.peer(), load_big_endian(bytes, 8, 2),
                                 load_big_endian(bytes, 10, 2)));
    }
    if (type == kEchoRequest) {
      received_[1] = kEchoReply;
      stream_.write(std::string_view(received_).substr(0, length));
    }
    if (type == kMultipartReply) replies.push_back(received_.substr(0, length));
    received_.erase(0, length);
    if (type == kBarrierReply) return replies;
  }
}

}  // namespace weir::sdn
