#include "weir/lab/programs/programs.h"

#include <algorithm>

#include "weir/core/error.h"
#include "weir/lab/programs/cpu_info.h"
#include "weir/lab/programs/host_mounts.h"

namespace weir::lab {
namespace {

constexpr Time kLinkCheckPeriod = 100_us;

}  // namespace

Programs::Programs(Parts parts)
    : parts_(std::move(parts)),
      scenario_(parts_.testbed.context().scenario),
      recorder_(scenario_),
      connections_(parts_.plan, parts_.testbed, parts_.run, parts_.engine, recorder_),
      server_(
          {.stirred = [this](NodeId host, pid_t process) { on_stir_(host, process); },
           .launch = [this](verbs::LaunchRequest request) { commands_.launch(std::move(request)); },
           .wound_up = [this] { show_counters(); }},
          parts_.longest_wait),
      commands_({scenario_, parts_.run, recorder_, parts_.containers, parts_.has_machines_root,
                 parts_.output_file, [this](NodeId host) { on_stir_(host, 0); },
                 [this](NodeId host) { return describe(host); }}),
      timer_(parts_.engine.coordinator(), *this) {
  const Topology& topology = scenario_.topology;
  const std::filesystem::path cpu_info = parts_.testbed.folder() / "cpuinfo";
  write_cpu_info(cpu_info, server_.cycles_per_us());
  for (NodeId host = 0; host < topology.host_count(); ++host) {
    verbs::Adapter& adapter = connections_.adapter(host);
    {
      const NetworkNamespace::Visit visit(parts_.testbed.hosts()[host].network());
      server_.listen(host, adapter);
    }
    const std::string& name = topology.node(host).name;
    if (const std::optional<pid_t> holder = parts_.containers.process_of(name)) {
      hosts_.emplace(
          host, OwnHost{{parts_.testbed.folder() / "devices" / name, adapter.devices(), *holder},
                        HostThreads(*holder)});
      cover_in_host(*holder, {cpu_info, "/proc/cpuinfo"});
    }
  }
  parts_.testbed.context().guest_listener = this;
  parts_.run.run_commands_by(commands_);
  timer_.expire_by(kLinkCheckPeriod);
}

void Programs::route_new_connections() {
  if (connections_.take_changes()) parts_.install_routes();
}

void Programs::show_counters() {
  for (auto& [host, own] : hosts_) {
    std::vector<verbs::Device>& devices = connections_.adapter(host).devices();
    for (size_t i = 0; i < devices.size(); ++i) {
      const PortId nic = scenario_.topology.node(host).ports[i];
      const HostNic::Congestion& seen = parts_.testbed.nic(nic).congestion();
      verbs::HardwareCounters& counters = devices[i].counters;
      counters.np_cnp_sent = parts_.run.fabric().nic(nic).cnps_sent();
      counters.np_ecn_marked_roce_packets = seen.marks;
      counters.rp_cnp_handled = seen.cnps_handled;
      counters.rp_cnp_ignored = seen.cnps_ignored;
    }
    own.files.show(devices);
  }
}

void Programs::tend(uint64_t guest_frames) {
  show_counters();
  const TransportCounters transport = parts_.run.fabric().transport_counters();
  const Time now = parts_.engine.now();
  // A server may be waiting for the clients of a later workload.
  const bool awaits_start =
      std::ranges::any_of(parts_.run.jobs(), [](const Job& job) { return job.due_at() != kNever; });
  const uint64_t progress =
      guest_frames + recorder_.posts_and_arrivals() +
      static_cast<uint64_t>(transport.received.count() + (awaits_start ? now.count() : 0));
  commands_.watch(now, progress, transport.retransmissions);
}

void Programs::on_timer(Time now) {
  for (NodeId host = 0; host < scenario_.topology.host_count(); ++host)
    connections_.adapter(host).follow_links();
  timer_.expire_by(now + kLinkCheckPeriod);
}

bool Programs::is_asleep(NodeId host) {
  const auto found = hosts_.find(host);
  return found == hosts_.end() || found->second.threads.are_asleep(commands_.starters_of(host));
}

bool Programs::is_fabric_busy() { return parts_.testbed.context().frames.any_in_use(); }

std::string Programs::describe(NodeId host) {
  if (server_.has_poller(host)) return "polling for a completion";
  return is_asleep(host) ? "waiting" : kComputing;
}

}  // namespace weir::lab
