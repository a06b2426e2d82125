// How far a job has come, for the progress line and for a run that stops early.
#include <algorithm>

#include "weir/core/workload/job.h"

namespace weir {

Time Job::settled_iteration() const {
  constexpr uint32_t kFewest = 3;
  const uint32_t wanted = std::max(kFewest, iteration_ / 10);
  const auto before =
      std::find_if(iteration_ends_.rbegin(), iteration_ends_.rend(),
                   [&](const auto& end) { return iteration_ - end.first >= wanted; });
  const auto [done, from] = before == iteration_ends_.rend() ? std::pair(0U, started_at_) : *before;
  return (last_iteration_ended_at() - from) / (iteration_ - done);
}

bool Job::is_sleeping() const {
  const bool runs_commands =
      spec_.pattern->commands() != nullptr && started_at_ != kNever && finished_at_ == kNever;
  return runs_commands || due_at_ != kNever || !coordinator_.sleepers.empty() ||
         std::ranges::any_of(parts_, [](const auto& at) { return !at.second.sleepers.empty(); });
}

double Job::total_turns() const { return static_cast<double>(turns_) * spec_.iterations; }

double Job::turns_done() const {
  uint64_t left = unfinished_parts_ == 0 ? turns_ : coordinator_.unfinished;
  if (unfinished_parts_ > 0) {
    for (const auto& [host, part] : parts_) left += part.unfinished;
  }
  return static_cast<double>(turns_) * (iteration_ + 1) - static_cast<double>(left);
}

Bytes Job::total_payload() const {
  Bytes payload;
  for (const Flow& flow : graph_.flows()) payload += flow.size;
  return payload * spec_.iterations;
}

std::vector<FlowRecord> Job::flows(std::span<const Bytes> of_next_messages) const {
  if (started_at_ == kNever || finished_at_ != kNever) return records_.flows({});
  std::vector<FlowCredit> credits = skipper_ ? skipper_->credits() : std::vector<FlowCredit>();
  for (QpId qp = 0; qp < ends_.size(); ++qp) {
    const auto add = [&](const LoggedMessage& message, Bytes size) {
      if (const Step& step = steps_[message.step]; step.record != kNoFlow)
        credits.push_back({step.record + (qp - step.subject) / 2, size});
    };
    const MessageLog& log = ends_[qp].log;
    const LoggedMessage* const arriving = log.first_undelivered();
    const auto is_read = [&](const LoggedMessage& message) {
      return steps_[message.step].operation == RdmaOperation::read;
    };
    const auto add_part = [&](const LoggedMessage& message, QpId sender) {
      if (!of_next_messages.empty())
        add(message, std::min(message.size, of_next_messages[first_qp_ + sender]));
    };
    for (const LoggedMessage* at = log.first_unacknowledged(); at != arriving; at = at->next) {
      if (!is_read(*at) && !steps_[at->step].is_datagram()) add(*at, at->size);
      if (is_read(*at) && at == log.first_unacknowledged()) add_part(*at, far_qp(qp));
    }
    if (arriving != nullptr && !is_read(*arriving)) add_part(*arriving, qp);
  }
  return records_.flows(credits);
}

std::vector<QpId> Job::unstarted_transfers() const {
  std::vector<QpId> senders;
  for (StepId id = 0; id < steps_.size(); ++id) {
    const Step& step = steps_[id];
    if (step.kind == Step::Kind::transfer && step.record != kNoFlow &&
        ends_[step.subject].uses_fabric && progress_[id].held_by != kNoStep)
      senders.push_back(first_qp_ + step.subject);
  }
  return senders;
}

}  // namespace weir
