#pragma once

#include <span>

#include "weir/core/workload/collectives/algorithms.h"

namespace weir {

// One way to do one collective.
struct CollectiveKind {
  std::string_view name;
  std::string_view algorithm;
  Algorithm run;
  double (*bus_factor)(double ranks);  // as nccl-tests has it
  // For each rank, or for the mean of a gather's: at most this many peers, and messages that are
  // not slices of a longer one.
  double (*peers)(double ranks);
  double (*messages)(double ranks);
  ChannelShape shape;
};

// A collective's usual algorithm comes first.
std::span<const CollectiveKind> collective_kinds();

// One collective among some ranks: all of them, or each of the groups that they form.
struct CollectiveCall {
  const CollectiveKind* kind;
  Bytes size;
  uint32_t group_size;
  uint32_t stride = 1;  // between the members of a group
  uint32_t local_size = 1;

  Frontier add_to(Communicator& communicator, const std::vector<RankId>& ranks,
                  const Frontier& ready) const;
  PatternSize bounds(size_t ranks, const CommunicatorSettings& settings) const;
  double bus_factor() const { return kind->bus_factor(group_size); }
  bool is_in_network() const { return kind->run == in_network_all_reduce; }
};

class Collective final : public Pattern {
 public:
  Collective(std::vector<RankId> ranks, const CollectiveCall& call,
             const CommunicatorSettings& settings)
      : ranks_(std::move(ranks)), call_(call), settings_(settings) {}

  WorkloadGraph build() const override { return build(nullptr); }
  std::optional<Reduction> reduction() const override;
  PatternSize bounds() const override { return call_.bounds(ranks_.size(), settings_); }
  PatternTraits traits() const override {
    return {.size = call_.size,
            .bus_factor = call_.bus_factor(),
            .collective = call_.kind->name,
            .reduces_in_network = call_.is_in_network(),
            .window = settings_.window_of_flow()};
  }

 private:
  WorkloadGraph build(std::vector<Portion>* portions) const;

  std::vector<RankId> ranks_;
  CollectiveCall call_;
  CommunicatorSettings settings_;
};

}  // namespace weir
