#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "weir/core/workload/commands.h"
#include "weir/core/workload/graph.h"

namespace weir {

// What results need to know of one iteration of a pattern.
struct PatternTraits {
  // As nccl-tests has them: algbw is `size` over the time, and busbw is `bus_factor` times that.
  Bytes size{};
  double bus_factor = 1;
  std::string_view collective{};   // its name, if it is one
  bool independent_flows = false;  // whether a flow's slowdown means anything
  double jitter = 0;               // each compute step takes up to this share longer, at random
  std::optional<Time> latency_target{};
  bool has_requests = false;
  bool reduces_in_network = false;
  double waiting_seconds = 0;     // it takes about this long at the least, however fast the fabric
  std::optional<Bytes> window{};  // the most that a flow has under way
  Time timeout{};                 // of its queue pairs; 0: the transport's
  std::string_view algorithm{};   // these three are of a collective
  std::string_view protocol{};    // empty for a bare algorithm
  uint32_t channels = 0;
  double wire_ratio = 1;  // what its flows carry for each byte of data: more if they have flags
  bool only_writes = true;
  bool has_reads = false;
  // Real programs made its traffic. It is timed from its first message to its last, so that their
  // start-up does not count.
  bool is_of_programs = false;
};

// Upper bounds that cost nothing to work out, so that a huge graph is refused unbuilt.
struct PatternSize {
  double connections = 0;
  double uses = 0;  // of a connection by a distinct call, each of which takes a few steps
  double bytes = 0;

  PatternSize& operator+=(const PatternSize& other) {
    connections += other.connections;
    uses += other.uses;
    bytes += other.bytes;
    return *this;
  }
};

using RankNamer = std::function<std::string(RankId)>;

// One kind of traffic, with its parameters.
class Pattern {
 public:
  virtual ~Pattern() = default;
  virtual WorkloadGraph build() const = 0;  // sealed
  virtual PatternSize bounds() const = 0;
  virtual PatternTraits traits() const = 0;
  // Null unless real programs make its traffic. Its graph is then empty.
  virtual const Commands* commands() const { return nullptr; }
  // For a pattern that knows better than the plan how its queue pairs are set up.
  virtual void adjust(std::span<QueuePairSpec> /*queue_pairs*/) const {}
  // Nothing unless it is an all-reduce whose transfers cover every byte.
  virtual std::optional<Reduction> reduction() const { return std::nullopt; }
  // Why its ranks would wait for ever, if they would.
  virtual std::optional<std::string> find_deadlock(const RankNamer& /*name_of*/) const {
    return std::nullopt;
  }
};

}  // namespace weir
