// The keys of each item of `workloads`.
#pragma once

#include "weir/core/workload/size_distribution.h"
#include "weir/formats/keys/commands.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/program.h"
#include "weir/formats/keys/row.h"
#include "weir/formats/keys/training.h"

namespace weir::formats::keys {

inline constexpr Values<Bytes> kPointSize{0_B, kLargestSize};
inline constexpr Values<double> kPointShare{0, 1};

inline Type distribution() {
  return called(
      "a [distribution](workloads.md#distributions)",
      either({one_of(names_in(named_distributions())), kSize.type(), part_file(),
              list_of(list_of(either({kPointSize.type(), kPointShare.type()}), 2, 2), 1)}));
}

// clang-format off
struct Incast : Section {
  Incast() : Section("incast", "Many send to one") {}

  Row senders{this, "senders", host_list(), by_default("all"),
      "`all` leaves out the receiver's host"};
  Row receiver{this, "receiver", one_host(), required("h0"), "Where they all send"};
  Key<Bytes> size{this, "size", kSize, required("4MB"), "From each sender"};
  Key<RdmaOperation> operation{this, "operation", {"write", "send", "read"}, implied("write"),
      "The RDMA operation. A READ is posted by the data's receiver"};
};

struct OneFlow : Section {
  OneFlow() : Section("flow", "An item of `flows`") {}

  Row src{this, "src", one_host(), required("h1"), "Its sender"};
  Row dst{this, "dst", one_host(), required("h0"), "Its receiver"};
  Key<Bytes> size{this, "size", kSize, required("4MB"), "Of its payload"};
  const Key<RdmaOperation>& operation = share(of<Incast>().operation);
  Key<Time> start{this, "start", {Time(), kLongestTime}, implied(Time()),
      "From the workload's own start, or from the arrival of the flows in `after`"};
  Key<std::string> name{this, "name", {}, no_default(), "For the `after` of later flows"};
  Row after{this, "after", either({name.type, list_of(name_of_one("names"))}), no_default(),
      "Earlier flows that must arrive first"};
};

struct Flows : Section {
  Flows() : Section("flows", "Flows that are listed one by one") {}

  Row flows{this, "flows", list_of(mapping<OneFlow>(), 1),
      required("[{src: h1, dst: h0, size: 4MB}]"),
      "They run side by side"};
};

struct Poisson : Section {
  Poisson() : Section("poisson", "Each host starts flows at random, to others chosen evenly") {}

  Row hosts{this, "hosts", host_list(), by_default("all"), "They send and receive"};
  Row sizes{this, "sizes", distribution(), required("web-search"), "Of the flows"};
  Key<double> load{this, "load", {0.0001, 1}, required("30%"),
      "The share of its line rate that each host offers, as payload"};
  Key<Time> duration{this, "duration", {1_us, kLongestTime}, required("10ms"),
      "Of the arrivals. From one to 2 million must be expected"};
};

struct Requests : Section {
  Requests() : Section("inference", "Requests, each from any client to any server, and replies") {}

  Row clients{this, "clients", host_list(), by_default("all"), "`all` leaves out the servers"};
  Row servers{this, "servers", host_list(), required("[h0]"), "Requests do not queue for them"};
  Key<double> requests_per_second{this, "requests_per_second", {0.001, 1e9}, required("10000"),
      "Poisson arrivals, in all"};
  const Key<Time>& duration = share(of<Poisson>().duration);
  Row request{this, "request", distribution(), required("4KB"), "The size of a request"};
  Row reply{this, "reply", distribution(), required("256KB"), "The size of a reply"};
  Key<Time> service{this, "service", {Time(), 60_s}, by_default(Time()),
      "Between a request and its reply"};
  Key<Time> target{this, "target", {1_ns, 60_s}, no_default(),
      "Results give the share of requests within this"};
};

struct Workload : Section {
  Workload() : Section("workload", "An item of [`workloads`](workloads.md). Each kind adds keys") {}

  Key<std::string> name{this, "name", {}, derived("Its kind"), "Any text of up to 100 bytes"};
  Row traffic_class{this, "class", name.type, derived("The policy's first"), "Its traffic class"};
  Key<Time> start{this, "start", {Time(), kLongestTime}, by_default(Time()),
      "From time 0, or from the end of `after`"};
  Row after{this, "after", name.type, no_default(), "An earlier workload, whose end it waits for"};
  Key<uint32_t> iterations{this, "iterations", {1, 100'000}, by_default(1),
      "Each begins when all of the one before is acknowledged"};
  Key<bool> pxn{this, "pxn", {}, implied(true),
      "Whether a message to another rail crosses the fast domain to its receiver's rail. `off`, as "
      "`NCCL_PXN_DISABLE=1`, sends it over the spines"};
  KindKey<OneCollective, TrainingJob, RankPrograms, Incast, Flows, Poisson, Requests,
          RealPrograms, RecordedRequests> kind{this,
      required("all-reduce"), "What it sends"};
};
// clang-format on

}  // namespace weir::formats::keys
