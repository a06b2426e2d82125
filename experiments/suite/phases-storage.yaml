# A burst of storage traffic, and then small exchanges between experts.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: ../policies/suite.yaml
workloads:
  - {name: storage, kind: poisson, sizes: storage, load: 40%, duration: 30ms}
  - {name: experts, kind: all-to-all, size: 2MB, iterations: 180, after: storage}
