# Two training jobs of the same period share the one path between two leaves.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2}
policy: ../policies/suite.yaml
workloads:
  - &job {name: a, kind: training, hosts: [h0, h2], iterations: 10, jitter: 2%, steps: [{compute: 10ms}, {collective: all-reduce, size: 110MB}]}
  - {<<: *job, name: b, hosts: [h1, h3]}
