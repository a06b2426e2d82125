// The steps of a transformer under Megatron-LM. Its operations are counted as in Narayanan et al.,
// SC 2021, and sequence parallelism is that of Korthikanti et al., MLSys 2023.
#pragma once

#include "weir/core/workload/parallel/zero.h"

namespace weir {

struct Transformer {
  uint32_t hidden = 0;
  uint32_t ffn = 0;  // the width of an MLP, or of one expert
  bool is_gated = false;
  uint32_t query_heads_per_kv_head = 1;
  uint32_t vocabulary = 0;
  uint32_t experts = 0;  // in each layer; 0: it is dense
  uint32_t top_k = 1;
  std::vector<double> expert_load{};  // the tokens of each, in proportion; empty: equal

  uint32_t sequence = 0;
  uint32_t micro_batch = 1;  // in sequences
  double bytes_per_element = 2;
  double bytes_per_gradient = 4;
  double flops = 0;  // that a GPU achieves, in a second
  bool is_sequence_parallel = false;
  bool recomputes = false;
};

// Of the slower of a layer and the output layer, forward. To check before Time has to hold it.
double longest_forward_seconds(const Transformer& model, const ParallelSizes& sizes);
// With the embedding before the first layer, and the output layer after the last.
LayerSteps steps_of_layer(const Transformer& model, const ParallelSizes& sizes, ZeroStage zero,
                          const PlanCall& plan);
// That each rank sends to the next stage.
Bytes activations_between_stages(const Transformer& model, const ParallelSizes& sizes);

}  // namespace weir
