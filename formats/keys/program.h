// The keys of a workload of the kind `program`.
#pragma once

#include "weir/core/workload/script.h"
#include "weir/formats/keys/collective.h"

namespace weir::formats::keys {

inline constexpr Values<Time> kProgramCompute{Time(), kLongestTime};

inline Values<Parallelism> parallelisms() {
  Values<Parallelism> values{};
  values.words.assign(kParallelismNames.begin(), kParallelismNames.end());
  return values;
}

inline Type program_peer() {
  return called("a [rank](workloads.md#ranks-of-a-program)", one_host());
}

// clang-format off
struct WorkStep : Section {
  WorkStep() : Section("work", "A step of a `program` that sends nothing") {}

  Key<Time> compute{this, "compute", kProgramCompute, required("1ms"), "How long it takes"};
  Key<std::string> name{this, "name", {}, no_default(),
      "For the `after` of later steps, and for the timeline"};
  Row after{this, "after", either({name.type, list_of(name_of_one("names"))}), no_default(),
      "Earlier steps of this rank that must end first. A name means the last step that has it"};
  Key<std::string> stream{this, "stream", {}, no_default(),
      "Takes the step out of the rank's own order. It follows only the earlier steps of this "
      "[stream](workloads.md#streams), and those in `after`"};
};

struct ReceiveStep : Section {
  ReceiveStep() : Section("receive", "A step of a `program` that waits for a message") {}

  Row receive{this, "receive", program_peer(), required("h1"), "From this rank"};
  Key<uint32_t> tag{this, "tag", {0, INT32_MAX}, implied(0),
      "A send meets only a receive with the same tag"};
  Key<bool> overlap{this, "overlap", {}, implied(false), "Whether later steps go on beside it"};
  const Row& name = share(of<WorkStep>().name);
  const Row& after = share(of<WorkStep>().after);
  const Row& stream = share(of<WorkStep>().stream);
};

struct GroupStep : Section {
  GroupStep() : Section("group-step", "A step of a `program` that is a collective") {}

  Row collective{this, "collective", one_of(of<OneCollective>().kind_names), required("all-reduce"),
      "Which [one](workloads.md#collectives)"};
  Key<Bytes> size{this, "size", kSize, required("4MB"),
      "As [that collective](workloads.md#collectives) counts it"};
  Key<std::string> group{this, "group", {}, derived("All the ranks of the program"),
      "One of `groups`"};
  const Key<bool>& overlap = share(of<ReceiveStep>().overlap);
  const Row& name = share(of<WorkStep>().name);
  const Row& after = share(of<WorkStep>().after);
  const Row& stream = share(of<WorkStep>().stream);
};

struct SendStep : Section {
  SendStep() : Section("send", "A step of a `program` that sends a message") {}

  const Row& compute = mention(of<WorkStep>().compute);
  const Row& receive = mention(of<ReceiveStep>().receive);
  const Row& collective = mention(of<GroupStep>().collective);
  Row send{this, "send", program_peer(), required("h1"), "To this rank"};
  Key<Bytes> size{this, "size", kSize, required("4MB"), "Of the message"};
  const Key<uint32_t>& tag = share(of<ReceiveStep>().tag);
  Key<bool> overlap{this, "overlap", {}, implied(true),
      "Whether later steps go on beside it. With `false` they wait until it has been sent"};
  Key<Parallelism> parallelism{this, "parallelism", parallelisms(), implied("pipeline"),
      "What the results count a wait for it as"};
  const Row& name = share(of<WorkStep>().name);
  const Row& after = share(of<WorkStep>().after);
  const Row& stream = share(of<WorkStep>().stream);
};

struct ProcessGroups : Section {
  ProcessGroups()
      : Section("group", "A process group of a `program`, or several of one size") {}

  Row members{this, "members", called("[ranks](workloads.md#ranks-of-a-program)", host_list()),
      derived("All the ranks of the program"), "In order"};
  Key<uint32_t> group_size{this, "group_size", {2, kMostRanks}, derived("All"),
      "Divides the members into groups of this many"};
  const Key<uint32_t>& stride = share(of<OneCollective>().stride);
  Key<Parallelism> parallelism{this, "parallelism", parallelisms(), implied("other"),
      "What the results count a wait for its collectives as"};
};

struct RankPrograms : Section {
  RankPrograms() : Section("program", "[Each rank has its own steps](workloads.md#program)") {}

  Row ranks{this, "ranks",
      map_of("a list for each rank or set of ranks, of [work](#work), [send](#send), "
             "[receive](#receive) and [group-step](#group-step)",
          list_of(either({mapping<WorkStep>(), mapping<SendStep>(), mapping<ReceiveStep>(),
                          mapping<GroupStep>()}))),
      required("{h0: [{send: h1, size: 1MB}], h1: [{receive: h0}]}"),
      "One iteration"};
  Row groups{this, "groups",
      map_of("a [group](#group) for each name", mapping<ProcessGroups>()), no_default(),
      "The process groups that collectives run in"};
  Row hosts{this, "hosts", host_list(), derived("All"),
      "Where the ranks that are given by number run, in order"};
  Key<Placement> placement{this, "placement", of<OneCollective>().placement.values,
      implied("ordered"), "Of the ranks that are given by number"};
  const Row& channels = share(of<OneCollective>().channels);
  const Row& queue_pairs = share(of<OneCollective>().queue_pairs);
  const Row& window = share(of<OneCollective>().window);
  const Row& ib_timeout = share(of<OneCollective>().ib_timeout);
};
// clang-format on

}  // namespace weir::formats::keys
