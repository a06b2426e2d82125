# Large exchanges, and then a checkpoint beside an all-reduce.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: ../policies/suite.yaml
workloads:
  - {name: exchange, kind: all-to-all, size: 32MB, iterations: 10}
  - {name: job, kind: all-reduce, size: 64MB, iterations: 3, after: exchange}
  - {name: checkpoint, kind: incast, senders: [h1, h4, h5], receiver: h0, size: 40MB, after: exchange, start: 5ms}
