#pragma once

#include "weir/verbs/device/network.h"

namespace weir::verbs {

using ProgramId = uint32_t;

// What became of a work request.
struct Outcome {
  static constexpr uint64_t kUnknown = UINT64_MAX;

  uint64_t request = kUnknown;  // the observer's number
  bool is_arrival = false;      // at its receiver; or else it is done at its sender
};

// Hears of what programs send, and of what they learn.
class Observer : Immovable {
 public:
  virtual ~Observer() = default;
  // Before the route's first message. `spec` has the timeout of a reliable connection.
  virtual void opened(const Route& /*route*/, const QueuePairSpec& /*spec*/) {}
  // Returns a number for the request.
  virtual uint64_t posted(Time /*now*/, ProgramId /*program*/, const Route& /*route*/,
                          const Message& /*message*/) {
    return Outcome::kUnknown;
  }
  // The route is the receiver's. Its messages count from 0, in 24 bits. Returns the request.
  virtual uint64_t arrived(Time /*now*/, const Route& /*route*/, uint32_t /*message*/) {
    return Outcome::kUnknown;
  }
  virtual void completed(Time /*now*/, uint64_t /*request*/) {}
  // The first error of a reliable connection's requester.
  virtual void failed(const Route& /*route*/, ibv_wc_status /*status*/) {}
  virtual void polled(ProgramId /*program*/, Outcome /*outcome*/) {}
  // A WRITE has changed the program's memory, which it may be watching.
  virtual void written(ProgramId /*program*/, uint64_t /*request*/) {}
};

}  // namespace weir::verbs
