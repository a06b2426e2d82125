// Nothing in a trace says which nodes of other ranks a node meets. The n-th collective in a group
// meets the n-th of each member, and the n-th send with a tag meets the n-th receive with it.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "weir/formats/chakra/job.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/text/text.h"

namespace weir::formats::chakra {
namespace {

using Party = Meeting::Party;

// By CollectiveType. PyTorch's barrier is an all-reduce of one number.
constexpr std::array<std::string_view, 10> kCollectiveNames{
    "all-reduce", "reduce",     "all-gather",     "gather",         "scatter",
    "broadcast",  "all-to-all", "reduce-scatter", "reduce-scatter", "all-reduce"};
constexpr Bytes kBarrierSize = 4_B;

std::string_view collective_of(const TraceNode& node) {
  return kCollectiveNames[static_cast<size_t>(node.type)];
}

std::string described(const TraceNode& node) {
  return node.type == CollectiveType::barrier
             ? "barrier"
             : fmt::format("{} of {}", collective_of(node), to_string(node.size));
}

class CallMatcher {
 public:
  CallMatcher(TracedJob& job, Draft& out) : job_(job), out_(out), by_group_(job.groups.size()) {}

  void match() {
    for (uint32_t trace = 0; trace < job_.traces.size(); ++trace) {
      for (uint32_t node = 0; node < job_.traces[trace].nodes.size(); ++node) enter({trace, node});
    }
    for (uint32_t group = 0; group < by_group_.size(); ++group) match_collectives(group);
    job_.lanes = static_cast<uint32_t>(job_.groups.size());
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> lanes;
    for (const auto& [key, ends] : by_tag_) {
      const auto [lane, is_new] =
          lanes.try_emplace({std::get<0>(key), std::get<1>(key)}, job_.lanes);
      if (is_new) ++job_.lanes;
      match_messages(ends, lane->second);
    }
  }

 private:
  struct Ends {
    std::vector<Party> sends;
    std::vector<Party> receives;
  };

  void enter(Party party) {
    TraceNode& node = job_.traces[party.trace].nodes[party.node];
    if (node.kind == TraceNode::Kind::collective && job_.groups[node.group].ranks.size() == 1) {
      node.kind = TraceNode::Kind::other;
      out_.ignored("collectives in groups of one rank, which send nothing");
    } else if (node.kind == TraceNode::Kind::collective) {
      by_group_[node.group][party.trace].push_back(party.node);
    } else if (node.kind == TraceNode::Kind::send || node.kind == TraceNode::Kind::receive) {
      if (job_.is_copied())
        job_.fail(party, "a send or a receive needs its peer's own trace; give every rank's");
      if (node.kind == TraceNode::Kind::send) {
        by_tag_[{party.trace, node.peer, node.tag}].sends.push_back(party);
      } else {
        by_tag_[{node.peer, party.trace, node.tag}].receives.push_back(party);
      }
    }
  }

  void add(Meeting meeting) {
    for (const Party& party : meeting.parties)
      job_.traces[party.trace].nodes[party.node].meeting =
          static_cast<uint32_t>(job_.meetings.size());
    meeting.size = std::max(1_B, meeting.size);
    job_.meetings.push_back(std::move(meeting));
  }

  void match_collectives(uint32_t index) {
    std::map<uint32_t, std::vector<uint32_t>>& calls = by_group_[index];
    if (calls.empty()) return;
    const ProcessGroup& group = job_.groups[index];
    if (!job_.is_copied()) {
      for (const uint32_t rank : group.ranks) calls.try_emplace(rank);
    }
    const auto& busiest =
        *std::ranges::max_element(calls, {}, [](const auto& each) { return each.second.size(); });
    for (size_t turn = 0; turn < busiest.second.size(); ++turn) {
      const Party first{busiest.first, busiest.second[turn]};
      std::vector<Party> parties;
      parties.reserve(calls.size());
      for (const auto& [trace, nodes] : calls) {
        if (turn == nodes.size()) refuse_unmatched(first, group, trace, turn);
        parties.push_back({trace, nodes[turn]});
        check_agreement(first, parties.back());
      }
      const Bytes size = size_of(parties, group);
      add({collective_of(job_.node_of(first)), size, index, std::move(parties)});
    }
  }

  [[noreturn]] void refuse_unmatched(Party party, const ProcessGroup& group, uint32_t absent,
                                     size_t count) const {
    job_.fail(party, fmt::format("this {} is unmatched: it is collective {} of {}, and rank {} has "
                                 "only {} in {}; check that the traces are whole, and of one run",
                                 described(job_.node_of(party)), count + 1,
                                 group.name.empty() ? "the job" : "group " + in_quotes(group.name),
                                 absent, count, job_.traces[absent].path.string()));
  }

  void check_agreement(Party first, Party other) const {
    const TraceNode& a = job_.node_of(first);
    const TraceNode& b = job_.node_of(other);
    const bool may_differ =
        a.type == CollectiveType::all_to_all || a.type == CollectiveType::scatter;
    if (a.type == b.type && (a.size == b.size || may_differ)) return;
    job_.fail(other,
              fmt::format("this {} is unmatched: its turn meets the {} at {}; check that the "
                          "traces are of one run",
                          described(b), described(a), job_.place_of(first)));
  }

  // Chakra gives what each rank puts in, and Weir counts the whole of what is gathered.
  Bytes size_of(const std::vector<Party>& parties, const ProcessGroup& group) {
    const TraceNode& first = job_.node_of(parties.front());
    Bytes largest;
    Bytes sum;
    for (const Party& party : parties) {
      largest = std::max(largest, job_.node_of(party).size);
      sum += job_.node_of(party).size;
    }
    using enum CollectiveType;
    if (first.type == broadcast || first.type == reduce || first.type == gather ||
        first.type == scatter)
      out_.assumed("the root of a broadcast, reduce, gather or scatter is its group's first rank");
    if (first.type == barrier) return kBarrierSize;
    if (first.type == all_to_all && sum != largest * std::ssize(parties)) {
      out_.rounded("all-to-alls whose ranks differ in size, to the mean: a trace has no splits");
      return sum / std::ssize(parties);
    }
    if (first.type != all_gather && first.type != gather) return largest;
    if (largest * std::ssize(group.ranks) > kLargestSize) {
      job_.fail(parties.front(), fmt::format("it gathers more than the limit of {}; check its size",
                                             to_string(kLargestSize)));
    }
    return largest * std::ssize(group.ranks);
  }

  void match_messages(const Ends& ends, uint32_t lane) {
    const size_t pairs = std::min(ends.sends.size(), ends.receives.size());
    if (const bool lacks_send = ends.receives.size() > pairs;
        lacks_send || ends.sends.size() > pairs) {
      const Party party = (lacks_send ? ends.receives : ends.sends)[pairs];
      const TraceNode& node = job_.node_of(party);
      job_.fail(party,
                fmt::format("this {} rank {} with tag {} is unmatched: {} has no {} left for "
                            "it; check that the traces are whole, and of one run",
                            lacks_send ? "receive from" : "send to", node.peer, node.tag,
                            job_.traces[node.peer].path.string(), lacks_send ? "send" : "receive"));
    }
    for (size_t i = 0; i < pairs; ++i) {
      const Bytes size = job_.node_of(ends.sends[i]).size;
      if (const Bytes room = job_.node_of(ends.receives[i]).size; room != 0_B && room != size) {
        out_.assumed("where a receive's size is not its send's, the send's holds");
      }
      add({"", size, lane, {ends.sends[i], ends.receives[i]}});
    }
  }

  TracedJob& job_;
  Draft& out_;
  std::vector<std::map<uint32_t, std::vector<uint32_t>>> by_group_;  // nodes, by trace
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Ends> by_tag_;  // sender, receiver and tag
};

}  // namespace

void match_calls(TracedJob& job, Draft& out) { CallMatcher(job, out).match(); }

}  // namespace weir::formats::chakra
