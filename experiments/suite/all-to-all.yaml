# Repeated all-to-all exchanges, through uplinks that are oversubscribed 2:1.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: ../policies/suite.yaml
workloads:
  - {name: job, kind: all-to-all, size: 32MB, iterations: 12}
