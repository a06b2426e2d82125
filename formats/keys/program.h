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

  Key<Time> compute{this, "compute", kProgramCompute, required("1ms"), "How long the step takes"};
  Key<std::string> name{this, "name", {}, no_default(),
      "Names the step, for the `after` of later steps and for the timeline"};
  Row after{this, "after", either({name.type, list_of(name_of_one("names"))}), no_default(),
      "Earlier steps of this rank that must end first. A name means the last step that has it"};
  Key<std::string> stream{this, "stream", {}, no_default(),
      "Runs the step on this [stream](workloads.md#streams), beside the rank's main sequence. It "
      "waits only for the stream's earlier steps, and for those in `after`"};
};

struct ReceiveStep : Section {
  ReceiveStep() : Section("receive", "A step of a `program` that waits for a message") {}

  Row receive{this, "receive", program_peer(), required("h1"), "The rank to receive from"};
  Key<uint32_t> tag{this, "tag", {0, INT32_MAX}, implied(0),
      "A send matches only a receive with the same tag"};
  Key<bool> overlap{this, "overlap", {}, implied(false),
      "Whether later steps start without waiting for this one"};
  const Row& name = share(of<WorkStep>().name);
  const Row& after = share(of<WorkStep>().after);
  const Row& stream = share(of<WorkStep>().stream);
};

struct GroupStep : Section {
  GroupStep() : Section("group-step", "A step of a `program` that is a collective") {}

  Row collective{this, "collective", one_of(of<OneCollective>().kind_names), required("all-reduce"),
      "The [collective](workloads.md#collectives) to run"};
  Key<Bytes> size{this, "size", kSize, required("4MB"),
      "The size of the data, as [the collective](workloads.md#collectives) counts it"};
  Key<std::string> group{this, "group", {}, derived("All the ranks of the program"),
      "The entry of `groups` in which the collective runs"};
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
  Row send{this, "send", program_peer(), required("h1"), "The rank to send to"};
  Key<Bytes> size{this, "size", kSize, required("4MB"), "The size of the message"};
  const Key<uint32_t>& tag = share(of<ReceiveStep>().tag);
  Key<bool> overlap{this, "overlap", {}, implied(true),
      "Whether later steps start without waiting for the message to be sent"};
  Key<Parallelism> parallelism{this, "parallelism", parallelisms(), implied("pipeline"),
      "The kind of parallelism under which results count waits for this message"};
  const Row& name = share(of<WorkStep>().name);
  const Row& after = share(of<WorkStep>().after);
  const Row& stream = share(of<WorkStep>().stream);
};

struct ProcessGroups : Section {
  ProcessGroups()
      : Section("group", "A process group of a `program`, or several of one size") {}

  Row members{this, "members", called("[ranks](workloads.md#ranks-of-a-program)", host_list()),
      derived("All the ranks of the program"), "The group's ranks, in order"};
  Key<uint32_t> group_size{this, "group_size", {2, kMostRanks}, derived("All"),
      "Divides the members into groups of this many"};
  const Key<uint32_t>& stride = share(of<OneCollective>().stride);
  Key<Parallelism> parallelism{this, "parallelism", parallelisms(), implied("other"),
      "The kind of parallelism under which results count waits for this group's collectives"};
};

struct RankPrograms : Section {
  RankPrograms() : Section("program", "[Each rank has its own steps](workloads.md#program)") {}

  Row ranks{this, "ranks",
      map_of("a list for each rank or set of ranks, of [work](#work), [send](#send), "
             "[receive](#receive) and [group-step](#group-step)",
          list_of(either({mapping<WorkStep>(), mapping<SendStep>(), mapping<ReceiveStep>(),
                          mapping<GroupStep>()}))),
      required("{h0: [{send: h1, size: 1MB}], h1: [{receive: h0}]}"),
      "Each rank's steps in one iteration"};
  Row groups{this, "groups",
      map_of("a [group](#group) for each name", mapping<ProcessGroups>()), no_default(),
      "The process groups that collectives run in"};
  Row hosts{this, "hosts", host_list(), derived("All"),
      "The hosts on which numbered ranks run, in order"};
  Key<Placement> placement{this, "placement", of<OneCollective>().placement.values,
      implied("ordered"), "How numbered ranks are assigned to `hosts`"};
  const Row& channels = share(of<OneCollective>().channels);
  const Row& queue_pairs = share(of<OneCollective>().queue_pairs);
  const Row& window = share(of<OneCollective>().window);
  const Row& ib_timeout = share(of<OneCollective>().ib_timeout);
};
// clang-format on

}  // namespace weir::formats::keys
