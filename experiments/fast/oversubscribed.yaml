# An all-to-all over half as many uplinks as hosts, with pauses.
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 4, rate: 400Gbps}
policy: {classes: [{name: training}]}
workloads:
  - {name: job, kind: all-to-all, size: 128MB, iterations: 50}
variants:
  default: []
  pfc-only: [policy.classes.training.cc=none]
  paper: [policy.classes.training.dcqcn=paper]
