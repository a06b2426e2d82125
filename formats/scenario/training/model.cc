#include <fmt/format.h>

#include "weir/core/workload/parallel/transformer.h"
#include "weir/formats/scenario/collectives.h"
#include "weir/formats/scenario/training/steps.h"

namespace weir::formats {
namespace {

void read_experts(const Setting& section, const JobDivision& division, Transformer& model) {
  const auto& key = keys::of<keys::Model>();
  const ParallelSizes& sizes = division.sizes();
  const Setting groups = division.blame(keys::of<keys::Parallel>().expert);
  if (sizes.expert == 1 && !section.optional(key.experts)) {
    section.refuse({&key.top_k, &key.expert_load}, section, "without `experts`");
    return;
  }
  model.experts = section.get(key.experts);
  if (model.experts % sizes.expert != 0) {
    section.at(key.experts)
        .fail(fmt::format("an expert group's ranks divide them evenly; use a multiple of {}",
                          sizes.expert));
  }
  if (sizes.tensor > 1 && !model.is_sequence_parallel) {
    section.at(key.sequence_parallel)
        .fail("Megatron-LM trains experts under tensor parallelism only with this; turn it on");
  }
  model.top_k = section.get(key.top_k.up_to(model.experts));
  if (sizes.expert == 1) section.refuse(key.expert_load, groups, "without expert parallelism");
  if (const std::optional<Setting> load = section.optional(key.expert_load)) {
    if (sizes.expert > keys::kMostShares)
      load->fail("an uneven all-to-all has at most 1,024 ranks in a group; use smaller groups");
    model.expert_load = read_weights(*load, model.experts, "experts");
  }
}

Transformer read_transformer(const Setting& section, const JobDivision& division) {
  const auto& key = section.allow<keys::Model>();
  const auto& parallel = keys::of<keys::Parallel>();
  Transformer model;
  model.hidden = section.get(key.hidden);
  model.ffn = section.given(key.ffn).value_or(4 * model.hidden);
  model.is_gated = section.get(key.gated);
  model.query_heads_per_kv_head = section.get(key.heads_per_kv_head);
  model.vocabulary = section.given(key.vocabulary).value_or(0);
  model.sequence = section.get(key.sequence);
  model.micro_batch = section.get(key.micro_batch);
  model.flops = section.get(key.tflops) * 1e12;
  model.bytes_per_element = section.get(key.bytes_per_element);
  model.recomputes = section.get(key.recompute);
  if (division.sizes().data > 1) {
    model.bytes_per_gradient = section.get(key.bytes_per_gradient);
  } else {
    section.refuse(key.bytes_per_gradient, division.blame(parallel.data), "with one replica");
  }
  if (division.sizes().tensor > 1) {
    model.is_sequence_parallel = section.get(key.sequence_parallel);
  } else {
    section.refuse(key.sequence_parallel, division.blame(parallel.tensor),
                   "without tensor parallelism");
  }
  read_experts(section, division, model);
  return model;
}

}  // namespace

MicroBatches read_model(const Setting& section, const JobDivision& division, TrainingCalls& calls) {
  const auto& key = keys::of<keys::Model>();
  const ParallelSizes& sizes = division.sizes();
  const Transformer model = read_transformer(section, division);
  if (longest_forward_seconds(model, sizes) > 60)
    section.fail("one layer would compute for over a minute; check `tflops` and the sizes");
  const uint64_t at_once = uint64_t{model.micro_batch} * sizes.data;
  const uint32_t sequences = section.get(key.global_batch);
  if (sequences % at_once != 0) {
    section.at(key.global_batch)
        .fail(fmt::format("each of the {} replicas takes whole micro-batches; use a multiple of {}",
                          sizes.data, at_once));
  }
  MicroBatches out =
      division.pipeline_of(static_cast<uint32_t>(sequences / at_once), section.at(key.global_batch),
                           section.get(key.layers), section.at(key.layers));
  out.layer = steps_of_layer(model, sizes, division.zero(), calls.planner_for(section));
  out.activations = activations_between_stages(model, sizes);
  if (out.activations > kLargestSize)
    section.fail("a micro-batch's activations are over 1000GB; lower `micro_batch` or `sequence`");
  return out;
}

}  // namespace weir::formats
