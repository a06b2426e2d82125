#pragma once

#include <deque>
#include <map>

#include "weir/core/run/run.h"
#include "weir/core/transport/rc/header.h"

namespace weir::lab {

// Gives each rank of an all-reduce a buffer of 8-bit values, puts those in the frames, and adds up
// what arrives. After each iteration every rank's buffer is compared with sums worked out directly,
// as nccl-tests does.
class ReductionCheck final : public TransferListener {
 public:
  // A workload whose buffers come to more than `most_memory` goes unchecked.
  ReductionCheck(const Scenario& scenario, const TrafficPlan& plan, Bytes most_memory);

  // Before any is posted. To touch that much new memory later could make a wall clock late.
  void fill_first_iterations();

  void posted(QpId sender, StepId step, uint32_t run, Bytes size) override;
  // Throws RunError if that ends an iteration, and a value is wrong.
  void delivered(QpId sender) override;
  void acknowledged(QpId sender) override;

  bool checks(QpId qp) const { return streams_[qp] != nullptr; }
  // Empty for a packet that carries no values. The room that LL and LL128 take for their flags
  // comes after all of a message's values. The result lasts until the next call.
  std::span<const uint8_t> payload_of(QpId sender, const RcHeader& header);
  // It takes each packet once and in order, as the transport does.
  void receive(QpId sender, uint32_t psn, std::span<const uint8_t> payload);

  uint64_t values_checked() const { return values_checked_; }
  // The all-reduce workloads that it leaves out.
  const std::vector<std::string>& unchecked() const { return unchecked_; }

 private:
  using Values = std::vector<uint8_t>;
  struct Checked {
    const WorkloadSpec& spec;
    const WorkloadGraph& graph;
    Reduction reduction;
    size_t transfers;  // that carry values, in each iteration
    size_t transfers_left = 0;
    uint32_t iteration = 0;
    std::map<RankId, Values> buffers{};
    std::vector<Values> sums{};  // by group
  };
  struct Message {
    uint64_t first;  // packets, counted as the transport does
    uint64_t end;
    Bytes size;  // with any flags
    Portion portion;
  };
  struct Stream {
    Checked* workload = nullptr;
    std::deque<Message> messages;  // until acknowledged
    size_t delivered = 0;          // of those
    uint64_t posted = 0;           // packets
    uint64_t received = 0;
  };

  void fill(Checked& workload) const;
  void compare(Checked& workload);
  std::span<uint8_t> values_of(QpId qp, const Portion& portion);
  Portion part_in(const Message& message, uint64_t packet) const;
  size_t payload_size(const Message& message, uint64_t packet) const;

  const Scenario& scenario_;
  std::span<const QueuePairSpec> queue_pairs_;
  std::deque<Checked> workloads_;
  std::vector<std::unique_ptr<Stream>> streams_;  // by sender; null if unchecked
  std::vector<std::string> unchecked_;
  Values padded_;
  uint64_t values_checked_ = 0;
};

}  // namespace weir::lab
