// Reads a `program` as the scripts of a training job.
#include "weir/formats/keys/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "weir/core/workload/collectives/script_check.h"
#include "weir/core/workload/collectives/training.h"
#include "weir/formats/scenario/call_planner.h"
#include "weir/formats/scenario/program_ranks.h"
#include "weir/formats/scenario/step_order.h"
#include "weir/formats/text/text.h"

namespace weir::formats {
namespace {

// Ranks that send or receive each need a script of their own.
constexpr size_t kMostProgramTasks = 30'000'000;

// One entry of `ranks`. Task n of its script is its step n.
struct StepList {
  struct Message {
    uint32_t step;
    bool is_receive;
    uint32_t tag;
    Bytes size{};
    Parallelism parallelism{};
  };

  Setting field;
  Script script;                    // with no call yet for a send or a receive
  std::vector<Message> messages{};  // in order

  Setting step(uint32_t place) const { return field.items()[place]; }
};

class ProgramReader {
 public:
  ProgramReader(const WorkloadSource& source, const keys::RankPrograms& key)
      : source_(source),
        key_(key),
        names_(source, key),
        planner_(source, CallPlanner::Job::training),
        has_steps_(source.topology().rank_count()) {}

  Training::Settings read() {
    const Setting ranks = source_.section.at(key_.ranks);
    for (const auto& [set, steps] : ranks.entries()) add_list(set, steps);
    names_.sort(everyone_);
    read_groups();
    for (StepList& list : lists_) read_steps(list);
    for (const auto& [name, group] : groups_) {
      if (group.field && !group.is_used) group.field->fail("no step uses this group; remove it");
    }
    for (size_t list = 0; list < lists_.size(); ++list) add_scripts(list);
    for (const auto& [ends, by_tag] : routes_) {
      for (const auto& [tag, route] : by_tag) match(ends.first, ends.second, tag, route);
      ++communicators_;
    }
    if (out_.calls.empty())
      ranks.fail("nothing is sent; add a collective, or a send and its receive");
    out_.communicator = planner_.finish(ranks);
    if (source_.must_run) check();
    return std::move(out_);
  }

 private:
  struct Group {
    std::optional<Setting> field;  // nothing for the group of all ranks
    std::vector<RankId> members;
    uint32_t size;
    uint32_t stride = 1;
    Parallelism parallelism = Parallelism::other;
    uint32_t communicator = 0;
    bool is_used = false;
    std::vector<RankId> sorted{};
  };
  // A send or a receive of one rank.
  struct End {
    size_t script;
    const StepList::Message* message;
  };
  // All that one rank sends to another with one tag.
  struct Route {
    std::vector<End> sends;
    std::vector<End> receives;
  };

  void add_list(const std::string& set, const Setting& steps) {
    lists_.push_back({steps, {names_.read_set(steps, set)}});
    for (const RankId rank : lists_.back().script.ranks) {
      if (has_steps_[rank]) steps.fail(names_.name(rank) + " has two lists of steps; merge them");
      has_steps_[rank] = true;
      everyone_.push_back(rank);
    }
  }

  void read_groups() {
    add_group("", {std::nullopt, everyone_, static_cast<uint32_t>(everyone_.size())});
    const std::optional<Setting> groups = source_.section.optional(key_.groups);
    if (!groups) return;
    for (const auto& [name, field] : groups->entries()) {
      if (name.empty()) field.fail("this group has no name; give it one");
      add_group(name, read_group(field));
    }
  }

  void add_group(const std::string& name, Group group) {
    group.communicator = communicators_++;
    group.sorted = group.members;
    std::ranges::sort(group.sorted);
    if (const auto twice = std::ranges::adjacent_find(group.sorted); twice != group.sorted.end())
      group.field->fail(names_.name(*twice) + " is listed twice; remove one");
    groups_.emplace(name, std::move(group));
  }

  std::vector<RankId> read_members(const Setting& list) const {
    std::vector<RankId> members;
    for (const Setting& item : list.one_or_more()) {
      for (const RankId rank : names_.read_set(item, item.text())) {
        if (!has_steps_[rank]) item.fail(names_.name(rank) + " has no steps; add it to `ranks`");
        members.push_back(rank);
      }
      if (members.size() > everyone_.size()) item.fail("a rank is listed twice; remove one");
    }
    return members;
  }

  Group read_group(const Setting& field) const {
    const auto& key = field.allow<keys::ProcessGroups>();
    const std::optional<Setting> listed = field.optional(key.members);
    Group group{field, listed ? read_members(*listed) : everyone_, 0, field.get(key.stride),
                field.get(key.parallelism)};
    const auto count = static_cast<uint32_t>(group.members.size());
    group.size = field.given(key.group_size).value_or(count / group.stride);
    if (group.size < 2) field.fail("a group needs two ranks or more; add members");
    if (count % (uint64_t{group.size} * group.stride) != 0) {
      field.fail(fmt::format(
          "groups must be equal; make `group_size` times `stride` a divisor of the {} members",
          count));
    }
    return group;
  }

  void read_steps(StepList& list) {
    StepOrder order(list.script);
    std::set<std::string> checked_groups;
    for (const Setting& item : list.field.items()) {
      const auto place = static_cast<uint32_t>(list.script.tasks.size());
      if (item.optional(keys::of<keys::WorkStep>().compute)) {
        order.add(item, {.compute = item.get(item.allow<keys::WorkStep>().compute)}, "", nullptr);
      } else if (item.optional(keys::of<keys::GroupStep>().collective)) {
        const auto& key = item.allow<keys::GroupStep>();
        const std::string name = item.given(key.group).value_or("");
        if (checked_groups.insert(name).second) check_membership(item, name, list.script.ranks);
        order.add(item, {.call = collective_call(item, groups_.at(name))}, "group " + name,
                  &key.overlap);
      } else if (item.optional(keys::of<keys::ReceiveStep>().receive)) {
        const auto& key = item.allow<keys::ReceiveStep>();
        const uint32_t tag = item.get(key.tag);
        order.add(item, {}, queue_name("from", item.at(key.receive), tag, list), &key.overlap);
        list.messages.push_back({place, true, tag});
      } else {
        const auto& key = item.allow<keys::SendStep>();
        const uint32_t tag = item.get(key.tag);
        order.add(item, {}, queue_name("to", item.at(key.send), tag, list), &key.overlap);
        list.messages.push_back({place, false, tag, item.get(key.size), item.get(key.parallelism)});
      }
    }
  }

  // Tells peers apart, however each is spelt.
  std::string queue_name(std::string_view way, const Setting& peer, uint32_t tag,
                         const StepList& list) const {
    const std::vector<RankId>& ranks = list.script.ranks;
    return fmt::format(
        "{} {} {}", way, tag,
        ranks.size() > 1 ? peer.text() : std::to_string(names_.read_peer(peer, ranks[0])));
  }

  void check_membership(const Setting& item, const std::string& name,
                        const std::vector<RankId>& ranks) {
    const auto found = groups_.find(name);
    if (found == groups_.end())
      item.fail(fmt::format("there is no group {}; add it to `groups`", in_quotes(name)));
    Group& group = found->second;
    if (group.size < 2) item.fail("a collective needs company; add ranks to the program");
    group.is_used = true;
    for (const RankId rank : ranks) {
      if (std::ranges::binary_search(group.sorted, rank)) continue;
      item.fail(fmt::format("{} is not in the group {}; add it to the members", names_.name(rank),
                            in_quotes(name)));
    }
  }

  CallId collective_call(const Setting& item, const Group& group) {
    const auto& key = keys::of<keys::GroupStep>();
    const Words& kinds = key.collective.type.words;
    const std::string_view kind = kinds[item.at(key.collective).choice(kinds)];
    const Bytes size = item.get(key.size);
    const auto [known, is_new] = calls_.try_emplace(
        {group.communicator, kind, size, group.parallelism, 0}, out_.calls.size());
    if (is_new) {
      const Choices choices{usual_algorithms(kind)};
      const CollectiveCall call{choices.algorithms.front(), size, group.size, group.stride};
      out_.calls.push_back({planner_.plan(item, call, choices, group.members), group.members,
                            group.communicator, group.parallelism});
    }
    return known->second;
  }

  void add_scripts(size_t index) {
    const StepList& list = lists_[index];
    const size_t copies = list.messages.empty() ? 1 : list.script.ranks.size();
    if ((tasks_ += copies * list.script.tasks.size()) > kMostProgramTasks)
      list.field.fail("the ranks that send have over 30 million steps in all; use fewer");
    list_of_script_.insert(list_of_script_.end(), copies, index);
    if (list.messages.empty()) return out_.scripts.push_back(list.script);
    const std::vector<Setting> items = list.field.items();
    for (const RankId rank : list.script.ranks) {
      for (const StepList::Message& message : list.messages) {
        const Setting named =
            items[message.step].at(message.is_receive ? keys::of<keys::ReceiveStep>().receive
                                                      : keys::of<keys::SendStep>().send);
        const RankId peer = names_.read_peer(named, rank);
        if (peer == rank) named.fail("this is the rank itself; name another");
        (message.is_receive ? routes_[{peer, rank}][message.tag].receives
                            : routes_[{rank, peer}][message.tag].sends)
            .push_back({out_.scripts.size(), &message});
      }
      out_.scripts.push_back({{rank}, list.script.tasks, list.script.labels});
    }
  }

  Setting step_at(size_t script, uint32_t task) const {
    return lists_[list_of_script_[script]].step(task);
  }

  // The n-th send from one rank to another meets the n-th receive.
  void match(RankId from, RankId to, uint32_t tag, const Route& route) {
    const size_t pairs = std::min(route.sends.size(), route.receives.size());
    if (const bool lacks_send = route.receives.size() > pairs;
        lacks_send || route.sends.size() > pairs) {
      const End& end = (lacks_send ? route.receives : route.sends)[pairs];
      step_at(end.script, end.message->step)
          .fail(fmt::format("nothing answers this; add a {}{} to the steps of {}",
                            lacks_send ? "send" : "receive",
                            tag == 0 ? "" : fmt::format(" with tag {}", tag),
                            names_.name(lacks_send ? from : to)));
    }
    const uint32_t communicator = communicators_;
    for (size_t i = 0; i < pairs; ++i) {
      const StepList::Message& sent = *route.sends[i].message;
      const auto [known, is_new] = calls_.try_emplace(
          {communicator, send_kind().name, sent.size, sent.parallelism, tag}, out_.calls.size());
      if (is_new) {
        const std::vector<RankId> pair{from, to};
        out_.calls.push_back(
            {planner_.plan(source_.section, {&send_kind(), sent.size, 2}, {{&send_kind()}}, pair),
             pair, communicator, sent.parallelism, tag});
      }
      for (const End& end : {route.sends[i], route.receives[i]})
        out_.scripts[end.script].tasks[end.message->step].call = known->second;
    }
  }

  void check() const {
    const std::optional<ScriptFault> fault =
        check_scripts(out_, [&](RankId rank) { return names_.name(rank); });
    if (!fault) return;
    const auto step = [&](const TaskPlace& place) { return step_at(place.script, place.task); };
    const Setting first = step(fault->places.front());
    if (fault->kind == ScriptFault::Kind::unmatched) {
      first.fail(fmt::format("{}; add it to the steps of {}, with the same size and group",
                             fault->sentence, names_.name(fault->absent)));
    }
    const std::string other = step(fault->places[1 % fault->places.size()]).where().text();
    first.fail(
        fault->kind == ScriptFault::Kind::circle
            ? fmt::format("{}; reorder this step or the one at {}, or let one overlap",
                          fault->sentence, other)
            : fmt::format("{}; make this step agree with the one at {}", fault->sentence, other));
  }

  const WorkloadSource& source_;
  const keys::RankPrograms& key_;
  ProgramRanks names_;
  CallPlanner planner_;
  std::vector<bool> has_steps_;  // by rank
  std::vector<RankId> everyone_;
  std::vector<StepList> lists_;
  std::map<std::string, Group> groups_;
  std::map<std::pair<RankId, RankId>, std::map<uint32_t, Route>> routes_;
  // By communicator, kind, size, parallelism and tag.
  std::map<std::tuple<uint32_t, std::string_view, Bytes, Parallelism, uint32_t>, CallId> calls_;
  uint32_t communicators_ = 0;
  size_t tasks_ = 0;
  std::vector<size_t> list_of_script_;
  Training::Settings out_;
};

}  // namespace

Patterns read_patterns(const WorkloadSource& source, const keys::RankPrograms& key) {
  return {std::make_shared<Training>(ProgramReader(source, key).read())};
}

}  // namespace weir::formats
