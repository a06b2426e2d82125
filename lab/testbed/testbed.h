#pragma once

#include "weir/lab/hosts/host.h"
#include "weir/lab/ovs/trunk.h"

namespace weir::lab {

struct TestbedOptions {
  DataPath data_path;
  Guests guests = Guests::none;
  std::map<NodeId, std::filesystem::path> joined{};  // hosts' network namespaces that exist already
};

// A lab's real network: namespaces, hosts with their programs, and OVS with its bridges. All of it
// goes when this does.
class Testbed : Immovable {
 public:
  // It puts OVS's sockets in `folder`, and in its netns/ a link to each namespace for nsenter.
  Testbed(std::filesystem::path folder, FrameContext& context, const TestbedOptions& options);
  ~Testbed();

  const std::filesystem::path& folder() const { return ovs_.folder(); }
  const NetworkNamespace& switch_namespace() const { return switches_; }
  FrameContext& context() { return context_; }
  OvsDaemons& ovs() { return ovs_; }
  Trunk& trunk() { return trunk_; }
  std::deque<Host>& hosts() { return hosts_; }
  HostNic& nic(PortId id);

  // What hosts sent when their cables were full.
  uint64_t lost_on_cables();
  // Of the work that OVS and the kernel did.
  std::map<std::string, uint64_t> counters();

 private:
  FrameContext& context_;
  DataPath data_path_;
  NetworkNamespace switches_;

  OvsDaemons ovs_;
  Trunk trunk_;
  std::deque<Host> hosts_;
};

}  // namespace weir::lab
