#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "weir/core/workload/flow_list.h"
#include "weir/core/workload/ring_all_reduce.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/text.h"

namespace weir::formats {
namespace {

using PatternPtr = std::shared_ptr<const Pattern>;

constexpr Bytes kLargestSize = 1000_GB;
constexpr double kMostSteps = 50e6;
constexpr double kMostBytes = 1e18;

Bytes read_size(const Field& section) {
  return section.required("size", "4MB").quantity(1_B, kLargestSize);
}

Time read_start(const Field& section) {
  return section.quantity_or("start", Time(), Time(), kLongestTime);
}

PatternPtr read_all_reduce(const Field& section, const Topology& topology) {
  section.with_default("algorithm", "ring").choice({"ring"});
  const Field hosts = section.with_default("hosts", "all");
  RingAllReduce::Settings settings{
      .ranks = read_hosts(hosts, topology),
      .size = read_size(section),
      .channels = section.with_default("channels", "1").count(1, 64),
      .window = section.quantity_or("window", RingAllReduce::kDefaultWindow, 16_KiB, 4096_MiB)};
  if (settings.ranks.size() < 2) hosts.fail("a collective needs company; list at least two hosts");
  return std::make_shared<RingAllReduce>(std::move(settings));
}

PatternPtr read_incast(const Field& section, const Topology& topology) {
  const NodeId receiver = read_host(section.required("receiver", "h0"), topology);
  const Field listed = section.with_default("senders", "all");
  const Bytes size = read_size(section);
  std::vector<FlowSpec> flows;
  for (const NodeId sender : read_hosts(listed, topology)) {
    if (sender != receiver) {
      flows.push_back({sender, receiver, size, Time()});
    } else if (!listed.is_word("all")) {
      listed.fail(fmt::format("h{} is also the receiver; remove it from the senders", sender));
    }
  }
  if (flows.empty()) listed.fail("there is no sender; list at least one host");
  return std::make_shared<FlowList>(std::move(flows));
}

PatternPtr read_flows(const Field& section, const Topology& topology) {
  const Field list = section.required("flows", "[{src: h1, dst: h0, size: 4MB}]");
  std::vector<FlowSpec> flows;
  for (const Field& item : list.items()) {
    item.allow_keys({"src", "dst", "size", "start"});
    flows.push_back({read_host(item.required("src", "h1"), topology),
                     read_host(item.required("dst", "h0"), topology), read_size(item),
                     read_start(item)});
    if (flows.back().source == flows.back().destination) {
      item.fail("src and dst are the same host; choose two different ones");
    }
  }
  if (flows.empty()) list.fail("the list is empty; add a flow");
  return std::make_shared<FlowList>(std::move(flows));
}

struct WorkloadKind {
  std::string_view name;
  Words keys;
  PatternPtr (*read)(const Field& section, const Topology& topology);
};

const std::vector<WorkloadKind>& workload_kinds() {
  static const std::vector<WorkloadKind> kinds{
      {"all-reduce", {"algorithm", "hosts", "size", "channels", "window"}, read_all_reduce},
      {"incast", {"senders", "receiver", "size"}, read_incast},
      {"flows", {"flows"}, read_flows},
  };
  return kinds;
}

}  // namespace

void read_workloads(const Field& list, Scenario& scenario) {
  const std::vector<TrafficClass>& classes = scenario.policy.classes;
  std::unordered_set<std::string> names;
  double steps = 0;
  double bytes = 0;
  for (const Field& section : list.items()) {
    const WorkloadKind& kind =
        section.required_kind(workload_kinds(), {"name", "class", "start", "iterations"});
    const std::string unnamed = names.contains(std::string(kind.name))
                                    ? fmt::format("{}-{}", kind.name, names.size())
                                    : std::string(kind.name);
    const Field name = section.with_default("name", unnamed);
    if (!names.insert(name.name()).second) {
      name.fail(in_quotes(name.text()) + " names two workloads; give each a name of its own");
    }
    const TrafficClass& traffic_class =
        section.with_default("class", classes[0].name).row_of(classes);
    const WorkloadSpec& spec = scenario.workloads.emplace_back(
        WorkloadSpec{.name = name.name(),
                     .pattern = kind.read(section, scenario.topology),
                     .traffic_class = static_cast<ClassId>(&traffic_class - classes.data()),
                     .start = read_start(section),
                     .iterations = section.with_default("iterations", "1").count(1, 100'000)});
    steps += spec.pattern->step_bound();
    if (steps > kMostSteps) {
      section.fail(
          fmt::format("the workloads come to {:.0f} million messages, and the limit is {}"
                      " million; use a smaller size or fewer hosts",
                      steps / 1e6, kMostSteps / 1e6));
    }
    bytes += spec.pattern->byte_bound() * spec.iterations;
    if (bytes > kMostBytes) section.fail("the workloads move over an exabyte; make them smaller");
  }
  if (scenario.workloads.empty()) list.fail("there is nothing to run; add a workload");
}

}  // namespace weir::formats
