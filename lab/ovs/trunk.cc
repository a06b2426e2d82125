#include "weir/lab/ovs/trunk.h"

#include <fmt/format.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "weir/core/big_endian.h"
#include "weir/core/error.h"
#include "weir/lab/net/links.h"

namespace weir::lab {
namespace {

struct Trailer {
  FrameHandle handle;
  uint32_t serial;
};

constexpr size_t kMacBytes = size_t{2} * ETH_ALEN;
constexpr size_t kTagBytes = 4;
constexpr uint16_t kVlanMask = 0x0fff;
static_assert(Trunk::kOverhead == kTagBytes + sizeof(Trailer));

// Both queues hold all that can be inside, so a stalled OVS loses nothing.
constexpr size_t kMostInside = 1024;
constexpr uint32_t kTapQueueLength = 4 * kMostInside;
constexpr int kReceiveBuffer = 128 << 20;
// Small enough that OVS starts while the engine still has work.
constexpr size_t kSendBatch = 8;

uint16_t vlan_of(msghdr& message) {
  const cmsghdr* control = CMSG_FIRSTHDR(&message);
  if (control == nullptr) return 0;
  tpacket_auxdata details{};
  std::memcpy(&details, CMSG_DATA(control), sizeof(details));
  return details.tp_vlan_tci & kVlanMask;
}

}  // namespace

Trunk::Trunk(const Topology& topology, size_t largest_frame, FrameStore& frames, OvsDaemons& ovs)
    : topology_(topology),
      vlans_(topology),
      largest_frame_(largest_frame),
      frames_(frames),
      ovs_(ovs),
      socket_(bring_up(kTrunkInterface, kTapQueueLength), ETH_P_ALL, largest_frame, "OVS's tap") {
  socket_.bypass_qdisc();
  socket_.set_option(SOL_PACKET, PACKET_AUXDATA, 1);  // the kernel takes the tag off
  socket_.set_option(SOL_SOCKET, SO_RCVBUFFORCE, kReceiveBuffer);
}

void Trunk::submit(FrameHandle handle, PortId ingress) {
  Frame& frame = frames_[handle];
  frame.stage = Frame::Stage::inside_ovs;
  frame.ingress = ingress;
  frame.serial = next_serial_++;
  unsent_.push_back(handle);
  if (++inside_ >= kMostInside) collect_until([&] { return inside_ <= kMostInside / 2; });
  if (unsent_.size() == kSendBatch) flush();
}

void Trunk::flush() {
  struct Pieces {
    std::array<uint8_t, kTagBytes> tag;
    Trailer trailer;
    std::array<iovec, 4> vectors;
  };
  std::array<Pieces, kSendBatch> pieces{};
  std::array<mmsghdr, kSendBatch> messages{};
  for (size_t i = 0; i < unsent_.size(); ++i) {
    Frame& frame = frames_[unsent_[i]];
    Pieces& piece = pieces[i];
    store_big_endian(piece.tag, 0, 2, ETH_P_8021Q);
    store_big_endian(piece.tag, 2, 2, vlans_.vlan_of(frame.ingress));
    piece.trailer = {unsent_[i], frame.serial};
    piece.vectors = {{{frame.bytes.data(), kMacBytes},
                      {piece.tag.data(), kTagBytes},
                      {frame.bytes.data() + kMacBytes, frame.bytes.size() - kMacBytes},
                      {&piece.trailer, sizeof(Trailer)}}};
    messages[i].msg_hdr.msg_iov = piece.vectors.data();
    messages[i].msg_hdr.msg_iovlen = piece.vectors.size();
  }
  for (size_t sent = 0; sent < unsent_.size();) {
    const int count =
        ::sendmmsg(socket_.fd(), &messages[sent], static_cast<unsigned>(unsent_.size() - sent), 0);
    if (count < 0) {
      const int error = errno;
      // The tap closes a moment before its process has ended, and that is the better message.
      ::poll(nullptr, 0, 200);
      ovs_.check_running();
      errno = error;
      os::throw_errno("send a frame to OVS");
    }
    sent += static_cast<size_t>(count);
  }
  unsent_.clear();
}

PortId Trunk::await(FrameHandle handle) {
  Frame& frame = frames_[handle];
  if (frame.stage == Frame::Stage::inside_ovs) {
    collect_until([&] { return frame.stage == Frame::Stage::forwarded; });
  }
  frame.stage = Frame::Stage::elsewhere;
  ++frames_forwarded_;
  return frame.egress;
}

void Trunk::collect_until(const std::function<bool()>& done) {
  flush();
  os::Deadline deadline;
  while (!done()) {
    if (collect_available()) continue;
    try {
      if (deadline.poll_slice(socket_.fd(), POLLIN, "Open vSwitch")) continue;
    } catch (const RunError& error) {
      throw RunError(error.what() + describe_missing());
    }
    ovs_.check_running();
  }
}

std::string Trunk::describe_missing() {
  FrameHandle handle = 0;
  while (frames_[handle].stage != Frame::Stage::inside_ovs) ++handle;
  const PortId port = frames_[handle].ingress;
  return fmt::format(
      " to forward a frame that entered by {}. No flow sent it anywhere; a flow that is to drop "
      "frames must use actions=output:{}-drop",
      topology_.port_name(port), topology_.owner_name(port));
}

bool Trunk::collect_available() {
  struct Slot {
    iovec vector;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(tpacket_auxdata))> control;
  };
  std::array<Slot, kBatch> slots{};
  std::array<mmsghdr, kBatch> messages{};
  for (size_t i = 0; i < kBatch; ++i) {
    inbox_[i].resize(largest_frame_ + kOverhead);
    slots[i].vector = {inbox_[i].data(), inbox_[i].size()};
    msghdr& message = messages[i].msg_hdr;
    message.msg_iov = &slots[i].vector;
    message.msg_iovlen = 1;
    message.msg_control = slots[i].control.data();
    message.msg_controllen = slots[i].control.size();
  }
  const int count = ::recvmmsg(socket_.fd(), messages.data(), kBatch, 0, nullptr);
  if (count < 0 && errno != EAGAIN && errno != EINTR) os::throw_errno("receive from OVS");
  for (size_t i = 0; std::cmp_less(i, count); ++i) {
    inbox_[i].resize(messages[i].msg_len);
    accept(inbox_[i], vlan_of(messages[i].msg_hdr));
  }
  return count > 0;
}

void Trunk::accept(FrameBytes& bytes, uint16_t vlan) {
  if (bytes.size() < ETH_HLEN + sizeof(Trailer)) return;
  Trailer trailer{};
  std::memcpy(&trailer, bytes.data() + bytes.size() - sizeof(trailer), sizeof(trailer));
  if (trailer.handle >= frames_.size()) return;
  Frame& frame = frames_[trailer.handle];
  // If someone's flow copies a frame to several ports, the first copy counts.
  if (frame.stage != Frame::Stage::inside_ovs || frame.serial != trailer.serial) return;
  bytes.resize(bytes.size() - sizeof(trailer));
  std::swap(frame.bytes, bytes);
  frame.stage = Frame::Stage::forwarded;
  frame.egress = vlans_.port_of(vlan);
  if (frame.egress != kNoPort &&
      topology_.port(frame.egress).node != topology_.port(frame.ingress).node) {
    frame.egress = kNoPort;
  }
  --inside_;
}

void Trunk::change_flows(const std::function<void()>& change) {
  collect_until([&] { return inside_ == 0; });
  change();
  ovs_.drop_cached_flows();
  for (FrameHandle handle = 0; handle < frames_.size(); ++handle) {
    const Frame& frame = frames_[handle];
    if (frame.stage == Frame::Stage::forwarded) submit(handle, frame.ingress);
  }
}

}  // namespace weir::lab
