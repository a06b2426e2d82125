#include "weir/sdn-controller/controller.h"

#include <algorithm>

#include "weir/core/error.h"
#include "weir/sdn-controller/protocol.h"

namespace weir::sdn {
namespace {

std::vector<FlowRule> missing_from(const std::set<FlowRule>& others,
                                   const std::set<FlowRule>& rules) {
  std::vector<FlowRule> missing;
  std::ranges::set_difference(rules, others, std::back_inserter(missing));
  return missing;
}

}  // namespace

Controller::Controller(std::filesystem::path run_folder, const Topology& topology,
                       const Policy& policy, std::span<const QueuePairSpec> queue_pairs)
    : run_folder_(std::move(run_folder)),
      topology_(topology),
      queue_pairs_(queue_pairs),
      routing_(topology),
      installed_(topology.switch_count()),
      queues_(run_folder_, topology, policy),
      tuner_(make_tuner(topology, policy)) {}

Json Controller::handle(const std::string& method, const Json& params) {
  if (method == kDecide) {
    const std::vector<Decision> decisions = tuner_->decide(decode_telemetry(params.at(0)));
    if (!decisions.empty()) uncommitted_.push_back(decisions);
    return encode_decisions(decisions);
  }
  if (method == kCommit && !uncommitted_.empty()) {
    queues_.write(uncommitted_.front());
    uncommitted_.pop_front();
  } else if (method == kSetLinks) {
    for (const PortId port : params.at(0)) routing_.set_link(port, params.at(1));
    install_flows();
  } else if (method == kInstallFlows) {
    install_flows();
  } else {
    throw RunError("'" + method + "' is not a call that the controller expects");
  }
  return true;
}

void Controller::install_flows() {
  std::vector<std::set<FlowRule>> wanted = flow_tables(topology_, routing_, queue_pairs_);
  for (uint32_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index] == installed_[index]) continue;
    OpenFlow(run_folder_, topology_.node(topology_.host_count() + index).name)
        .change(missing_from(wanted[index], installed_[index]),
                missing_from(installed_[index], wanted[index]));
  }
  installed_ = std::move(wanted);
}

}  // namespace weir::sdn
