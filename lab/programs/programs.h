#pragma once

#include "weir/lab/programs/command_workloads.h"
#include "weir/lab/programs/connections.h"
#include "weir/lab/programs/device_files.h"
#include "weir/lab/programs/threads.h"

namespace weir::lab {

// All that a lab has for real RDMA programs. Its clock drives this.
class Programs final : GuestListener {
 public:
  struct Parts {
    TrafficPlan& plan;
    Testbed& testbed;
    Run& run;
    Engine& engine;
    const Containers& containers;
    bool has_machines_root;
    Time longest_wait;
    std::function<std::filesystem::path(size_t workload, NodeId host)> output_file;
    std::function<void()> install_routes;
  };
  // Threads of that host may have been woken; `process` is 0 unless it has news.
  using StirListener = std::function<void(NodeId host, pid_t process)>;

  explicit Programs(Parts parts);

  void on_stir(StirListener listener) { on_stir_ = std::move(listener); }
  // Before time goes on, so that a new connection's first frame finds its rules.
  void route_new_connections();
  // Now and then: shows the counters, and ends the commands that hang.
  void tend(uint64_t guest_frames);
  bool is_asleep(NodeId host);
  bool is_fabric_busy();
  void on_timer(Time now);

  verbs::Server& server() { return server_; }
  CommandWorkloads& commands() { return commands_; }
  const Recorder& recorder() const { return recorder_; }

 private:
  struct OwnHost {
    DeviceFiles files;
    HostThreads threads;
  };

  void guest_sent(Time now, PortId nic, const Packet& packet) override {
    recorder_.frame_sent(now, {nic, packet});
  }
  void guest_forwarded(const Packet& packet, PortId egress) override {
    recorder_.frame_forwarded(packet, egress);
  }
  void guest_delivered(NodeId host) override { on_stir_(host, 0); }
  void show_counters();
  std::string describe(NodeId host);

  Parts parts_;
  const Scenario& scenario_;
  StirListener on_stir_ = [](NodeId /*host*/, pid_t /*process*/) {};
  Recorder recorder_;
  ProgramConnections connections_;
  std::map<NodeId, OwnHost> hosts_;  // a joined one is not among them
  verbs::Server server_;
  CommandWorkloads commands_;
  Timer<Programs> timer_;
};

}  // namespace weir::lab
