// The numbers and the layout that OpenFlow's messages have in common.
#pragma once

#include <string>
#include <vector>

#include "weir/core/assert.h"
#include "weir/core/big_endian.h"

namespace weir::sdn::openflow {

enum MessageType : uint8_t {
  kHello = 0,
  kError = 1,
  kEchoRequest = 2,
  kEchoReply = 3,
  kFlowMod = 14,
  kGroupMod = 15,
  kMultipartRequest = 18,
  kMultipartReply = 19,
  kBarrierRequest = 20,
  kBarrierReply = 21,
};
enum Field : uint8_t {
  kInPort = 0,
  kEtherType = 5,
  kVlanId = 6,
  kIpProtocol = 10,
  kIpSource = 11,
  kIpDestination = 12,
  kTcpSource = 13,
  kTcpDestination = 14,
  kUdpSource = 15,
  kUdpDestination = 16,
};
enum Action : uint16_t { kOutput = 0, kPushVlan = 17, kPopVlan = 18, kGroup = 22, kSetField = 25 };
inline constexpr uint32_t kAny = 0xffffffff;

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
    WEIR_ASSERT(bytes_.size() >= 4);
    store_big_endian(bytes_, 2, 2, bytes_.size());
    return {bytes_.begin(), bytes_.end()};
  }

 private:
  std::vector<uint8_t> bytes_;
};

inline Writer message(uint8_t version, MessageType type) {
  return Writer(static_cast<uint16_t>(version << 8U | type)).put(4, 0);
}

inline Writer output_action(uint32_t port) { return Writer(kOutput).put(4, port).pad().put(8, 0); }

}  // namespace weir::sdn::openflow
