#include "weir/core/workload/rank_accounts.h"

#include <algorithm>
#include <utility>

namespace weir {

RankAccounts::RankAccounts(const ScriptPlan& plan)
    : plan_(plan),
      has_pipeline_(std::ranges::count(plan.calls, Parallelism::pipeline,
                                       &ScriptPlan::Call::parallelism) > 0),
      accounts_(plan.actors.size()),
      totals_(plan.actors.size()),
      entries_(has_pipeline_ ? plan.seats.size() : 0) {
  for (uint32_t actor = 0; actor < plan.actors.size(); ++actor) {
    accounts_[actor].streams.resize(plan.script_of(actor).streams.size());
    totals_[actor].rank = plan.actors[actor].rank;
  }
}

void RankAccounts::begin_iteration(Time now) {
  for (Account& account : accounts_)
    account = {.idle_since = now, .last_end = now, .streams = std::move(account.streams)};
}

void RankAccounts::task_started(Time now, uint32_t actor, const IndexedScript::Entry& task) {
  Account& account = accounts_[actor];
  const IndexedScript& script = plan_.script_of(actor);
  account.streams[task.stream] = {now, account.uncharged};
  if (script.computes(task)) {
    account.is_computing = true;
    for (size_t i = 0; i < account.charged.size(); ++i) account.charged[i] += account.uncharged[i];
  } else if (task.slot != kNoCall &&
             plan_.calls[script.calls[task.slot].call].parallelism == Parallelism::pipeline) {
    Entries& entries = entries_[plan_.actors[actor].seats[task.slot]];
    entries.times[++entries.count % 2] = now;
  }
}

Time RankAccounts::end_of_bubble(uint32_t seat) const {
  const ScriptPlan::Group& group = plan_.groups[plan_.seats[seat].group];
  Time latest;
  if (!plan_.calls[group.call].is_barrier) return latest;
  for (uint32_t peer = group.first_seat; peer < group.end_of_seats; ++peer)
    latest = std::max(latest, entries_[peer].times[entries_[seat].count % 2]);
  return latest;
}

Time RankAccounts::task_ended(Time now, uint32_t actor, const IndexedScript::Entry& task) {
  Account& account = accounts_[actor];
  const IndexedScript& script = plan_.script_of(actor);
  const Running& running = account.streams[task.stream];
  account.last_end = now;
  account.uncharged = {};
  if (script.computes(task)) {
    account.is_computing = false;
    account.idle_since = now;
    account.compute += now - running.since;
    return running.since;
  }
  Parallelism parallelism = Parallelism::other;
  if (task.slot != kNoCall)
    account.last_call = parallelism = plan_.calls[script.calls[task.slot].call].parallelism;
  if (account.is_computing) return running.since;
  if (running.since > account.idle_since) account.uncharged = running.before;
  const Time from = std::max(running.since, account.idle_since);
  const Time exposed_from =
      parallelism == Parallelism::pipeline
          ? std::max(from, end_of_bubble(plan_.actors[actor].seats[task.slot]))
          : from;
  account.uncharged.back() += exposed_from - from;
  account.uncharged[static_cast<size_t>(parallelism)] += now - exposed_from;
  return running.since;
}

void RankAccounts::end_iteration(Time now) {
  Time longest;
  for (size_t actor = 0; actor < accounts_.size(); ++actor) {
    const Account& account = accounts_[actor];
    RankTime& total = totals_[actor];
    longest = std::max(longest, account.compute);
    total.compute += account.compute;
    for (size_t i = 0; i < total.exposed.size(); ++i)
      total.exposed[i] += account.charged[i] + account.uncharged[i];
    total.bubble += account.charged.back() + account.uncharged.back();
    (has_pipeline_ ? total.bubble : total.exposed[static_cast<size_t>(account.last_call)]) +=
        now - account.last_end;
  }
  longest_compute_ += longest;
}

void RankAccounts::repeat_since_mark(uint32_t times) {
  const auto repeat = [&](Time& total, Time marked) { total += (total - marked) * times; };
  for (size_t actor = 0; actor < totals_.size(); ++actor) {
    RankTime& total = totals_[actor];
    const RankTime& marked = marked_.first[actor];
    repeat(total.compute, marked.compute);
    repeat(total.bubble, marked.bubble);
    for (size_t i = 0; i < total.exposed.size(); ++i) repeat(total.exposed[i], marked.exposed[i]);
  }
  repeat(longest_compute_, marked_.second);
}

std::vector<RankTime> RankAccounts::totals() const {
  std::vector<RankTime> sorted = totals_;
  std::ranges::sort(sorted, {}, &RankTime::rank);
  return sorted;
}

}  // namespace weir
