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

  // Whether NCCL may choose it.
  bool is_nccls() const {
    return algorithm == "ring" || algorithm == "tree" || algorithm == "nvls";
  }
};

// A collective's usual algorithm comes first.
std::span<const CollectiveKind> collective_kinds();
// From the first rank of each pair to the second, as ncclSend and ncclRecv.
const CollectiveKind& send_kind();

// One collective among some ranks: all of them, or each of the groups that they form.
struct CollectiveCall {
  const CollectiveKind* kind;
  Bytes size;
  uint32_t group_size;
  uint32_t stride = 1;  // between the members of a group
  uint32_t local_size = 1;
  GroupShape shape{};
  Method method{};  // planning.h chooses it
  // Of an uneven all-to-all: the share of `size` that each member sends to each, row by row. A row
  // comes to 1. Empty: the shares are equal.
  std::vector<double> shares{};

  Frontier add_to(Communicator& communicator, const std::vector<RankId>& ranks,
                  const Frontier& ready) const;
  PatternSize bounds(size_t ranks, const CommunicatorSettings& settings) const;
  double bus_factor() const { return kind->bus_factor(group_size); }
  double wire_ratio() const { return weir::wire_ratio(method.protocol.value_or(Protocol::simple)); }
  bool is_in_network() const { return kind->run == in_network_all_reduce; }
  bool is_nvls() const { return kind->run == nvls_all_reduce; }
  bool is_chain() const { return kind->run == chain_broadcast || kind->run == chain_reduce; }
  bool is_made_of_sends() const { return kind->algorithm == "direct"; }
  bool has_one_peer() const { return kind->run == send_to_next || kind->run == send_to_second; }
  // The most that one of its flows has under way.
  Bytes window_of_flow(const CommunicatorSettings& settings) const;
};

class Collective final : public Pattern {
 public:
  Collective(std::vector<RankId> ranks, const CollectiveCall& call,
             const CommunicatorSettings& settings)
      : ranks_(std::move(ranks)), call_(call), settings_(settings) {}

  WorkloadGraph build() const override { return build(nullptr); }
  std::optional<Reduction> reduction() const override;
  PatternSize bounds() const override { return call_.bounds(ranks_.size(), settings_); }
  PatternTraits traits() const override;
  const CollectiveCall& call() const { return call_; }

 private:
  WorkloadGraph build(std::vector<Portion>* portions) const;

  std::vector<RankId> ranks_;
  CollectiveCall call_;
  CommunicatorSettings settings_;
};

}  // namespace weir
