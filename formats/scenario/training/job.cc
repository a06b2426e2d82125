#include <fmt/format.h>

#include <algorithm>

#include "weir/core/workload/parallel/stage_script.h"
#include "weir/formats/scenario/training/steps.h"

namespace weir::formats {
namespace {

// Of all the stages' scripts, which are held in memory.
constexpr double kMostTrainingTasks = 10e6;

void check_task_count(const Setting& cause, const TrainingIteration& iteration) {
  if (!iteration.micro_batches) return;
  const MicroBatches& batches = *iteration.micro_batches;
  const auto in_layer =
      static_cast<double>(batches.layer.forward.size() + batches.layer.backward.size());
  const auto outside = static_cast<double>(iteration.before.size() + iteration.after.size());
  constexpr double kSendsAndReceives = 4;
  const double in_chunk = in_layer * batches.layers_in_chunk + kSendsAndReceives;
  const double tasks = (in_chunk * batches.shape.chunks * batches.shape.micro_batches + outside) *
                       batches.shape.stages;
  if (tasks > kMostTrainingTasks) {
    cause.fail(
        fmt::format("the stages come to {:.3g} steps, and the limit is {:.3g}; use fewer "
                    "micro-batches or layers",
                    tasks, kMostTrainingTasks));
  }
}

void refuse_unused_sizes(const Setting& section, const Setting& cause, const JobDivision& division,
                         const TrainingCalls& calls, const TrainingIteration& iteration) {
  const auto& key = keys::of<keys::Parallel>();
  if (!iteration.micro_batches) {
    // The ranks are laid out by now, so these cannot be dropped as `refuse` might.
    if (division.sizes().pipeline > 1)
      division.blame(key.pipeline).fail("a pipeline needs a step with `micro_batches`; add one");
    division.refuse(key.zero, cause, "without a `model`, or a step with `micro_batches`");
    if (!calls.uses_groups())
      section.refuse(keys::of<keys::TrainingJob>().parallel, section,
                     "while no step has a `group`");
  }
  if (division.sizes().expert > 1 && !calls.uses(RankGroup::expert) &&
      !calls.uses(RankGroup::expert_data)) {
    division.blame(key.expert)
        .fail("this has no effect while no step's group is expert or expert-data; remove it");
  }
}

bool computes(const Script& script) {
  return std::ranges::any_of(script.tasks, [](const Task& task) { return task.call == kNoCall; });
}

std::map<RankId, double> read_stragglers(const Setting& mapping, const Topology& topology,
                                         const std::vector<RankId>& ranks) {
  std::map<RankId, double> slowdowns;
  for (const auto& [name, slowdown] : mapping.entries()) {
    const RankId rank = read_rank(slowdown, name, topology);
    if (std::ranges::count(ranks, rank) == 0)
      slowdown.fail("this is not one of the job's hosts; name one that is");
    slowdowns[rank] = keys::kSlowdown.read(slowdown);
  }
  return slowdowns;
}

}  // namespace

Patterns read_patterns(const WorkloadSource& source, const keys::TrainingJob& key) {
  const Setting& section = source.section;
  const JobDivision division(source);
  const RankLayout& layout = division.layout();
  TrainingCalls calls(source, layout);

  TrainingIteration iteration;
  const std::optional<Setting> model = section.optional(key.model);
  const Setting cause = model ? *model : section.at(key.steps);
  if (model) iteration.micro_batches = read_model(*model, division, calls);
  if (const std::optional<Setting> steps = section.optional(key.steps))
    read_training_steps(*steps, division, calls, iteration);
  check_task_count(cause, iteration);
  refuse_unused_sizes(section, cause, division, calls, iteration);

  Training::Settings settings;
  const Bytes activations = iteration.micro_batches ? iteration.micro_batches->activations : 0_B;
  const PlanSend plan_send = [&](uint32_t from, uint32_t to, bool is_forward) {
    return calls.plan_send(from, to, is_forward, activations);
  };
  for (uint32_t stage = 0; stage < layout.sizes().pipeline; ++stage)
    settings.scripts.push_back(script_of_stage(iteration, layout, stage, plan_send));
  calls.finish(cause, settings);

  settings.jitter = section.get(key.jitter);
  if (std::ranges::none_of(settings.scripts, computes)) {
    section.refuse(key.stragglers, cause, "without a compute step");
    if (settings.jitter > 0) section.refuse(key.jitter, cause, "without a compute step");
  }
  if (const std::optional<Setting> stragglers = section.optional(key.stragglers))
    settings.slowdowns = read_stragglers(*stragglers, source.topology(), layout.ranks());
  return {std::make_shared<Training>(std::move(settings))};
}

}  // namespace weir::formats
