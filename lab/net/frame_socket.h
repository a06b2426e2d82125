#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/core/immovable.h"

namespace weir::lab {

using FrameBytes = std::vector<uint8_t>;

struct OutgoingFrame {
  std::span<const uint8_t> bytes;
  uint16_t vlan = 0;  // a tag to put in; 0: none
  std::span<const uint8_t> trailer{};
};

struct IncomingFrame {
  FrameBytes bytes;  // with its tag taken out
  uint16_t vlan = 0;
};

// The kernel's own counts. AF_XDP counts the buffers on its rings, of which a large frame has
// several.
struct SocketCounters {
  uint64_t received = 0;
  uint64_t sent = 0;  // AF_XDP alone has this
  uint64_t dropped = 0;

  void operator+=(const SocketCounters& other) {
    received += other.received;
    sent += other.sent;
    dropped += other.dropped;
  }
};

// Where a socket goes, and what it must hold.
struct SocketPlace {
  std::string interface;  // of the calling thread's namespace, and up
  size_t largest_frame;
  size_t backlog;    // the frames that may wait to be read
  std::string name;  // for messages
};

// Whole Ethernet frames on one interface.
class FrameSocket : Immovable {
 public:
  static constexpr size_t kBatch = 32;
  static constexpr size_t kMacBytes = 12;
  static constexpr size_t kTagBytes = 4;

  explicit FrameSocket(std::string name) : name_(std::move(name)) {}
  virtual ~FrameSocket() = default;

  // Each takes up to kBatch. receive() does not wait, and returns how many it filled.
  virtual void send(std::span<const OutgoingFrame> frames) = 0;
  virtual size_t receive(std::span<IncomingFrame> frames) = 0;
  virtual SocketCounters counters() = 0;
  virtual int fd() const = 0;

  void send_one(std::span<const uint8_t> bytes) { send(std::array{OutgoingFrame{bytes}}); }
  // Waits for the next frame, within the usual bound.
  void await(IncomingFrame& frame);
  const std::string& name() const { return name_; }

 protected:
  static std::array<uint8_t, kTagBytes> tag_of(uint16_t vlan);
  static constexpr uint16_t kVlanMask = 0x0fff;
  // The kernel puts what follows a large frame's header in whole pages, and clears each. With this
  // much in the header, a 4096-byte payload takes one page and not two.
  static constexpr size_t kHeaderLength = 128;

 private:
  std::string name_;
};

// Closing one waits some milliseconds in the kernel, so this closes them side by side.
void close_together(std::vector<std::unique_ptr<FrameSocket>> sockets);

}  // namespace weir::lab
