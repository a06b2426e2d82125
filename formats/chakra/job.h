// The traces of a job's ranks, and who communicates with whom.
#pragma once

#include <string>
#include <vector>

#include "weir/core/workload/script.h"
#include "weir/formats/chakra/trace.h"
#include "weir/formats/chakra/trace_files.h"
#include "weir/formats/convert/conversion.h"

namespace weir::formats::chakra {

struct ProcessGroup {
  std::string name;  // empty for that of the collectives that name none
  std::vector<uint32_t> ranks;
  Parallelism parallelism = Parallelism::other;
};

// A collective, or a send with its receive.
struct Meeting {
  struct Party {
    uint32_t trace;
    uint32_t node;
  };

  std::string_view collective;  // as Weir calls it; empty for a message
  Bytes size;                   // as Weir counts it
  // Meetings in one lane take turns. It is a group's place, or one for each sender and receiver.
  uint32_t lane;
  std::vector<Party> parties;  // a message's sender comes first
};

// Of one trace's nodes.
struct NodeOrder {
  std::vector<uint32_t> starts{};
  std::vector<uint32_t> arrivals{};  // of its receives' messages
};

struct TracedJob {
  // One trace stands for every rank.
  bool is_copied() const { return traces.size() < ranks; }
  const TraceNode& node_of(const Meeting::Party& party) const {
    return traces[party.trace].nodes[party.node];
  }
  [[noreturn]] void fail(const Meeting::Party& party, std::string_view problem_and_remedy) const {
    traces[party.trace].fail(node_of(party), reading.texts, problem_and_remedy);
  }
  std::string place_of(const Meeting::Party& party) const {
    return traces[party.trace].place_of(node_of(party), reading.texts);
  }

  Reading reading{};
  std::vector<Trace> traces{};  // by rank
  uint32_t ranks = 0;
  std::vector<ProcessGroup> groups{};
  std::vector<Meeting> meetings{};
  uint32_t lanes = 0;
};

// These come in this order, and throw InputError.

// Finds how many ranks the job has, and makes each collective's `group` a place in `groups`.
void find_groups(TracedJob& job, const TraceFiles& files, Flags& flags, Draft& out);
// Gives each collective, send and receive its meeting.
void match_calls(TracedJob& job, Draft& out);
// For each trace. `rate` is a guess at the network's.
std::vector<NodeOrder> order_nodes(const TracedJob& job, Rate rate);
// As the keys `groups` and `ranks` of a program.
void write_program(const TracedJob& job, const std::vector<NodeOrder>& orders, Draft& out);

// "0-3, 8"
std::string as_ranges(const std::vector<uint32_t>& ranks);

}  // namespace weir::formats::chakra
