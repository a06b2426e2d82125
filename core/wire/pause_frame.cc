#include "weir/core/wire/pause_frame.h"

#include <algorithm>

#include "weir/core/big_endian.h"
#include "weir/core/link/pfc.h"

namespace weir {
namespace {

constexpr MacAddress kMacControlAddress{0x01, 0x80, 0xc2, 0x00, 0x00, 0x01};
constexpr size_t kTypeAt = 12;
constexpr size_t kEnabledAt = 16;
constexpr size_t kQuantaAt = 18;
// The EtherType and the opcode.
constexpr uint32_t kPriorityPause = 0x8808'0101;
constexpr uint32_t kLinkPause = 0x8808'0001;  // its one time is in the place of the enable bits
constexpr auto kLength = static_cast<size_t>((kMinimumFrame - kFcs).count());

}  // namespace

void encode_pause(const Packet& pause, const MacAddress& source, std::vector<uint8_t>& bytes,
                  PauseScope scope) {
  bytes.assign(kLength, 0);
  std::ranges::copy(source, std::ranges::copy(kMacControlAddress, bytes.begin()).out);
  const auto quanta = pause.header<PauseQuanta>();
  const bool of_link = scope == PauseScope::link;
  store_big_endian(bytes, kTypeAt, 4, of_link ? kLinkPause : kPriorityPause);
  store_big_endian(bytes, kEnabledAt, 2, of_link ? quanta[0] : pause.controlled);
  if (of_link) return;
  for (size_t i = 0; i < quanta.size(); ++i)
    store_big_endian(bytes, kQuantaAt + 2 * i, 2, quanta[i]);
}

std::optional<Packet> decode_pause(std::span<const uint8_t> bytes) {
  const uint64_t type = bytes.size() < kLength ? 0 : load_big_endian(bytes, kTypeAt, 4);
  if (type != kPriorityPause && type != kLinkPause) return std::nullopt;
  const bool of_link = type == kLinkPause;
  PauseQuanta quanta{};
  for (size_t i = 0; i < quanta.size(); ++i) {
    quanta[i] =
        static_cast<uint16_t>(load_big_endian(bytes, of_link ? kEnabledAt : kQuantaAt + 2 * i, 2));
  }
  Packet pause;
  pause.kind = PacketKind::flow_control;
  pause.controlled =
      static_cast<PriorityMask>(of_link ? UINT8_MAX : load_big_endian(bytes, kEnabledAt, 2));
  pause.set_header(quanta);
  pause.set_size(kMinimumFrame);
  return pause;
}

}  // namespace weir
