# Every hop of this ring crosses a spine, and hashes collide.
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4}
policy: {classes: [{name: training}]}
workloads:
  - {name: job, kind: all-reduce, size: 64MB, placement: spread, iterations: 50}
variants:
  default: []
  low-ecn: ["policy.classes.training.ecn={kmin: 20KB, kmax: 200KB, pmax: 0.2}"]
  placement: [policy.controller.placement=on]
