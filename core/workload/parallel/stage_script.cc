#include "weir/core/workload/parallel/stage_script.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace weir {
namespace {

using Timing = TrainingStep::Timing;

struct StageAction {
  enum class Kind : uint8_t {
    step,
    receive,  // is posted as soon as the one before it has arrived
    send,
    flush,  // waits for the steps that overlap
  };

  Kind kind;
  TrainingStep step{};
  uint32_t label = 0;
};

// What a stage does, in the order of its program.
class StageProgram {
 public:
  StageProgram(uint32_t stage, const PlanSend& plan_send, std::vector<std::string>& labels)
      : stage_(stage), plan_send_(plan_send), labels_(labels) {}

  void add(const TrainingSteps& steps, unsigned occasions = 0, uint32_t label = 0) {
    for (const TrainingStep& step : steps) {
      if ((step.occasions & ~occasions) == 0)
        actions_.push_back({StageAction::Kind::step, step, step.call == kNoCall ? label : 0});
    }
  }

  void add(const MicroBatches& batches) {
    for (const PipelinePass& pass : schedule_of_stage(batches.shape, stage_)) add(batches, pass);
    actions_.push_back({StageAction::Kind::flush});
  }

  const std::vector<StageAction>& actions() const { return actions_; }

 private:
  void add(const MicroBatches& batches, const PipelinePass& pass) {
    const PipelineShape& shape = batches.shape;
    const uint32_t layers = shape.stages * shape.chunks * batches.layers_in_chunk;
    const uint32_t first = (pass.chunk * shape.stages + stage_) * batches.layers_in_chunk;
    const uint32_t last = first + batches.layers_in_chunk - 1;
    const uint32_t next = (stage_ + 1) % shape.stages;
    const uint32_t previous = (stage_ + shape.stages - 1) % shape.stages;
    const bool forward = pass.is_forward;

    std::string number = ' ' + std::to_string(pass.micro_batch + 1);
    if (shape.chunks > 1) number += ", chunk " + std::to_string(pass.chunk + 1);
    const StreamId receiving = kFirstPipelineStream + (forward ? 0 : 2);
    const std::string payload = forward ? "activations" : "gradients";
    if (forward ? first > 0 : last + 1 < layers) {
      actions_.push_back({StageAction::Kind::receive,
                          {receiving, plan_send_(forward ? previous : next, stage_, forward)},
                          add_label("receive " + payload + number)});
    }
    const uint32_t label = add_label((forward ? "forward" : "backward") + number);
    for (uint32_t i = 0; i < batches.layers_in_chunk; ++i) {
      const uint32_t layer = forward ? first + i : last - i;
      unsigned occasions = 0;
      if (layer == 0) occasions |= bit_of(Occasion::first_layer);
      if (layer + 1 == layers) occasions |= bit_of(Occasion::last_layer);
      if (pass.micro_batch == 0) occasions |= bit_of(Occasion::first_micro_batch);
      if (pass.micro_batch + 1 == shape.micro_batches)
        occasions |= bit_of(Occasion::last_micro_batch);
      add(forward ? batches.layer.forward : batches.layer.backward, occasions, label);
    }
    if (forward ? last + 1 < layers : first > 0) {
      actions_.push_back({StageAction::Kind::send,
                          {receiving + 1, plan_send_(stage_, forward ? next : previous, forward)},
                          add_label("send " + payload + number)});
    }
  }

  uint32_t add_label(std::string text) {
    labels_.push_back(std::move(text));
    return static_cast<uint32_t>(labels_.size() - 1);
  }

  uint32_t stage_;
  const PlanSend& plan_send_;
  std::vector<std::string>& labels_;
  std::vector<StageAction> actions_;
};

// Turns the order of a program into tasks that wait for each other across streams.
class StreamAssigner {
 public:
  explicit StreamAssigner(std::vector<Task>& tasks) : tasks_(tasks) {}

  void assign(const std::vector<StageAction>& actions) {
    std::map<StreamId, uint32_t> fetched;
    for (auto action = actions.begin(); action != actions.end(); ++action) {
      if (action->kind == StageAction::Kind::flush) {
        for (const auto& [stream, task] : overlapping_) awaited_.push_back(task);
      } else if (action->kind == StageAction::Kind::receive) {
        awaited_.push_back(post(*action));
      } else if (action->kind == StageAction::Kind::send) {
        start(*action);
      } else if (action->step.timing == Timing::overlaps) {
        overlapping_[action->step.stream] = start(*action);
      } else if (action->step.timing == Timing::prefetched) {
        const StreamId stream = action->step.stream;
        awaited_.push_back(fetched.contains(stream) ? fetched[stream] : start(*action));
        const auto next = std::find_if(action + 1, actions.end(), [&](const StageAction& later) {
          return later.step.timing == Timing::prefetched && later.step.stream == stream;
        });
        if (next != actions.end()) fetched[stream] = start(*next);
      } else {
        awaited_ = {start(*action)};
      }
    }
  }

 private:
  uint32_t post(const StageAction& action) {
    tasks_.push_back({action.step.stream, action.step.call, action.step.compute, action.label});
    return static_cast<uint32_t>(tasks_.size() - 1);
  }

  // After all that blocks, of which it names only what its stream has not waited for yet.
  uint32_t start(const StageAction& action) {
    const uint32_t place = post(action);
    Task& task = tasks_.back();
    for (const uint32_t earlier : awaited_) {
      const StreamId other = tasks_[earlier].stream;
      uint32_t& known = first_not_waited_for_[{task.stream, other}];
      if (other == task.stream || earlier < known) continue;
      task.after.push_back(earlier);
      known = earlier + 1;
    }
    return place;
  }

  std::vector<Task>& tasks_;
  std::vector<uint32_t> awaited_;             // by whatever comes next
  std::map<StreamId, uint32_t> overlapping_;  // the last on each stream
  std::map<std::pair<StreamId, StreamId>, uint32_t> first_not_waited_for_;
};

}  // namespace

Script script_of_stage(const TrainingIteration& iteration, const RankLayout& layout, uint32_t stage,
                       const PlanSend& plan_send) {
  Script script{layout.stage(stage)};
  StageProgram program(stage, plan_send, script.labels);
  program.add(iteration.before);
  if (iteration.micro_batches) program.add(*iteration.micro_batches);
  program.add(iteration.after);
  StreamAssigner(script.tasks).assign(program.actions());
  return script;
}

}  // namespace weir
