#pragma once

#include "weir/core/ids.h"
#include "weir/core/units.h"

namespace weir {

// A host's rate control, for data that does not leave packet by packet. It has the same state as
// that host's HostPath.
class BulkPath {
 public:
  // It holds until that time, or until so much more has been sent.
  struct Pace {
    Rate rate;
    Time review_at = kNever;
    Bytes review_after{};  // 0: no amount changes it
  };

  virtual Pace count_sent(Time now, QpId qp, Bytes frames) = 0;
  virtual void receive_cnp(Time now, QpId qp) = 0;

 protected:
  ~BulkPath() = default;
};

}  // namespace weir
