#pragma once

#include "weir/core/workload/plan.h"
#include "weir/lab/host.h"
#include "weir/lab/ovs/trunk.h"
#include "weir/os/files.h"

namespace weir::lab {

// A lab's real parts: namespaces, hosts with their programs, and OVS with its bridges. All of it
// goes when this does.
class Testbed : Pinned {
 public:
  Testbed(const Scenario& scenario, const TrafficPlan& plan);
  ~Testbed();

  // Holds OVS's sockets, and in netns/ a link to each namespace for nsenter.
  const std::filesystem::path& folder() const { return folder_.path(); }
  const NetworkNamespace& switch_namespace() const { return switches_; }
  FrameContext& context() { return context_; }
  OvsDaemons& ovs() { return ovs_; }
  Trunk& trunk() { return *trunk_; }
  // By port; null for a switch's.
  const std::vector<std::unique_ptr<HostNic>>& nics() const { return nics_; }

 private:
  void expose(const std::string& name, const NetworkNamespace& target) const;

  os::TemporaryFolder folder_;
  FrameContext context_;
  NetworkNamespace switches_;
  OvsDaemons ovs_;
  std::optional<Trunk> trunk_;
  std::vector<NetworkNamespace> hosts_;
  std::vector<std::unique_ptr<HostNic>> nics_;
};

}  // namespace weir::lab
