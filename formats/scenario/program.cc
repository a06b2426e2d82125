#include "weir/core/workload/program.h"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <set>

#include "weir/formats/scenario/patterns.h"

namespace weir::formats {
namespace {

using Instruction = Program::Instruction;

// Pairs the n-th send from one rank to another with the n-th receive.
class Matcher {
 public:
  explicit Matcher(const Topology& topology) : topology_(topology) {}

  Instruction read(const Setting& item, RankId rank) {
    if (item.optional(keys::of<keys::ComputeStep>().compute))
      return {.duration = item.get(item.allow<keys::ComputeStep>().compute)};
    const bool receives = item.optional(keys::of<keys::ReceiveStep>().receive).has_value();
    const Setting named = item.at(receives ? item.allow<keys::ReceiveStep>().receive
                                           : item.allow<keys::SendStep>().send);
    const RankId peer = read_rank(named, topology_);
    if (peer == rank) named.fail("this is the rank itself; name another");
    const size_t message = match(named, receives ? peer : rank, receives ? rank : peer, receives);
    if (!receives) messages_[message].size = item.get(keys::of<keys::SendStep>().size);
    return {.kind = receives ? Instruction::Kind::receive : Instruction::Kind::send,
            .message = message};
  }

  std::vector<FlowSpec> finish() {
    for (const auto& [ends, halves] : unmatched_) {
      if (halves.empty()) continue;
      const bool receives = halves.front().receives;
      halves.front().where.fail(fmt::format(
          "nothing answers this; add a {} to the steps of {}", receives ? "send" : "receive",
          topology_.rank_name(receives ? ends.first : ends.second)));
    }
    return std::move(messages_);
  }

 private:
  struct Half {
    Setting where;
    bool receives;
    size_t message;
  };

  size_t match(const Setting& where, RankId from, RankId to, bool receives) {
    std::deque<Half>& halves = unmatched_[{from, to}];
    if (halves.empty() || halves.front().receives == receives) {
      halves.push_back({where, receives, messages_.size()});
      messages_.push_back({from, to, 0_B, Time()});
      return halves.back().message;
    }
    const size_t message = halves.front().message;
    halves.pop_front();
    return message;
  }

  const Topology& topology_;
  std::vector<FlowSpec> messages_;
  std::map<std::pair<RankId, RankId>, std::deque<Half>> unmatched_;
};

}  // namespace

Patterns read_patterns(const WorkloadSource& source, const keys::RankPrograms& key) {
  const Setting ranks = source.section.at(key.ranks);
  Matcher matcher(source.topology());
  std::vector<Program::Script> scripts;
  std::set<RankId> seen;
  for (const auto& [name, steps] : ranks.entries()) {
    Program::Script& script = scripts.emplace_back();
    script.rank = read_rank(steps, name, source.topology());
    if (!seen.insert(script.rank).second)
      steps.fail("this rank has two lists of steps; merge them");
    for (const Setting& item : steps.items())
      script.instructions.push_back(matcher.read(item, script.rank));
  }
  std::vector<FlowSpec> messages = matcher.finish();
  if (messages.empty()) ranks.fail("nothing is sent; add a send and its receive");
  return {std::make_shared<Program>(std::move(scripts), std::move(messages))};
}

}  // namespace weir::formats
