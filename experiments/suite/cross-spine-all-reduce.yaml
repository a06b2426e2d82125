# Every hop of this ring crosses a spine. The fabric is non-blocking, but hashes collide.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 3, hosts_per_leaf: 3}
policy: ../policies/suite.yaml
workloads:
  - {name: job, kind: all-reduce, placement: spread, size: 64MB, iterations: 4}
