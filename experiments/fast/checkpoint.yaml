# Seventeen hosts write to one.
version: 1
topology: {kind: leaf-spine, leaves: 3, spines: 6, hosts_per_leaf: 6, rate: 200Gbps}
policy: {classes: [{name: training}]}
workloads:
  - {name: job, kind: incast, receiver: h0, size: 128MB, iterations: 50}
variants:
  default: []
  low-ecn: ["policy.classes.training.ecn={kmin: 20KB, kmax: 200KB, pmax: 0.2}"]
  adaptive: [policy.controller.kind=adaptive]
