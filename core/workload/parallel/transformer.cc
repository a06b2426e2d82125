#include "weir/core/workload/parallel/transformer.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "weir/core/workload/parallel/shares.h"

namespace weir {
namespace {

// The gradients of the inputs and of the weights each cost as much as the forward pass.
constexpr double kBackwardOverForward = 2;

// Sizes beyond any limit stay so, rather than wrap around.
Bytes whole_bytes(double count) {
  return Bytes(static_cast<int64_t>(std::ceil(std::min(count, 1e18))));
}

TrainingSteps in_turn(std::initializer_list<TrainingSteps> parts) {
  TrainingSteps all;
  for (const TrainingSteps& part : parts) append(all, part);
  return all;
}

// For one micro-batch, over all the ranks of a tensor-parallel group.
struct TransformerCounts {
  explicit TransformerCounts(const Transformer& model)
      : hidden(model.hidden),
        tokens(static_cast<double>(model.micro_batch) * model.sequence),
        activation_bytes(tokens * hidden * model.bytes_per_element),
        attention_weights(hidden * hidden * (2 + 2.0 / model.query_heads_per_kv_head)),
        mlp_weights(hidden * model.ffn * (model.is_gated ? 3 : 2)),
        embedding_weights(hidden * model.vocabulary),
        attention_flops(2 * tokens * attention_weights + 4 * tokens * model.sequence * hidden),
        mlp_flops(2 * tokens * mlp_weights * model.top_k),
        output_flops(2 * tokens * embedding_weights) {}

  double hidden;
  double tokens;
  double activation_bytes;
  double attention_weights;
  double mlp_weights;  // of one expert
  double embedding_weights;
  double attention_flops;
  double mlp_flops;
  double output_flops;
};

class TransformerSteps {
 public:
  TransformerSteps(const Transformer& model, const ParallelSizes& sizes, ZeroStage zero,
                   const PlanCall& plan)
      : model_(model), counts_(model), sizes_(sizes), zero_(zero), plan_(plan) {}

  LayerSteps layer() const {
    const bool is_dense = model_.experts == 0;
    const LayerSteps attention = block(counts_.attention_flops);
    const LayerSteps mlp = is_dense ? block(counts_.mlp_flops) : experts();
    LayerSteps out{in_turn({attention.forward, mlp.forward})};
    out.backward = in_turn(
        {model_.recomputes ? out.forward : TrainingSteps(), mlp.backward, attention.backward});
    const double own_experts = static_cast<double>(model_.experts) / sizes_.expert;
    if (!is_dense) replicate(out, RankGroup::expert_data, counts_.mlp_weights * own_experts);
    replicate(out, RankGroup::data,
              counts_.attention_weights + (is_dense ? counts_.mlp_weights : 0));
    return out;
  }

  // A lookup, whose parts the ranks add up.
  LayerSteps embedding() const {
    LayerSteps out{sum_parts(), gather_sequence()};
    replicate(out, RankGroup::data, counts_.embedding_weights);
    return out;
  }

  // Its logits stay divided among the ranks.
  LayerSteps output() const {
    LayerSteps out{in_turn({gather_sequence(), compute(counts_.output_flops)}),
                   backward_through(counts_.output_flops)};
    replicate(out, RankGroup::data, counts_.embedding_weights);
    return out;
  }

 private:
  TrainingSteps compute(double flops) const {
    return {{.compute = (1_s).scaled(flops / sizes_.tensor / model_.flops)}};
  }

  TrainingSteps gather_sequence(TrainingStep::Timing timing = TrainingStep::Timing::blocks) const {
    if (!model_.is_sequence_parallel) return {};
    return plan_({"all-gather", RankGroup::tensor, whole_bytes(counts_.activation_bytes), timing});
  }

  TrainingSteps sum_parts() const {
    return plan_({model_.is_sequence_parallel ? "reduce-scatter" : "all-reduce", RankGroup::tensor,
                  whole_bytes(counts_.activation_bytes)});
  }

  // A rank has kept only its own part of the input, which the weights' gradient needs whole.
  TrainingSteps backward_through(double flops) const {
    return in_turn({gather_sequence(TrainingStep::Timing::overlaps),
                    compute(flops * kBackwardOverForward), sum_parts()});
  }

  // A matrix that is divided by columns, and then one that is divided by rows.
  LayerSteps block(double flops) const {
    return {in_turn({gather_sequence(), compute(flops), sum_parts()}),
            in_turn({gather_sequence(), backward_through(flops)})};
  }

  std::vector<double> dispatch_shares() const {
    if (model_.expert_load.empty()) return {};
    std::vector<double> by_rank(sizes_.expert);
    for (size_t expert = 0; expert < model_.experts; ++expert)
      by_rank[expert / (model_.experts / sizes_.expert)] += model_.expert_load[expert];
    return shares_of_receivers(by_rank);
  }

  // Each rank sends its part of the sequence to the experts, which tensor parallelism divides too.
  LayerSteps experts() const {
    const double routed = counts_.activation_bytes * model_.top_k;
    GroupCall exchange{"all-to-all", RankGroup::expert, whole_bytes(routed / sizes_.tensor)};
    exchange.shares = dispatch_shares();
    const TrainingSteps dispatch =
        in_turn({plan_(exchange), plan_({"all-gather", RankGroup::tensor, whole_bytes(routed)})});
    exchange.shares = reversed_shares(exchange.shares, sizes_.expert);
    const TrainingSteps combine = in_turn(
        {plan_({"reduce-scatter", RankGroup::tensor, whole_bytes(routed)}), plan_(exchange)});
    return {in_turn({dispatch, compute(counts_.mlp_flops), combine}),
            in_turn({dispatch, compute(counts_.mlp_flops * kBackwardOverForward), combine})};
  }

  void replicate(LayerSteps& steps, RankGroup replicas, double weights) const {
    const double own = weights / sizes_.tensor;
    add_data_parallelism(steps,
                         {replicas, whole_bytes(own * model_.bytes_per_element),
                          whole_bytes(own * model_.bytes_per_gradient)},
                         zero_, plan_);
  }

  const Transformer& model_;
  TransformerCounts counts_;
  ParallelSizes sizes_;
  ZeroStage zero_;
  const PlanCall& plan_;
};

}  // namespace

double longest_forward_seconds(const Transformer& model, const ParallelSizes& sizes) {
  const TransformerCounts counts(model);
  return std::max(counts.attention_flops + counts.mlp_flops, counts.output_flops) / sizes.tensor /
         model.flops;
}

LayerSteps steps_of_layer(const Transformer& model, const ParallelSizes& sizes, ZeroStage zero,
                          const PlanCall& plan) {
  const TransformerSteps steps(model, sizes, zero, plan);
  LayerSteps layer = steps.layer();
  if (model.vocabulary == 0) return layer;
  const LayerSteps embedding = steps.embedding();
  const LayerSteps output = steps.output();
  LayerSteps all;
  append(all.forward, embedding.forward, Occasion::first_layer);
  append(all.forward, layer.forward);
  append(all.forward, output.forward, Occasion::last_layer);
  append(all.backward, output.backward, Occasion::last_layer);
  append(all.backward, layer.backward);
  append(all.backward, embedding.backward, Occasion::first_layer);
  return all;
}

Bytes activations_between_stages(const Transformer& model, const ParallelSizes& sizes) {
  return whole_bytes(TransformerCounts(model).activation_bytes /
                     (model.is_sequence_parallel ? sizes.tensor : 1));
}

}  // namespace weir
