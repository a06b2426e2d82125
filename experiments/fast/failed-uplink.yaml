# An uplink fails under a job on rails, and its flows crowd the others.
version: 1
topology: {kind: rail-optimised, hosts: 8, rails: 4, hosts_per_leaf: 4, spines: 4, rate: 400Gbps}
transport: {timeout: 2ms}
policy: {classes: [{name: training}]}
workloads:
  - name: job
    kind: training
    placement: spread
    iterations: 50
    steps: [{compute: 5ms}, {collective: all-reduce, size: 64MB, stride: 4}]
faults: [{kind: switch-down, switch: spine1, at: 62ms, reroute_after: 1ms}]
variants:
  default: []
  quick-nics: ["policy.classes.training.dcqcn={additive_step: 1Gbps, hyper_step: 5Gbps, increase_period: 100us}"]
