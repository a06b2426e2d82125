#include "weir/sdn-controller/ovs/openflow.h"

#include <fmt/format.h>

#include "weir/core/big_endian.h"
#include "weir/core/error.h"

namespace weir::sdn {
namespace {

constexpr uint8_t kVersion = 0x04;
constexpr size_t kHeaderBytes = 8;
constexpr uint32_t kAny = 0xffffffff;
constexpr uint16_t kVlanPresent = 0x1000;
constexpr uint16_t kEtherTypeIpv4 = 0x0800;
constexpr uint16_t kEtherTypeVlan = 0x8100;
constexpr uint8_t kProtocolUdp = 17;

enum MessageType : uint8_t {
  kHello = 0,
  kError = 1,
  kEchoRequest = 2,
  kEchoReply = 3,
  kFlowMod = 14,
  kBarrierRequest = 20,
  kBarrierReply = 21,
};
enum FlowCommand : uint8_t { kAdd = 0, kDeleteStrict = 4 };
enum Field : uint8_t {
  kInPort = 0,
  kEtherType = 5,
  kVlanId = 6,
  kIpProtocol = 10,
  kIpSource = 11,
  kIpDestination = 12,
  kUdpSource = 15,
};
enum Action : uint16_t { kOutput = 0, kPushVlan = 17, kPopVlan = 18, kSetField = 25 };
constexpr uint16_t kOxmMatch = 1;
constexpr uint16_t kApplyActions = 4;

// Builds a message, or a part of one. Each begins with two bytes of type and two of length.
class Writer {
 public:
  explicit Writer(uint16_t type) { put(2, type).put(2, 0); }

  Writer& put(size_t width, uint64_t value) {
    bytes_.resize(bytes_.size() + width);
    store_big_endian(bytes_, bytes_.size() - width, width, value);
    return *this;
  }
  Writer& field(Field id, size_t width, uint64_t value) {
    return put(2, 0x8000).put(1, uint64_t{id} * 2).put(1, width).put(width, value);
  }
  Writer& pad() { return put((8 - bytes_.size() % 8) % 8, 0); }
  Writer& append(Writer part) {
    const std::string bytes = part.finish();
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    return *this;
  }
  std::string finish() {
    store_big_endian(bytes_, 2, 2, bytes_.size());
    return {bytes_.begin(), bytes_.end()};
  }

 private:
  std::vector<uint8_t> bytes_;
};

Writer message(MessageType type) {
  return Writer(static_cast<uint16_t>(kVersion << 8U | type)).put(4, 0);
}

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
  return out.append(Writer(kOutput).put(4, rule.output).pad().put(8, 0));
}

std::string encode_flow_mod(FlowCommand command, const FlowRule& rule) {
  Writer out = message(kFlowMod);
  out.put(8, 0).put(8, 0);                     // cookie and its mask
  out.put(1, 0).put(1, command);               // table
  out.put(4, 0).put(2, rule.priority);         // no timeouts
  out.put(4, kAny).put(4, kAny).put(4, kAny);  // buffer, out port, out group
  out.put(4, 0);                               // flags
  out.append(encode_match(rule.match)).pad();  // a match's length leaves out its padding
  if (command == kAdd) out.append(encode_actions(rule));
  return out.finish();
}

}  // namespace

OpenFlow::OpenFlow(const std::filesystem::path& run_folder, const std::string& bridge)
    : stream_(os::Stream::connect(run_folder / (bridge + ".mgmt"), "OVS bridge " + bridge)) {
  stream_.write(message(kHello).finish());
}

void OpenFlow::change(std::span<const FlowRule> remove, std::span<const FlowRule> add) {
  std::string batch;
  for (const FlowRule& rule : remove) batch += encode_flow_mod(kDeleteStrict, rule);
  for (const FlowRule& rule : add) batch += encode_flow_mod(kAdd, rule);
  stream_.write(batch + message(kBarrierRequest).finish());
  await_barrier();
}

void OpenFlow::await_barrier() {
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
    received_.erase(0, length);
    if (type == kBarrierReply) return;
  }
}

}  // namespace weir::sdn
