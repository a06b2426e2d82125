#pragma once

#include <array>
#include <optional>

#include "weir/core/workload/slicing.h"

namespace weir {

// What a sender does with each message before it can leave: a GPU's copy, say. The messages of one
// stage take turns.
struct Stage {
  Time overhead;
  Rate rate;
  Time then{};         // after its turn, which holds up no other message
  double overlap = 0;  // the share of the copy that a message need not wait for

  auto operator<=>(const Stage&) const = default;
};

// What a transfer sends: one message for each slice.
struct SeriesSpec {
  Slicing slicing;
  double wire_ratio = 1;  // what is sent for each byte of data
  std::optional<Stage> stage{};
  uint32_t parts = 1;  // each slice is split into this many, of which it sends one
  uint32_t part = 0;

  auto operator<=>(const SeriesSpec&) const = default;
};

// The messages of a transfer. However many they are, they come in at most five sizes.
class Series {
 public:
  struct Message {
    Bytes size;
    // These two are from the start of its turn in the stage.
    Time turn_ends{};
    Time leaves{};
  };

  explicit Series(const SeriesSpec& spec);

  bool is_staged() const { return spec_.stage.has_value(); }
  const SeriesSpec& spec() const { return spec_; }
  const Slicing& slicing() const { return spec_.slicing; }
  Portion portion(uint32_t number, uint32_t member) const {
    return spec_.slicing.portion(number, member).part(spec_.parts, spec_.part);
  }
  const Message& message(uint32_t number, uint32_t member) const {
    if (number < first_of_last_lap_) return whole_;
    const Slicing::Ring& ring = spec_.slicing.ring;
    if (ring.members == 0) return last_[0][0];
    const uint32_t in_lap = number - first_of_last_lap_;
    const bool is_larger =
        larger_shards_ > 0 && ring.shard_at(member, in_lap / ring.slices_in_chunk) < larger_shards_;
    return last_[is_larger ? 1 : 0][in_lap % ring.slices_in_chunk];
  }

 private:
  Message message_of(const Portion& slice) const;

  SeriesSpec spec_;
  uint32_t first_of_last_lap_;
  uint32_t larger_shards_ = 0;  // of the last lap, by a byte
  Message whole_;
  std::array<std::array<Message, 2>, 2> last_{};  // by the size of its chunk, and its place in that
};

}  // namespace weir
