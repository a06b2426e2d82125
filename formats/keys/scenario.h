// The top of the table: the keys of whole files.
#pragma once

#include "weir/core/scenario/scenario.h"
#include "weir/formats/keys/calibration.h"
#include "weir/formats/keys/faults.h"
#include "weir/formats/keys/nic.h"
#include "weir/formats/keys/policy.h"
#include "weir/formats/keys/topology.h"
#include "weir/formats/keys/transport.h"
#include "weir/formats/keys/workloads.h"

namespace weir::formats::keys {

// clang-format off
// A resolved scenario has its keys in this order.
struct ScenarioFile : Section {
  ScenarioFile() : Section("scenario", "The top of a [scenario's file](scenario.md)") {}

  Row version{this, "version", kVersions.type(), by_default(kVersionIfLeftOut),
      "The version of the file's format. Weir refuses one newer than it knows"};
  Key<int64_t> seed{this, "seed", {0, INT64_MAX}, by_default(1),
      "Decides ECMP paths, ECN marks, losses, arrivals, jitter and random placement"};
  Row topology{this, "topology", either({mapping<Fabric>(), part_file()}),
      no_default("{kind: star, hosts: 8}"),
      "The fabric. Required, except in a [part](scenario.md#parts)"};
  Row calibration{this, "calibration",
      either({of<Costs>().preset.type, mapping<Costs>(), part_file()}),
      by_default(calibration_presets().front().name),
      "[What NCCL costs](nccl.md#calibrations). `ideal` gives the bare algorithms"};
  Row transport{this, "transport", mapping<Transport>(), by_default("{}"),
      "The transport protocol that the hosts use"};
  Row nic{this, "nic", either({of<NicKeys>().model.type, mapping<NicKeys>()}),
      of<NicKeys>().model.fallback,
      "[How the NICs](nics.md) limit CNPs, and recover from a loss or a cut. Only under RoCE"};
  Row switching{this, "switching", either({of<Switching>().kind.type, mapping<Switching>()}),
      by_default("packet"),
      "Whether switches forward whole packets, or [cells on credit](rivals.md#scheduled-fabrics)"};
  Row load_balancing{this, "load_balancing",
      either({of<Balancing>().kind.type, mapping<Balancing>()}), by_default("auto"),
      "[How a switch picks](rivals.md#load-balancing) among its shortest paths"};
  Row policy{this, "policy", either({mapping<PolicyFile>(), text_of("a path")}), by_default("{}"),
      "Classes, thresholds and the controller; by default one lossless DCQCN class. A path is "
      "relative to this file, and names a policy file or a scenario that has a policy"};
  Row workloads{this, "workloads",
      either({list_of(mapping<Workload>(), 1), part_file(), one_of({"none"})}),
      no_default("[{kind: all-reduce, size: 8MB}]"),
      "The traffic. Workloads run side by side. Required, except in a [part](scenario.md#parts). "
      "`none` is for [`weir lab up`](live-lab.md)"};
  Row faults{this, "faults", list_of(mapping<AnyFault>()), no_default(),
      "What goes wrong, and when"};
  Key<Time> stop{this, "stop", {1_ns, kLongestRun}, no_default(),
      "Ends the run at this time, with [the figures so far](results.md#a-run-that-was-stopped)"};
  Key<bool> fast{this, "fast", {}, implied(false),
      "Whether the run may skip packets where traffic is steady. `--fast` sets it"};
  Row expect{this, "expect", map_of("a mapping like `{drops: 0}`", {.form = Type::Form::scalar}),
      no_default(),
      "[Bounds](scenario.md#expect) on figures of `result.json`"};
  Row minimise{this, "minimise", text_of("a figure"), implied(Scenario().goal),
      "The [figure](scenario.md#expect) by which `weir compare`, `sweep`, `tune` and `bench "
      "tuners` judge a policy"};
  Row variants{this, "variants",
      map_of("a mapping like `{faster: [topology.rate=400G]}`",
          either({text_of("KEY=VALUE", "="), list_of(text_of("KEY=VALUE", "="))})), no_default(),
      "Up to 32 named lists of [overrides](commands.md#overrides). `--set variant=NAME` applies "
      "one, and [`weir compare`](sweeps.md#weir-compare) runs them all. Paths in them are "
      "relative to this file"};
};

struct SizesFile : Section {
  SizesFile()
      : Section("sizes", "The top of a [file](scenario.md#parts) that holds a distribution") {}

  const Row& version = share(of<PolicyFile>().version);
  const Row& sizes = share(of<Poisson>().sizes);
};
// clang-format on

}  // namespace weir::formats::keys
