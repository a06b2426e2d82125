#pragma once

#include "weir/lab/change_log.h"
#include "weir/lab/clock/program_lockstep.h"
#include "weir/lab/clock/wall_clock.h"
#include "weir/lab/control_link.h"
#include "weir/lab/hosts/containers.h"
#include "weir/lab/lab_options.h"
#include "weir/lab/port_engine.h"
#include "weir/lab/state/lab_folder.h"

namespace weir::lab {

// The parts of a lab that is ready to run, in the order in which they are built.
struct Lab : Immovable {
  // The scenario must be in the folder as text, for the controller.
  Lab(Scenario given, const LabFolder& own_folder, const LabOptions& chosen);

  Time now() const { return engine.now(); }
  // Why the run is not valid so far; empty if it is.
  std::string failure() const;
  // Null if its hosts have no addresses.
  const GuestFeed* guests();

  const LabFolder& folder;
  const LabOptions& options;
  Scenario scenario;  // its policy may be replaced
  TrafficPlan plan;
  ReductionCheck reductions;
  FrameContext context;
  Testbed testbed;
  ControlLink control;
  PortEngine engine;
  Run run;
  std::optional<WallClock> wall_clock;
  std::optional<Containers> containers;
  std::optional<Programs> programs;
  std::optional<ProgramLockstep> program_lockstep;
  ChangeLog changes;
  std::string changed_scenario;  // resolved, if its policy was changed

 private:
  void start_hosts();
};

// "10.0.0.1"
std::string address_text(const Topology& topology, PortId nic);

}  // namespace weir::lab
