// What a collective has in common with the steps of a training job.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "weir/formats/scenario/patterns.h"

namespace weir::formats {

// The workload's ranks, in order. `wanted` stands in for the key `ranks` where there are that many.
std::vector<RankId> read_members(const WorkloadSource& source, std::optional<uint64_t> wanted = {});

// All but its size and method. With `group_size`, the ranks come in such groups already.
CollectiveCall read_call(const WorkloadSource& source, const Setting& section,
                         const CollectiveKind* kind, const std::vector<RankId>& ranks,
                         std::optional<uint32_t> group_size = {});

// One for each of `count` things, and not all 0.
std::vector<double> read_weights(const Setting& list, uint32_t count, std::string_view of_what);

}  // namespace weir::formats
