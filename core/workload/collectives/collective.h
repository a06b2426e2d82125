#pragma once

#include <span>

#include "weir/core/workload/collectives/algorithms.h"
#include "weir/core/workload/pattern.h"

namespace weir {

// One way to do one collective.
struct CollectiveKind {
  std::string_view name;
  std::string_view algorithm;
  Algorithm run;
  double (*bus_factor)(double ranks);  // as nccl-tests has it
  double (*peers)(double ranks);       // at most, for each rank or for the mean of a gather's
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
  // Of an uneven all-to-all: the share of `size` that each member sends to each, row by row. The
  // mean row comes to 1, and a share of 0 sends nothing. Empty: the shares are equal.
  std::vector<double> shares{};

  Frontier add_to(Communicator& communicator, const std::vector<RankId>& ranks,
                  const Frontier& ready) const;
  PatternSize bounds(size_t ranks, const CommunicatorSettings& settings) const;
  std::vector<std::vector<RankId>> groups_of(const std::vector<RankId>& ranks) const;
  double bus_factor() const;
  // Whether no member can end it before all have begun it.
  bool is_barrier() const;
  double wire_ratio() const { return weir::wire_ratio(method.protocol.value_or(Protocol::simple)); }
  bool is_in_network() const { return kind->run == in_network_all_reduce; }
  bool is_nvls() const { return kind->run == nvls_all_reduce; }
  bool is_chain() const { return kind->run == chain_broadcast || kind->run == chain_reduce; }
  bool is_made_of_sends() const { return kind->algorithm == "direct"; }
  bool has_one_peer() const { return kind->run == send_to_next || kind->run == send_to_second; }
  // The most that one of its flows has under way.
  Bytes window_of_flow(const CommunicatorSettings& settings) const;
  bool operator==(const CollectiveCall&) const = default;
};

class Collective final : public Pattern {
 public:
  Collective(std::vector<RankId> ranks, const CollectiveCall& call,
             const CommunicatorSettings& settings)
      : ranks_(std::move(ranks)), call_(call), settings_(settings) {}

  WorkloadGraph build() const override;
  std::optional<Reduction> reduction() const override;
  PatternSize bounds() const override { return call_.bounds(ranks_.size(), settings_); }
  PatternTraits traits() const override;
  const CollectiveCall& call() const { return call_; }

 private:
  std::vector<RankId> ranks_;
  CollectiveCall call_;
  CommunicatorSettings settings_;
};

}  // namespace weir
