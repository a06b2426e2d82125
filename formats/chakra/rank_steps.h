#pragma once

#include <compare>
#include <span>
#include <string_view>
#include <vector>

#include "weir/formats/chakra/job.h"

namespace weir::formats::chakra {

// A step of a program, with nothing in it that tells like ranks apart.
struct RankStep {
  TraceNode::Kind kind;
  int64_t with = 0;  // a collective's family of groups, or the distance to a peer
  std::string_view collective{};
  Bytes size{};
  Time duration{};
  // A pair's messages take two tags in turn, so that the next receive is posted before one ends.
  uint32_t tag = 0;
  std::vector<uint32_t> after{};  // steps on other streams

  auto operator<=>(const RankStep&) const = default;
};

struct RankSteps {
  std::vector<RankStep> steps;
  std::vector<uint32_t> names;  // of their nodes
};

// `families` goes by group. It leaves out dependencies that
// cannot hold anything up, and then joins compute that nothing comes between.
RankSteps steps_of(const TracedJob& job, uint32_t trace, const NodeOrder& order,
                   std::span<const uint32_t> families);

}  // namespace weir::formats::chakra
