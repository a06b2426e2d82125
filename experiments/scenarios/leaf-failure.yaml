# What does the loss of a leaf cost a job whose hosts are dual-homed?
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 4, nics_per_host: 2}
workloads:
  - {name: job, kind: all-reduce, size: 32MB, iterations: 2}
faults:
  - {kind: switch-down, switch: leaf0, at: 1ms, reroute_after: 200us}
