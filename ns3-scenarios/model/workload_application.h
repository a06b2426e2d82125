#pragma once

#include <ns3/application.h>
#include <ns3/simulator.h>

#include "weir/core/workload/job.h"
#include "weir/ns3-scenarios/model/ns3_engine.h"

namespace weir::sim {

// Launches one workload on all its hosts, at the application's StartTime. It is on the first one.
class WorkloadApplication final : public ns3::Application {
 public:
  static ns3::TypeId GetTypeId() {
    static const ns3::TypeId id =
        ns3::TypeId("weir::WorkloadApplication").SetParent<ns3::Application>().SetGroupName("Weir");
    return id;
  }

  explicit WorkloadApplication(Job& job) : job_(job) {}

 private:
  // In the model's own queue, so that the start has the same place among its events as in the lab.
  void DoInitialize() override {
    job_.start_at(from_ns3(ns3::Simulator::Now() + m_startTime));
    ns3::Application::DoInitialize();
  }

  Job& job_;
};

}  // namespace weir::sim
