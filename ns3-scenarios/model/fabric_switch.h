#pragma once

#include "weir/core/fabric/fabric.h"
#include "weir/ns3-scenarios/model/schemes.h"

namespace weir::sim {

// What a switch's ports share. It is aggregated to the switch's node.
class FabricSwitch final : public ns3::Object {
 public:
  static ns3::TypeId GetTypeId();

  FabricSwitch(const Scenario& scenario, Fabric& fabric, NodeId node)
      : scenario_(scenario), fabric_(fabric), node_(node) {}

  // Throws InputError for null, and in a scheduled fabric.
  void SetLoadBalancer(ns3::Ptr<LoadBalancingScheme> scheme);
  ns3::Ptr<LoadBalancingScheme> GetLoadBalancer() const { return scheme_; }

 private:
  const Scenario& scenario_;
  Fabric& fabric_;
  NodeId node_;
  ns3::Ptr<LoadBalancingScheme> scheme_;
};

}  // namespace weir::sim
