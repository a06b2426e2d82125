#pragma once

#include <algorithm>

#include "weir/core/units.h"

namespace weir {

// What one lossless priority of one ingress port holds in the buffer.
struct IngressAccount {
  Bytes headroom_size;
  Bytes held;  // the reserve first, and the rest in the pool
  Bytes in_headroom;
  bool congested = false;
};

// A switch's memory, with dynamic thresholds: a user of the pool may hold alpha times what is still
// free. Lossless traffic is charged to its ingress port, and spills into that port's headroom while
// a pause takes effect. Lossy traffic is charged to its egress queue, and dropped at the threshold.
class SharedBuffer {
 public:
  // Each lossless ingress has this much to itself, so a full pool cannot starve an idle port.
  static constexpr Bytes kReserve = 4096_B;

  // `resume_gap` is how far below the threshold a paused ingress must drain.
  SharedBuffer(Bytes pool, Bytes resume_gap) : pool_(pool), resume_gap_(resume_gap) {}

  bool admit_lossy(Bytes size, Bytes queue_depth, double alpha) {
    if (size > free() || (queue_depth > 0_B && queue_depth + size > threshold(alpha))) return false;
    used_ += size;
    return true;
  }
  void release_lossy(Bytes size) { used_ -= size; }

  bool admit(IngressAccount& account, Bytes size, double alpha) {
    const Bytes after = pooled(account.held + size);
    const Bytes growth = after - pooled(account.held);
    if (after <= threshold(alpha) && growth <= free()) {
      account.held += size;
      used_ += growth;
      return true;
    }
    if (account.in_headroom + size > account.headroom_size) return false;
    account.in_headroom += size;
    return true;
  }

  // Headroom is given back first, whichever part the packet went to.
  void release(IngressAccount& account, Bytes size) {
    const Bytes from_headroom = std::min(size, account.in_headroom);
    const Bytes left = account.held - (size - from_headroom);
    account.in_headroom -= from_headroom;
    used_ -= pooled(account.held) - pooled(left);
    account.held = left;
  }

  bool should_pause(const IngressAccount& account, double alpha) const {
    return account.in_headroom > 0_B ||
           (account.held > kReserve && pooled(account.held) >= threshold(alpha));
  }

  bool may_resume(const IngressAccount& account, double alpha) const {
    return account.in_headroom == 0_B &&
           (account.held <= kReserve || pooled(account.held) + resume_gap_ <= threshold(alpha));
  }

  double used_share() const { return used_.over(pool_); }

 private:
  static Bytes pooled(Bytes held) { return std::max(0_B, held - kReserve); }
  Bytes free() const { return pool_ - used_; }
  Bytes threshold(double alpha) const { return free().scaled(alpha); }

  Bytes pool_;
  Bytes resume_gap_;
  Bytes used_;
};

}  // namespace weir
