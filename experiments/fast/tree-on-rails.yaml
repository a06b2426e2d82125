# NCCL's tree: a chain in each server, and two trees between them.
version: 1
topology: {kind: rail-optimised, hosts: 8, rails: 4, hosts_per_leaf: 4, spines: 4, rate: 400Gbps}
workloads:
  - {name: job, kind: all-reduce, algorithm: tree, size: 128MB, iterations: 50}
