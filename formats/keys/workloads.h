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
      "The hosts that send. `all` leaves out the receiver's host"};
  Row receiver{this, "receiver", one_host(), required("h0"), "The host that all senders send to"};
  Key<Bytes> size{this, "size", kSize, required("4MB"), "How much each sender sends"};
  Key<RdmaOperation> operation{this, "operation", {"write", "send", "read"}, implied("write"),
      "The RDMA operation. A READ is posted by the data's receiver"};
};

struct OneFlow : Section {
  OneFlow() : Section("flow", "An item of `flows`") {}

  Row src{this, "src", one_host(), required("h1"), "The flow's sender"};
  Row dst{this, "dst", one_host(), required("h0"), "The flow's receiver"};
  Key<Bytes> size{this, "size", kSize, required("4MB"), "The size of the flow's payload"};
  const Key<RdmaOperation>& operation = share(of<Incast>().operation);
  Key<Time> start{this, "start", {Time(), kLongestTime}, implied(Time()),
      "When the flow starts, counted from the workload's start, or from the arrival of the flows "
      "in `after`"};
  Key<std::string> name{this, "name", {}, no_default(),
      "Names the flow, for the `after` of later flows"};
  Row after{this, "after", either({name.type, list_of(name_of_one("names"))}), no_default(),
      "Earlier flows that must arrive first"};
};

struct Flows : Section {
  Flows() : Section("flows", "Flows that are listed one by one") {}

  Row flows{this, "flows", list_of(mapping<OneFlow>(), 1),
      required("[{src: h1, dst: h0, size: 4MB}]"), "The flows, which run side by side"};
};

struct Poisson : Section {
  Poisson() : Section("poisson", "Each host starts flows at random, to others chosen evenly") {}

  Row hosts{this, "hosts", host_list(), by_default("all"), "The hosts that send and receive"};
  Row sizes{this, "sizes", distribution(), required("web-search"),
      "The distribution of flow sizes"};
  Key<double> load{this, "load", {0.0001, 1}, required("30%"),
      "The share of its line rate that each host offers, as payload"};
  Key<Time> duration{this, "duration", {1_us, kLongestTime}, required("10ms"),
      "How long arrivals go on. The expected number of arrivals must be between one and 2 million"};
};

struct Requests : Section {
  Requests() : Section("inference", "Requests, each from any client to any server, and replies") {}

  Row clients{this, "clients", host_list(), by_default("all"),
      "The hosts that send requests. `all` leaves out the servers"};
  Row servers{this, "servers", host_list(), required("[h0]"),
      "The hosts that reply. A request never queues for a busy server"};
  Key<double> requests_per_second{this, "requests_per_second", {0.001, 1e9}, required("10000"),
      "The rate of Poisson arrivals, over all clients"};
  const Key<Time>& duration = share(of<Poisson>().duration);
  Row request{this, "request", distribution(), required("4KB"), "The size of a request"};
  Row reply{this, "reply", distribution(), required("256KB"), "The size of a reply"};
  Key<Time> service{this, "service", {Time(), 60_s}, by_default(Time()),
      "How long a server takes to start its reply"};
  Key<Time> target{this, "target", {1_ns, 60_s}, no_default(),
      "A latency target. Results give the share of requests that met it"};
};

struct Workload : Section {
  Workload() : Section("workload", "An item of [`workloads`](workloads.md). Each kind adds keys") {}

  Key<std::string> name{this, "name", {}, derived("Its kind"),
      "The workload's name: any text of up to 100 bytes"};
  Row traffic_class{this, "class", name.type, derived("The policy's first"),
      "The workload's traffic class"};
  Key<Time> start{this, "start", {Time(), kLongestTime}, by_default(Time()),
      "When the workload starts, counted from time 0, or from the end of `after`"};
  Row after{this, "after", name.type, no_default(),
      "An earlier workload that must end before this one starts"};
  Key<uint32_t> iterations{this, "iterations", {1, 100'000}, by_default(1),
      "How many times the workload runs. Each iteration begins when all of the previous one is "
      "acknowledged"};
  Key<bool> pxn{this, "pxn", {}, implied(true),
      "Whether a message for another rail first moves to that rail inside its server. `off` sends "
      "it over the spines, as `NCCL_PXN_DISABLE=1` does"};
  KindKey<OneCollective, TrainingJob, RankPrograms, Incast, Flows, Poisson, Requests,
          RealPrograms, RecordedRequests> kind{this,
      required("all-reduce"), "The kind of traffic"};
};
// clang-format on

}  // namespace weir::formats::keys
