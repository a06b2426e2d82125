// The keys of `kind: training`.
#pragma once

#include "weir/formats/keys/collective.h"

namespace weir::formats::keys {

inline constexpr uint32_t kMostPhases = 1'000'000;
inline constexpr Values<double> kSlowdown{1, 100};

// clang-format off
inline Type training_steps();

struct RepeatStep : Section {
  RepeatStep() : Section("repeat", "Stands for its steps, up to a million in all") {}

  Key<uint32_t> repeat{this, "repeat", {1, kMostPhases}, required("12"), "How many times"};
  Row steps{this, "steps", training_steps(), required("[{compute: 1ms}]"), "What is repeated"};
};

struct CollectiveStep : Section {
  CollectiveStep()
      : Section(
            "communicate",
            "A collective in `training`. On each rank it starts after all the steps before it") {}

  const Row& compute = mention(of<ComputeStep>().compute);
  Row collective{this, "collective", one_of(of<OneCollective>().kind_names), required("all-reduce"),
      "Which [one](workloads.md#collectives)"};
  const Row& algorithm = share(of<OneCollective>().algorithm);
  const Row& protocol = share(of<OneCollective>().protocol);
  Key<Bytes> size{this, "size", kSize, required("4MB"),
      "As [that collective](workloads.md#collectives) counts it"};
  const Row& group_size = share(of<OneCollective>().group_size);
  const Row& stride = share(of<OneCollective>().stride);
  const Row& local_size = share(of<OneCollective>().local_size);
  Key<bool> overlap{this, "overlap", {}, by_default(false),
      "Whether later compute goes on beside it"};
  const Row& repeat = mention(of<RepeatStep>().repeat);
};

inline Type training_steps() {
  return list_of(either({mapping<ComputeStep>(), mapping<CollectiveStep>(), mapping<RepeatStep>()}),
                 1);
}

struct TrainingJob : Section {
  TrainingJob() : Section("training", "[Compute and collectives](workloads.md#training) in turn") {}

  const Row& hosts = share(of<OneCollective>().hosts);
  const Row& ranks = share(of<OneCollective>().ranks);
  const Row& ranks_per_host = share(of<OneCollective>().ranks_per_host);
  const Row& placement = share(of<OneCollective>().placement);
  Row steps{this, "steps", training_steps(),
      required("[{compute: 5ms}, {collective: all-reduce, size: 64MB}]"),
      "One iteration"};
  Row stragglers{this, "stragglers", map_of("a mapping like `{h3: 1.2}`", kSlowdown.type()),
      no_default(),
      "Ranks, and how many times as long their compute takes, up to 100"};
  Key<double> jitter{this, "jitter", {0, 10}, by_default(0),
      "Each compute step takes up to this share longer"};
  const Row& channels = share(of<OneCollective>().channels);
  const Row& queue_pairs = share(of<OneCollective>().queue_pairs);
  const Row& window = share(of<OneCollective>().window);
  const Row& ib_timeout = share(of<OneCollective>().ib_timeout);
  const Row& switch_memory = share(of<OneCollective>().switch_memory);
};
// clang-format on

}  // namespace weir::formats::keys
