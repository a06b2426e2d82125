#include "weir/formats/scenario/training/calls.h"

#include <fmt/format.h>

#include <utility>

#include "weir/formats/scenario/collectives.h"

namespace weir::formats {
namespace {

Parallelism parallelism_of(RankGroup group) {
  if (group == RankGroup::tensor) return Parallelism::tensor;
  return group == RankGroup::expert ? Parallelism::expert : Parallelism::data;
}

// Of a step that names no group, by what such a call is most often for.
Parallelism likely_parallelism(const CollectiveCall& call, size_t ranks) {
  const std::string_view name = call.kind->name;
  if (name == "all-to-all") return Parallelism::expert;
  if (name != "all-reduce" && name != "all-gather" && name != "reduce-scatter")
    return Parallelism::other;
  return call.stride == 1 && call.group_size < ranks ? Parallelism::tensor : Parallelism::data;
}

}  // namespace

TrainingCalls::TrainingCalls(const WorkloadSource& source, const RankLayout& layout)
    : source_(source), layout_(layout), planner_(source, CallPlanner::Job::training) {}

TrainingStep TrainingCalls::add(const CollectiveCall& call, std::vector<RankId> ranks,
                                std::optional<RankGroup> group) {
  if (group) used_groups_.insert(*group);
  const StreamId stream = group ? stream_of(*group) : kUngroupedStream;
  const Parallelism purpose =
      group ? parallelism_of(*group) : likely_parallelism(call, ranks.size());
  calls_.push_back({call, std::move(ranks), stream - kUngroupedStream, purpose});
  return {stream, static_cast<CallId>(calls_.size() - 1)};
}

TrainingStep TrainingCalls::read(const Setting& item) {
  const auto& key = item.allow<keys::CollectiveStep>();
  const Choices choices = planner_.read_choices(item, item.at(key.collective));
  const std::optional<RankGroup> group = item.given(key.group);
  std::optional<uint32_t> group_size;
  if (group) {
    item.refuse({&key.group_size, &key.stride}, item.at(key.group), "beside `group`");
    group_size = layout_.sizes().of(*group);
    if (*group_size == 1) {
      item.at(key.group).fail(
          "each such group has one rank, and nothing to send; change the sizes in `parallel`, or "
          "remove this step");
    }
  }
  std::vector<RankId> ranks = group ? layout_.in_groups(*group) : layout_.ranks();
  CollectiveCall call = read_call(source_, item, choices.algorithms.front(), ranks, group_size);
  call.size = item.get(key.size);
  call = planner_.plan(item, call, choices, ranks);
  TrainingStep step = add(call, std::move(ranks), group);
  if (item.get(key.overlap)) step.timing = TrainingStep::Timing::overlaps;
  return step;
}

PlanCall TrainingCalls::planner_for(const Setting& cause) {
  return [this, cause](const GroupCall& wanted) -> TrainingSteps {
    const uint32_t members = layout_.sizes().of(wanted.group);
    if (members == 1 || wanted.size == 0_B) return {};
    if (wanted.size > kLargestSize) {
      cause.fail(fmt::format("this needs a collective of {}, and the limit is {}; make it smaller",
                             approximately(wanted.size), to_string(kLargestSize)));
    }
    const auto [known, is_new] =
        derived_.try_emplace({wanted.collective, wanted.group, wanted.size, wanted.shares});
    if (is_new) {
      const Choices choices{usual_algorithms(wanted.collective)};
      const std::vector<RankId> ranks = layout_.in_groups(wanted.group);
      CollectiveCall call{choices.algorithms.front(), wanted.size, members};
      call.shares = wanted.shares;
      known->second =
          add(planner_.plan(source_.section, call, choices, ranks), ranks, wanted.group);
    }
    TrainingStep step = known->second;
    step.timing = wanted.timing;
    return {step};
  };
}

CallId TrainingCalls::plan_send(uint32_t from_stage, uint32_t to_stage, bool is_forward,
                                Bytes size) {
  const auto [known, is_new] =
      sends_.try_emplace({from_stage, is_forward}, static_cast<CallId>(calls_.size()));
  if (!is_new) return known->second;
  const std::vector<RankId> senders = layout_.stage(from_stage);
  const std::vector<RankId> receivers = layout_.stage(to_stage);
  std::vector<RankId> pairs;
  for (size_t i = 0; i < senders.size(); ++i) pairs.insert(pairs.end(), {senders[i], receivers[i]});
  const CollectiveCall call =
      planner_.plan(source_.section, {&send_kind(), size, 2}, {{&send_kind()}}, pairs);
  const auto communicator = static_cast<uint32_t>(kFirstPipelineStream + sends_.size());
  calls_.push_back({call, std::move(pairs), communicator, Parallelism::pipeline});
  return known->second;
}

void TrainingCalls::finish(const Setting& cause, Training::Settings& out) {
  out.communicator = planner_.finish(cause);
  out.calls = std::move(calls_);
}

}  // namespace weir::formats
