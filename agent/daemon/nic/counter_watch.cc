#include "weir/agent/daemon/nic/counter_watch.h"

namespace weir::agent {
namespace {

struct ErrorCounter {
  Problem::Kind kind;
  uint64_t count;
  const char* text;
};

std::vector<ErrorCounter> error_counters_of(const ManagedNic& nic) {
  const weir_counters counts = nic.programs().counters();
  uint64_t without_entry = 0;
  uint64_t drops = nic.qdisc_drops();
  for (const weir_class_counters& own : counts.classes) {
    without_entry += own.flow_table_full;
    drops += own.horizon_drops;
  }
  return {
      {Problem::roce_dscp_zero, counts.roce_without_dscp[WEIR_EGRESS],
       "RoCE is going out with DSCP 0, and so rides a lossy class; give it a class with a DSCP"},
      {Problem::roce_dscp_zero, counts.roce_without_dscp[WEIR_INGRESS],
       "RoCE is coming in with DSCP 0, and so rides a lossy class; its sender or a switch is at "
       "fault"},
      {Problem::flow_table_full, without_entry,
       nic.pacer() == PacerChoice::htb
           ? "some flows have only their class's rate, since HTB has 256 lanes for a class"
           : "some flows have only their class's rate; raise --flows"},
      {Problem::drops, drops, "packets were dropped, since their senders did not slow down"}};
}

}  // namespace

CounterWatch::CounterWatch(const ManagedNic& nic) : nic_(nic) {
  for (const ErrorCounter& counter : error_counters_of(nic)) watches_.push_back({counter.count});
}

std::vector<Problem> CounterWatch::check() {
  const auto now = std::chrono::steady_clock::now();
  std::vector<Problem> problems;
  auto watch = watches_.begin();
  for (const ErrorCounter& counter : error_counters_of(nic_)) {
    if (std::exchange(watch->count, counter.count) != counter.count) watch->rose = now;
    if (watch->rose && now < *watch->rose + std::chrono::minutes(1))
      problems.push_back({counter.kind, nic_.name(), counter.text});
    ++watch;
  }
  return problems;
}

}  // namespace weir::agent
