#include "weir/core/workload/collectives/script_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "weir/core/workload/collectives/script_planning.h"

namespace weir {
namespace {

constexpr size_t kMostWaitsNamed = 6;

struct ActorsTask {
  uint32_t actor;
  uint32_t task;

  auto operator<=>(const ActorsTask&) const = default;
};

uint32_t seat_of(const ScriptPlan& plan, const ActorsTask& at) {
  return plan.actors[at.actor].seats[plan.script_of(at.actor).tasks[at.task].slot];
}

TaskPlace place_of(const ScriptPlan& plan, const ActorsTask& at) {
  return {plan.actors[at.actor].rank, plan.actors[at.actor].script, at.task};
}

// Where a seat's rank makes its call after so many earlier times.
ActorsTask find_use(const ScriptPlan& plan, uint32_t seat, uint32_t earlier) {
  ActorsTask at{plan.seats[seat].actor, 0};
  const IndexedScript& script = plan.script_of(at.actor);
  while (script.tasks[at.task].slot == kNoCall || seat_of(plan, at) != seat || earlier-- > 0)
    ++at.task;
  return at;
}

// Such as "all-reduce of 8 MB", with any label after it.
std::string describe_call(const ScriptPlan& plan, const ActorsTask& at) {
  const uint32_t seat = seat_of(plan, at);
  const IndexedScript& script = plan.script_of(at.actor);
  const std::string& label = script.labels[script.tasks[at.task].label];
  return fmt::format("{} of {}{}", plan.kind_at(seat), approximately(plan.call_of(seat).size),
                     label.empty() ? "" : fmt::format(" ('{}')", label));
}

std::string describe_times(uint32_t times) {
  return times == 0 ? "never" : times == 1 ? "once" : fmt::format("{} times", times);
}

std::optional<ScriptFault> find_unmatched(const ScriptPlan& plan, const RankNamer& name_of) {
  for (const ScriptPlan::Group& group : plan.groups) {
    const std::span seats = std::span(plan.seats).subspan(group.first_seat, group.size());
    const ScriptPlan::Seat& least = *std::ranges::min_element(seats, {}, &ScriptPlan::Seat::times);
    if (least.times == group.times) continue;
    const ScriptPlan::Seat& most = *std::ranges::max_element(seats, {}, &ScriptPlan::Seat::times);
    const ActorsTask at =
        find_use(plan, static_cast<uint32_t>(&most - plan.seats.data()), least.times);
    return ScriptFault{
        ScriptFault::Kind::unmatched,
        {place_of(plan, at)},
        least.rank,
        fmt::format(
            "{} makes its {} {}, but {} {}", name_of(most.rank), describe_call(plan, at),
            describe_times(most.times), name_of(least.rank),
            least.times == 0 ? "never meets it" : "meets it only " + describe_times(least.times))};
  }
  return std::nullopt;
}

// Takes some of the actors through their scripts, as far as they get.
class Rehearsal {
 public:
  // The seats with one number in `meetings` wait for each other.
  Rehearsal(const ScriptPlan& plan, const std::vector<uint32_t>& actors,
            std::vector<uint32_t> meetings)
      : plan_(plan),
        meeting_of_(std::move(meetings)),
        meetings_(plan.groups.size()),
        passes_(plan.seats.size()),
        cursors_(plan.actors.size()) {
    for (const uint32_t actor : actors) {
      for (const uint32_t seat : plan.actors[actor].seats) ++meetings_[meeting_of_[seat]].size;
    }
    for (const uint32_t actor : actors) {
      cursors_[actor].emplace(plan.script_of(actor)).restart([&](uint32_t task) {
        start({actor, task});
      });
    }
    while (!ending_.empty()) {
      const ActorsTask at = ending_.back();
      ending_.pop_back();
      cursors_[at.actor]->finish(plan.script_of(at.actor).tasks[at.task].stream,
                                 [&](uint32_t task) {
                                   start({at.actor, task});
                                 });
    }
  }

  // A call that has begun and cannot end.
  std::optional<ActorsTask> stuck_call() const {
    for (const Meeting& meeting : meetings_) {
      if (!meeting.present.empty()) return std::ranges::min(meeting.present);
    }
    return std::nullopt;
  }

  // The call that keeps one of this call's group away. Every actor must have taken part.
  ActorsTask cause_of(const ActorsTask& stuck) const {
    const uint32_t own = seat_of(plan_, stuck);
    uint32_t absent = plan_.groups[plan_.seats[own].group].first_seat;
    while (passes_[absent] == passes_[own]) ++absent;
    ActorsTask at = find_use(plan_, absent, passes_[absent]);
    const IndexedScript& script = plan_.script_of(at.actor);
    const ScriptCursor& cursor = *cursors_[at.actor];
    while (true) {
      at.task = cursor.task_on(script.tasks[at.task].stream);
      const std::span<const uint32_t> waits = script.waits_of(at.task);
      const auto unmet =
          std::ranges::find_if(waits, [&](uint32_t task) { return !cursor.has_ended(task); });
      if (unmet == waits.end()) return at;
      at.task = *unmet;
    }
  }

 private:
  struct Meeting {
    uint32_t size = 0;
    std::vector<ActorsTask> present;
  };

  void start(const ActorsTask& at) {
    if (plan_.script_of(at.actor).tasks[at.task].slot == kNoCall) return ending_.push_back(at);
    const uint32_t seat = seat_of(plan_, at);
    ++passes_[seat];
    Meeting& meeting = meetings_[meeting_of_[seat]];
    meeting.present.push_back(at);
    if (meeting.present.size() < meeting.size) return;
    ending_.insert(ending_.end(), meeting.present.begin(), meeting.present.end());
    meeting.present.clear();
  }

  const ScriptPlan& plan_;
  std::vector<uint32_t> meeting_of_;
  std::vector<Meeting> meetings_;
  std::vector<uint32_t> passes_;  // begun, by seat
  std::vector<std::optional<ScriptCursor>> cursors_;
  std::vector<ActorsTask> ending_;
};

// One rank stands for each script, and meets every script that any of its ranks meets in that call.
// That is stricter than the job itself, and costs nothing for further ranks.
bool scripts_get_through(const ScriptPlan& plan) {
  std::vector<uint32_t> leaders(plan.groups.size());
  std::iota(leaders.begin(), leaders.end(), 0U);
  const auto leader_of = [&](uint32_t seat) {
    uint32_t group = plan.seats[seat].group;
    while (leaders[group] != group) group = leaders[group] = leaders[leaders[group]];
    return group;
  };
  std::vector<uint32_t> firsts;
  for (uint32_t actor = 0; actor < plan.actors.size(); ++actor) {
    if (actor == 0 || plan.actors[actor].script != plan.actors[actor - 1].script)
      firsts.push_back(actor);
    const std::vector<uint32_t>& seats = plan.actors[actor].seats;
    for (size_t slot = 0; slot < seats.size(); ++slot)
      leaders[leader_of(seats[slot])] = leader_of(plan.actors[firsts.back()].seats[slot]);
  }
  std::vector<uint32_t> meetings(plan.seats.size());
  for (uint32_t seat = 0; seat < meetings.size(); ++seat) meetings[seat] = leader_of(seat);
  return !Rehearsal(plan, firsts, std::move(meetings)).stuck_call();
}

std::vector<ActorsTask> find_circle(const ScriptPlan& plan) {
  std::vector<uint32_t> actors(plan.actors.size());
  std::iota(actors.begin(), actors.end(), 0U);
  std::vector<uint32_t> groups;
  groups.reserve(plan.seats.size());
  for (const ScriptPlan::Seat& seat : plan.seats) groups.push_back(seat.group);
  const Rehearsal rehearsal(plan, actors, std::move(groups));
  const std::optional<ActorsTask> stuck = rehearsal.stuck_call();
  if (!stuck) return {};
  std::vector<ActorsTask> path;
  std::map<ActorsTask, std::ptrdiff_t> seen;
  ActorsTask at = *stuck;
  for (; seen.try_emplace(at, std::ssize(path)).second; at = rehearsal.cause_of(at))
    path.push_back(at);
  path.erase(path.begin(), path.begin() + seen[at]);
  std::rotate(path.begin(), std::ranges::min_element(path), path.end());
  return path;
}

bool is_out_of_order(const ScriptPlan& plan, const std::vector<ActorsTask>& circle) {
  const ScriptPlan::Call& first = plan.call_of(seat_of(plan, circle.front()));
  const ScriptPlan::Call& last = plan.call_of(seat_of(plan, circle.back()));
  return circle.size() == 2 && first.communicator == last.communicator && !first.is_send &&
         !last.is_send;
}

}  // namespace

std::optional<ScriptFault> check_scripts(const ScriptPlan& plan, const RankNamer& name_of) {
  if (std::optional<ScriptFault> fault = find_unmatched(plan, name_of)) return fault;
  if (scripts_get_through(plan)) return std::nullopt;
  const std::vector<ActorsTask> circle = find_circle(plan);
  if (circle.empty()) return std::nullopt;
  ScriptFault fault{ScriptFault::Kind::circle, {}};
  for (const ActorsTask& at : circle) fault.places.push_back(place_of(plan, at));
  const auto rank_at = [&](size_t i) { return name_of(fault.places[i % circle.size()].rank); };
  if (is_out_of_order(plan, circle)) {
    fault.kind = ScriptFault::Kind::out_of_order;
    fault.sentence = fmt::format(
        "{} and {} make the calls of one group in different orders: {} begins with its {}, and {} "
        "with its {}",
        rank_at(0), rank_at(1), rank_at(0), describe_call(plan, circle[0]), rank_at(1),
        describe_call(plan, circle[1]));
    return fault;
  }
  std::vector<std::string> waits(std::min(circle.size(), kMostWaitsNamed));
  for (size_t i = 0; i < waits.size(); ++i) {
    waits[i] = fmt::format("{} waits in its {} for {}", rank_at(i), describe_call(plan, circle[i]),
                           rank_at(i + 1));
  }
  fault.sentence = fmt::format("{}", fmt::join(waits, ", and "));
  if (waits.size() < circle.size())
    fault.sentence += fmt::format(", and so on round a circle of {}", circle.size());
  return fault;
}

std::optional<ScriptFault> check_scripts(const Training::Settings& settings,
                                         const RankNamer& name_of) {
  return check_scripts(plan_scripts(settings), name_of);
}

}  // namespace weir
