#pragma once

#include <algorithm>
#include <optional>

#include "weir/core/assert.h"
#include "weir/core/config/switch.h"

namespace weir {

// What one lossless priority of one ingress port holds in the buffer.
struct IngressAccount {
  Bytes headroom_size;
  Bytes held;  // the reserve first, and the rest in the pool
  Bytes in_headroom;
  bool congested = false;
  bool has_pfc = true;
};

// A switch's memory, with dynamic thresholds: a user of the pool may hold alpha times what is still
// free. Lossless traffic is charged to its ingress port, and spills into that port's headroom while
// a pause takes effect. Lossy traffic is charged to its egress queue, and dropped at the threshold.
class SharedBuffer {
 public:
  explicit SharedBuffer(Bytes pool, std::optional<Bytes> shared_headroom = {})
      : pool_(pool), free_headroom_(shared_headroom.value_or(Bytes(INT64_MAX))) {}

  // As if the queue held `noise` more than it does.
  bool admit_lossy(Bytes size, Bytes queue_depth, Bytes noise, const BufferLimit& limit) {
    const Bytes room = free() - noise;
    if (size > room || (queue_depth > 0_B && queue_depth + noise + size > threshold(limit, room)))
      return false;
    used_ += size;
    return true;
  }
  void release_lossy(Bytes size) {
    used_ -= size;
    WEIR_ASSERT(used_ >= 0_B);
  }

  bool admit(IngressAccount& account, Bytes size, const BufferLimit& limit) {
    if (account.held + size <= kIngressReserve) {
      account.held += size;
      return true;
    }
    const Bytes after = pooled(account.held + size);
    const Bytes growth = after - pooled(account.held);
    if (after <= threshold(limit) && growth <= free()) {
      account.held += size;
      used_ += growth;
      return true;
    }
    if (account.in_headroom + size > account.headroom_size || size > free_headroom_) return false;
    free_headroom_ -= size;
    account.in_headroom += size;
    return true;
  }

  // Whether admitting a packet and at once releasing it would change nothing.
  bool is_untouched_by(const IngressAccount& account, Bytes size, const BufferLimit& limit) const {
    const Bytes after = account.held + size;
    return !account.congested && (after <= kIngressReserve ||
                                  (after - kIngressReserve < threshold(limit) && size <= free()));
  }

  // Headroom is given back first, whichever part the packet went to.
  void release(IngressAccount& account, Bytes size) {
    const Bytes from_headroom = std::min(size, account.in_headroom);
    const Bytes left = account.held - (size - from_headroom);
    account.in_headroom -= from_headroom;
    free_headroom_ += from_headroom;
    used_ -= pooled(account.held) - pooled(left);
    account.held = left;
    WEIR_ASSERT(left >= 0_B);
  }

  bool should_pause(const IngressAccount& account, const BufferLimit& limit) const {
    return account.in_headroom > 0_B ||
           (account.held > kIngressReserve && pooled(account.held) >= threshold(limit));
  }

  bool may_resume(const IngressAccount& account, const BufferLimit& limit) const {
    return account.in_headroom == 0_B &&
           (account.held <= kIngressReserve ||
            pooled(account.held) + limit.resume_gap <= threshold(limit));
  }

  // It shows in the next, and takes no room from packets.
  void add_fluid(Bytes change) { fluid_ += change; }
  double used_share() const { return std::min(1.0, (used_ + fluid_).over(pool_)); }

 private:
  static Bytes pooled(Bytes held) { return std::max(0_B, held - kIngressReserve); }
  Bytes free() const { return pool_ - used_; }
  Bytes threshold(const BufferLimit& limit) const { return threshold(limit, free()); }
  static Bytes threshold(const BufferLimit& limit, Bytes room) {
    return limit.fixed != 0_B ? limit.fixed : room.scaled(limit.alpha);
  }

  Bytes pool_;
  Bytes used_;
  Bytes fluid_;
  Bytes free_headroom_;
};

}  // namespace weir
