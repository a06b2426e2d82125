# A restore from seven hosts, small exchanges, and large ones.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: ../policies/suite.yaml
workloads:
  - {name: restore, kind: incast, receiver: h0, size: 8MB, iterations: 8}
  - {name: small, kind: all-to-all, size: 2MB, iterations: 200, after: restore}
  - {name: large, kind: all-to-all, size: 8MB, iterations: 40, after: small}
