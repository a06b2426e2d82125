# Bare algorithms: within each server, along the rails, and within again.
version: 1
calibration: ideal
topology: {kind: rail-optimised, hosts: 6, rails: 8, hosts_per_leaf: 6, spines: 2, rate: 200Gbps}
workloads:
  - {name: job, kind: all-reduce, algorithm: hierarchical, size: 512MB, queue_pairs: 2, iterations: 50}
