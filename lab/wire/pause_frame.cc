#include "weir/lab/wire/pause_frame.h"

#include <algorithm>

#include "weir/core/big_endian.h"
#include "weir/core/fabric/pfc.h"

namespace weir::lab {
namespace {

constexpr MacAddress kMacControlAddress{0x01, 0x80, 0xc2, 0x00, 0x00, 0x01};
constexpr size_t kTypeAt = 12;
constexpr size_t kEnabledAt = 16;
constexpr size_t kQuantaAt = 18;
constexpr uint32_t kEtherTypeAndOpcode = 0x8808'0101;
constexpr auto kLength = static_cast<size_t>((kMinimumFrame - kFcs).count());

}  // namespace

void encode_pause(const Packet& pause, const MacAddress& source, std::vector<uint8_t>& bytes) {
  bytes.assign(kLength, 0);
  std::ranges::copy(source, std::ranges::copy(kMacControlAddress, bytes.begin()).out);
  store_big_endian(bytes, kTypeAt, 4, kEtherTypeAndOpcode);
  store_big_endian(bytes, kEnabledAt, 2, pause.controlled);
  const auto quanta = pause.header<PauseQuanta>();
  for (size_t i = 0; i < quanta.size(); ++i)
    store_big_endian(bytes, kQuantaAt + 2 * i, 2, quanta[i]);
}

std::optional<Packet> decode_pause(std::span<const uint8_t> bytes) {
  if (bytes.size() < kLength || load_big_endian(bytes, kTypeAt, 4) != kEtherTypeAndOpcode) {
    return std::nullopt;
  }
  PauseQuanta quanta{};
  for (size_t i = 0; i < quanta.size(); ++i) {
    quanta[i] = static_cast<uint16_t>(load_big_endian(bytes, kQuantaAt + 2 * i, 2));
  }
  Packet pause;
  pause.kind = PacketKind::flow_control;
  pause.controlled = static_cast<PriorityMask>(load_big_endian(bytes, kEnabledAt, 2));
  pause.set_header(quanta);
  pause.set_size(kMinimumFrame);
  return pause;
}

}  // namespace weir::lab
