# All-to-all through one spine, at 400G.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, rate: 400Gbps}
policy: ../policies/suite.yaml
workloads:
  - {name: job, kind: all-to-all, size: 128MB, iterations: 12}
