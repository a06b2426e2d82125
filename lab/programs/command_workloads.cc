#include "weir/lab/programs/command_workloads.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "weir/core/error.h"
#include "weir/core/topology/addresses.h"
#include "weir/os/files.h"

namespace weir::lab {
namespace fs = std::filesystem;
namespace {

// After one command has failed, its peers have this long to see their error completions and end.
// It starts afresh while they only retry, which takes a busy machine longer.
constexpr std::chrono::seconds kGraceOfPeers{5};
constexpr uintmax_t kLargestOutput = 64'000'000;
constexpr size_t kMostLaunched = 4096;
constexpr size_t kLongestQuote = 200;

std::string describe_status(int status) {
  constexpr int kFatalSignal = 128;
  const char* signal = status > kFatalSignal ? ::sigabbrev_np(status - kFatalSignal) : nullptr;
  return signal != nullptr ? fmt::format("was killed by SIG{}", signal)
                           : fmt::format("ended with status {}", status);
}

// By its name, or by an address.
std::optional<NodeId> node_called(const Topology& topology, const std::string& name) {
  in_addr address{};
  if (::inet_pton(AF_INET, name.c_str(), &address) != 1) return topology.find_node(name);
  const std::optional<PortId> nic = nic_with_address(topology, ntohl(address.s_addr));
  return nic ? std::optional(topology.port(*nic).node) : std::nullopt;
}

// On one line, and safe to print.
std::string quoted_line(std::string text) {
  text.resize(std::min(text.size(), kLongestQuote));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
  text.erase(0, text.find_first_not_of(' '));
  text.erase(text.find_last_not_of(' ') + 1);
  return '`' + text + '`';
}

}  // namespace

const Commands& CommandWorkloads::commands_of(size_t workload) const {
  return *parts_.scenario.workloads[workload].pattern->commands();
}

CommandWorkloads::Started& CommandWorkloads::spawn(size_t workload, NodeId host,
                                                   const std::string& script,
                                                   std::array<int, 3> streams) {
  const std::string& name = parts_.scenario.topology.node(host).name;
  os::Command command = shell_in_host(
      {parts_.containers.process_of(name).value(), name, host, workload, parts_.has_machines_root},
      user_of(workload), script);
  std::tie(command.input, command.output, command.errors) = std::tuple_cat(streams);
  parts_.stirred(host);
  return started_.emplace_back(EndedCommand{workload, host, script, {}}, command);
}

void CommandWorkloads::start(Time now, size_t workload) {
  running_[workload] = {};
  parts_.recorder.begin(now, workload);
  for (const auto& [host, scripts] : commands_of(workload).hosts) {
    const fs::path file = parts_.output_file(workload, host);
    fs::create_directories(file.parent_path());
    const os::Fd output(
        os::check(::open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644),
                  "create " + file.string()));
    for (const std::string& script : scripts)
      spawn(workload, host, script, {-1, output.get(), output.get()});
  }
}

void CommandWorkloads::launch(verbs::LaunchRequest request) {
  const Topology& topology = parts_.scenario.topology;
  // It gains nothing by this: the caller is on a host of the lab's own, and is that user or root.
  verbs::require(running_.contains(request.workload) &&
                     parts_.containers.process_of(topology.node(request.from).name) &&
                     (request.user == 0 || request.user == user_of(request.workload).id),
                 EPERM);
  const std::optional<NodeId> host = node_called(topology, request.host);
  verbs::require(host && parts_.containers.process_of(topology.node(*host).name), ENXIO);
  verbs::require(started_.size() < kMostLaunched, EAGAIN);
  const std::vector<os::Fd>& streams = request.streams;
  spawn(request.workload, *host, request.script,
        {streams[0].get(), streams[1].get(), streams[2].get()})
      .report_end = std::move(request.report_end);
}

std::string CommandWorkloads::describe_failure(const EndedCommand& command) const {
  const std::string tail = os::tail_of(parts_.output_file(command.workload, command.host));
  return fmt::format(
      "on {}, {} of workload '{}' {}{}", parts_.scenario.topology.node(command.host).name,
      quoted_line(command.script), parts_.scenario.workloads[command.workload].name,
      describe_status(*command.status),
      tail.empty() ? "" : ", after " + quoted_line(tail.substr(tail.rfind('\n') + 1)));
}

void CommandWorkloads::reap(Time now) {
  for (Started& started : started_) {
    if (started.own.status || !(started.own.status = started.process.exit_status())) continue;
    if (started.report_end) {
      started.report_end(*started.own.status);
      continue;
    }
    Running& workload = running_.at(started.own.workload);
    workload.last_progress = Clock::now();
    if (started.own.status == 0 || !workload.failure.empty()) continue;
    workload.failure = describe_failure(started.own);
    workload.grace_began = Clock::now();
  }
  for (auto next = running_.begin(); next != running_.end();) {
    const size_t workload = (next++)->first;
    if (std::ranges::none_of(started_, [&](const Started& started) {
          return started.own.workload == workload && !started.own.status && !started.report_end;
        }))
      finish(now, workload);
  }
}

// What its commands have left in the background ends too, unless that has a session of its own.
void CommandWorkloads::finish(Time now, size_t workload) {
  std::string failure = running_.extract(workload).mapped().failure;
  if (const std::string error = parts_.recorder.first_error_of(workload);
      !failure.empty() && !error.empty())
    failure += ". Its first error completion was: " + error;
  started_.remove_if([&](const Started& started) {
    if (started.own.workload != workload) return false;
    if (!started.report_end) ended_.push_back(started.own);
    parts_.stirred(started.own.host);
    return true;
  });
  parts_.recorder.end(now, workload);
  if (parts_.run.has_ended()) return;
  failure.empty() ? parts_.run.commands_ended(now, workload)
                  : parts_.run.fail_workloads(now, failure);
}

std::string CommandWorkloads::describe_hang(size_t workload) const {
  constexpr size_t kMostNamed = 4;
  std::vector<std::string> waiting;
  for (const Started& started : started_) {
    if (started.own.workload != workload || started.own.status || started.report_end) continue;
    const NodeId host = started.own.host;
    waiting.push_back(fmt::format("on {}, {} is {}", parts_.scenario.topology.node(host).name,
                                  quoted_line(started.own.script), parts_.describe(host)));
  }
  // One that computes holds up all the others, so it comes first.
  std::stable_partition(waiting.begin(), waiting.end(),
                        [](const std::string& line) { return line.ends_with(kComputing); });
  if (waiting.size() > kMostNamed) {
    waiting[kMostNamed] = fmt::format("and {} more", waiting.size() - kMostNamed);
    waiting.resize(kMostNamed + 1);
  }
  return fmt::format(
      "workload '{}' hung, with no data moved for {} of real time: {}. "
      "If it needs longer, raise its hung_after",
      parts_.scenario.workloads[workload].name, approximately(commands_of(workload).patience),
      fmt::join(waiting, "; "));
}

std::optional<std::string> CommandWorkloads::find_flood(size_t workload) const {
  for (const Commands::OfHost& of_host : commands_of(workload).hosts) {
    std::error_code gone;
    if (fs::file_size(parts_.output_file(workload, of_host.host), gone) <= kLargestOutput || gone)
      continue;
    return fmt::format(
        "on {}, workload '{}' printed over {}, which is the limit; send it to a file",
        parts_.scenario.topology.node(of_host.host).name, parts_.scenario.workloads[workload].name,
        to_string(Bytes(static_cast<int64_t>(kLargestOutput))));
  }
  return std::nullopt;
}

void CommandWorkloads::watch(Time now, uint64_t progress, uint64_t retransmissions) {
  reap(now);
  const bool has_moved = std::exchange(last_progress_, progress) != progress;
  const bool has_retried = std::exchange(last_retransmissions_, retransmissions) != retransmissions;
  for (auto next = running_.begin(); next != running_.end();) {
    auto& [workload, running] = *next++;
    if (has_moved) running.last_progress = Clock::now();
    const bool hangs = Clock::now() - running.last_progress >
                       std::chrono::nanoseconds(to_ns(commands_of(workload).patience));
    if (!running.failure.empty()) {
      if (has_retried && !has_moved && !hangs) running.grace_began = Clock::now();
      if (Clock::now() - running.grace_began < kGraceOfPeers) continue;
    } else if (const std::optional<std::string> flood = find_flood(workload)) {
      running.failure = *flood;
    } else if (hangs) {
      running.failure = describe_hang(workload);
    } else {
      continue;
    }
    finish(now, workload);
  }
}

std::vector<pid_t> CommandWorkloads::starters_of(NodeId host) const {
  std::vector<pid_t> processes;
  for (const Started& started : started_) {
    if (started.own.host == host && !started.own.status) processes.push_back(started.process.pid());
  }
  return processes;
}

std::vector<EndedCommand> CommandWorkloads::outcomes() const {
  std::vector<EndedCommand> all = ended_;
  for (const Started& started : started_) {
    if (!started.report_end) all.push_back(started.own);
  }
  return all;
}

}  // namespace weir::lab
