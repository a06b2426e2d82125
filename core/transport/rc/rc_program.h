// The seam between a reliable connection and a real program, whose messages have contents.
#pragma once

#include <optional>

#include "weir/core/immovable.h"
#include "weir/core/transport/rc/header.h"

namespace weir {

// What a RETH names.
struct RemotePlace {
  uint64_t address = 0;
  uint32_t key = 0;
};

// What a program gives when it makes its queue pair ready to send.
struct RcSending {
  static constexpr uint32_t kEndlessRnrRetries = 7;

  uint32_t first_psn = 0;
  Time timeout;  // kNever: it waits for ever
  uint32_t retries = 0;
  uint32_t rnr_retries = kEndlessRnrRetries;
  uint32_t reads_at_once = 1;
};

enum class RcEvent : uint8_t {
  gap_seen,
  gap_reported,
  duplicate_seen,
  response_missed,
  rnr_reported,
  timed_out,
  timed_out_early,
};

// Any of these may close the transport.
class RcProgram : Immovable {
 public:
  virtual ~RcProgram() = default;

  // The requester's side. Messages are counted from the oldest that is not complete.
  virtual void load_request(Time now, uint32_t message, Bytes offset, Bytes size) = 0;
  // The packet at hand belongs to the oldest message, which is a READ.
  virtual void store_response(Time now, Bytes offset, Bytes size) = 0;
  virtual void completed(Time now) = 0;
  // With the NAK's syndrome; or with none, if its retries met only silence.
  virtual void gave_up(Time now, std::optional<uint8_t> syndrome) = 0;

  // The responder's side. These two return a NAK's syndrome, if they refuse the packet at hand.
  virtual std::optional<uint8_t> take_request(Time now, const RcHeader& header) = 0;
  virtual std::optional<uint8_t> take_read(Time now, const RcHeader& header, bool is_repeat,
                                           RemotePlace& place) = 0;
  virtual void load_response(Time now, RemotePlace place, Bytes size) = 0;
  // A NAK that ends the connection has left.
  virtual void refused(Time now, uint8_t syndrome) = 0;

  virtual void count(RcEvent event) = 0;
};

}  // namespace weir
