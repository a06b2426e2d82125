// Chooses how a call is run, and cuts it into channels and slices: src/enqueue.cc of NCCL 2.30.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "weir/core/topology/host_ranks.h"
#include "weir/core/workload/collectives/collective.h"

namespace weir {

// What an operator has left to NCCL, or has fixed.
struct Choices {
  std::vector<const CollectiveKind*> algorithms;  // of one collective; its usual one first
  std::vector<Protocol> protocols{};              // empty: any that the cluster allows
  std::optional<uint32_t> channels{};
  std::optional<uint32_t> channels_for_each_peer{};
};

// Those that `auto` stands for: NCCL's, or else the collective's only one.
std::vector<const CollectiveKind*> usual_algorithms(std::string_view collective);

// Of the groups that a call's ranks form. It leaves the NICs and NVSwitch out.
GroupShape shape_of(const CollectiveCall& call, const std::vector<RankId>& ranks,
                    const HostRanks& layout);

// Sets the call's method.
void plan_bare_call(CollectiveCall& call, uint32_t channels, Bytes window);
// Sets its kind too. Returns false if none of the choices can run it.
bool plan_as_nccl(CollectiveCall& call, const Choices& choices, const Calibration& calibration,
                  Bytes window);

}  // namespace weir
