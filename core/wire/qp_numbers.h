#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "weir/core/wire/roce_frame.h"

namespace weir {

// A workload's queue pairs are numbered on the wire by qp_number(). Programs' have numbers from
// here up, which their devices choose.
inline constexpr uint32_t kFirstProgramQpNumber = 0x800000;

// The numbers that the ends of programs' connections go by.
class ProgramQpNumbers {
 public:
  struct End {
    uint32_t address;
    uint32_t number;
  };

  // `qp` is the first end of its connection. A datagram's connection has one sender, which is that.
  void add(QpId qp, End own, End peer, bool is_datagram);
  void remove(QpId qp);
  uint32_t number_of(QpId qp) const { return ends_.at(qp).own.number; }
  // The end that a frame is for.
  std::optional<QpId> receiver_of(const RoceFrame& frame) const;
  std::optional<QpId> find(End own, End peer) const;

 private:
  struct Named {
    End own;
    End peer;
    bool receives_datagrams;
  };
  // An end's address and number, its peer's, and which it is.
  using Key = std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, QpId>;

  static Key key_of(End own, End peer, QpId qp) {
    return {own.address, own.number, peer.address, peer.number, qp};
  }
  // With no number for the peer, that of the latest connection.
  std::optional<QpId> search(End own, End peer, bool receives_datagrams) const;

  std::map<QpId, Named> ends_;
  std::map<Key, uint64_t> ages_;
  uint64_t added_ = 0;
};

}  // namespace weir
