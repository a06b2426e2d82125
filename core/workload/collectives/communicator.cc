#include "weir/core/workload/collectives/communicator.h"

#include "weir/core/random.h"

namespace weir {

void Communicator::launch(const Method& method, const std::vector<RankId>& ranks,
                          const Frontier& ready) {
  method_ = method;
  if (!settings_.calibration) return;
  const Time duration = half_launch(*settings_.calibration);
  for (size_t i = 0; i < ranks.size(); ++i)
    launches_[ranks[i]] = graph_.add_delay(ranks[i], duration, ready[i]);
}

Frontier Communicator::close(const std::vector<RankId>& ranks, const Frontier& ready,
                             Frontier done) {
  if (!settings_.calibration) return done;
  for (size_t i = 0; i < ranks.size(); ++i) {
    const StepId closed = graph_.add_delay(ranks[i], half_launch(*settings_.calibration), done[i]);
    graph_.order(launch_of(ranks[i]), closed);
    done[i] =
        graph_.join(closed, graph_.add_delay(ranks[i], settings_.calibration->enqueue, ready[i]));
  }
  return done;
}

StepId Communicator::launch_of(RankId rank) const {
  return settings_.calibration ? launches_.at(rank) : kNoStep;
}

StepId Communicator::once_launched(RankId rank, StepId ready) const {
  return settings_.calibration ? launch_of(rank) : ready;
}

PipeSettings Communicator::pipe_settings(RankId from, RankId to) const {
  PipeSettings out{method_.slices_in_window};
  if (!settings_.calibration || !method_.protocol) return out;
  out.wire_ratio = wire_ratio(*method_.protocol);
  out.stage =
      stage_of(method_, *settings_.calibration, settings_.host_of(from) != settings_.host_of(to));
  return out;
}

size_t Communicator::HashOfPipe::operator()(const PipeKey& key) const noexcept {
  return hash_of(uint64_t{key[0]} << 32U | key[1], uint64_t{key[2]} << 32U | key[3]);
}

Lanes Communicator::lanes_of(const Group& group, const Connection& ends, uint32_t queue_pairs,
                             const std::optional<Stage>& stage) {
  Link& link = links_[{ends.from, ends.to, group.channel, group.stream}];
  if (link.flows.empty()) {
    link.first_qp = graph_.connect(ends.from, ends.to, ends.nic);
    for (uint32_t i = 1; i < queue_pairs; ++i) graph_.connect(ends.from, ends.to, ends.nic);
  }
  for (const auto& [known, first_flow] : link.flows) {
    if (known == stage) return {link.first_qp, first_flow, queue_pairs};
  }
  link.flows.emplace_back(stage, graph_.add_flow(link.first_qp));
  for (uint32_t i = 1; i < queue_pairs; ++i) graph_.add_flow(link.first_qp + 2 * i);
  return {link.first_qp, link.flows.back().second, queue_pairs};
}

Pipe Communicator::pipe(const Group& group, uint32_t from, uint32_t to, const Slicing& slicing) {
  return pipe(group, from, to, slicing, pipe_settings(group.ranks[from], group.ranks[to]));
}

Pipe Communicator::pipe(const Group& group, uint32_t from, uint32_t to, const Slicing& slicing,
                        const PipeSettings& pipe_settings) {
  const Connection ends{group.ranks[from], group.ranks[to], group.nic};
  const bool is_local = settings_.host_of(ends.from) == settings_.host_of(ends.to);
  const Pipe::Kind kind = !settings_.calibration ? Pipe::Kind::ideal
                          : is_local             ? Pipe::Kind::shared_memory
                                                 : Pipe::Kind::proxied;
  SeriesSpec series{slicing, pipe_settings.wire_ratio, pipe_settings.stage};
  if (series.stage) series.stage->rate = series.stage->rate.scaled(pipe_settings.wire_ratio);
  const uint32_t queue_pairs = kind == Pipe::Kind::shared_memory ? 1 : settings_.queue_pairs;
  return {graph_,
          kind,
          lanes_of(group, ends, queue_pairs, series.stage),
          series,
          from,
          pipe_settings.slices_in_window,
          launch_of(ends.from)};
}

Pipe Communicator::send(const Group& group, uint32_t from, uint32_t to, const Portion& data,
                        const Frontier& ready) {
  Pipe out = pipe(group, from, to, {data, method_.slice});
  out.open_window(ready[to]);
  out.feed(ready[from]);
  return out;
}

StepId Communicator::receive(RankId rank, StepId arrived, Bytes slice, Pace pace, uint32_t count) {
  if (!settings_.calibration) return arrived;
  const StepId step = graph_.add_delay(rank, receiving_time(method_, *settings_.calibration, slice),
                                       arrived, pace, count);
  graph_.order(launch_of(rank), step);
  return step;
}

const std::vector<QpId>& Communicator::tree(const Group& group) {
  std::vector<QpId>& members = trees_[{group.ranks, group.channel}];
  if (members.empty())
    members = graph_.add_tree(group.ranks, group.channel, settings_.switch_memory);
  return members;
}

}  // namespace weir
