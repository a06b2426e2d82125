// Indices into the model's tables.
#pragma once

#include <cstdint>

namespace weir {

using NodeId = uint32_t;  // hosts first, then switches
using PortId = uint32_t;  // across the whole fabric; a host's port is a NIC
using QpId = uint32_t;
using RankId = uint32_t;  // a GPU, counted host by host; most hosts have one
using ClassId = uint8_t;
using Priority = uint8_t;
using PriorityMask = uint8_t;

inline constexpr Priority kPriorities = 8;
inline constexpr PortId kNoPort = UINT32_MAX;
// Of a guest packet: one that a program on a lab's host, or an ns-3 application, sent.
inline constexpr QpId kNoQp = UINT32_MAX;

// The two ends of a link, and those of a connection, are numbered 2k and 2k + 1.
constexpr PortId far_port(PortId port) { return port ^ 1U; }
constexpr QpId far_qp(QpId qp) { return qp ^ 1U; }

constexpr PriorityMask mask_of(Priority priority) {
  return static_cast<PriorityMask>(1U << priority);
}
constexpr PriorityMask without(PriorityMask mask, PriorityMask removed) {
  return static_cast<PriorityMask>(mask & ~removed);
}

}  // namespace weir
