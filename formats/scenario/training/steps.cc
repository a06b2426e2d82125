#include "weir/formats/scenario/training/steps.h"

#include <utility>

namespace weir::formats {
namespace {

std::vector<Setting> items_of_steps(const Setting& list) {
  std::vector<Setting> items = list.items();
  if (items.empty()) list.fail("the list is empty; add compute or a collective");
  return items;
}

class TrainingStepReader {
 public:
  TrainingStepReader(TrainingCalls& calls, bool is_in_pass)
      : calls_(calls), is_in_pass_(is_in_pass) {}

  TrainingSteps read_list(const Setting& list) {
    TrainingSteps steps;
    for (const Setting& item : items_of_steps(list)) read(item, steps);
    return steps;
  }

  void read(const Setting& item, TrainingSteps& steps) {
    if (item.optional(keys::of<keys::RepeatStep>().repeat)) {
      const auto& key = item.allow<keys::RepeatStep>();
      const TrainingSteps once = read_list(item.at(key.steps));
      const uint32_t count = item.get(key.repeat);
      check_length(item.at(key.repeat), steps.size() + once.size() * count);
      for (uint32_t i = 0; i < count; ++i) append(steps, once);
    } else if (const auto when = item.optional(keys::of<keys::OccasionalStep>().when)) {
      const auto& key = item.allow<keys::OccasionalStep>();
      if (!is_in_pass_) when->fail("this has no meaning here; move it to `forward` or `backward`");
      append(steps, read_list(item.at(key.steps)), item.get(key.when));
      check_length(*when, steps.size());
    } else if (const auto nested =
                   item.optional(keys::of<keys::MicroBatchesStep>().micro_batches)) {
      nested->fail("micro-batches cannot be inside another step; move them to the job's `steps`");
    } else if (item.optional(keys::of<keys::ComputeStep>().compute)) {
      steps.push_back({.compute = item.get(item.allow<keys::ComputeStep>().compute)});
    } else {
      steps.push_back(calls_.read(item));
      // Stages make their passes at different times, so no group of a pass may span them.
      if (is_in_pass_ && steps.back().stream == kUngroupedStream)
        item.fail("a collective in a pass needs its group; add it, as in 'group: tensor'");
    }
  }

 private:
  static void check_length(const Setting& cause, size_t steps) {
    if (steps > keys::kMostPhases) cause.fail("this makes over a million steps; lower it");
  }

  TrainingCalls& calls_;
  bool is_in_pass_;
};

void read_parameters(const Setting& item, const JobDivision& division, TrainingCalls& calls,
                     LayerSteps& layer) {
  const auto& key = keys::of<keys::MicroBatchesStep>();
  const auto& parallel = keys::of<keys::Parallel>();
  if (division.sizes().data == 1)
    item.refuse({&key.weights, &key.gradients}, division.blame(parallel.data), "with one replica");
  Parameters parameters{RankGroup::data, 0_B, item.given(key.gradients).value_or(0_B)};
  if (division.zero() == ZeroStage::none) {
    item.refuse(key.weights, division.blame(parallel.zero), "without ZeRO, which gathers them");
  } else {
    parameters = {RankGroup::data, item.get(key.weights), item.get(key.gradients)};
  }
  add_data_parallelism(layer, parameters, division.zero(), calls.planner_for(item));
}

MicroBatches read_micro_batches(const Setting& item, const JobDivision& division,
                                TrainingCalls& calls) {
  const auto& key = item.allow<keys::MicroBatchesStep>();
  MicroBatches out =
      division.pipeline_of(item.get(key.micro_batches), item.at(key.micro_batches),
                           item.given(key.layers), item.optional(key.layers).value_or(item));
  TrainingStepReader reader(calls, true);
  out.layer = {reader.read_list(item.at(key.forward)), reader.read_list(item.at(key.backward))};
  read_parameters(item, division, calls, out.layer);
  if (out.shape.stages > 1) {
    out.activations = item.get(key.activations);
  } else {
    item.refuse(key.activations, division.blame(keys::of<keys::Parallel>().pipeline),
                "with one stage");
  }
  return out;
}

}  // namespace

void read_training_steps(const Setting& list, const JobDivision& division, TrainingCalls& calls,
                         TrainingIteration& iteration) {
  TrainingStepReader reader(calls, false);
  for (const Setting& item : items_of_steps(list)) {
    const auto batches = item.optional(keys::of<keys::MicroBatchesStep>().micro_batches);
    if (!batches) {
      reader.read(item, iteration.micro_batches ? iteration.after : iteration.before);
    } else if (iteration.micro_batches) {
      batches->fail("the job has its micro-batches already, from `model` or a step; remove these");
    } else {
      iteration.micro_batches = read_micro_batches(item, division, calls);
    }
  }
}

}  // namespace weir::formats
