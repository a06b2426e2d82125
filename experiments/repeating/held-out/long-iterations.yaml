# An iteration lasts longer than a sample, so some samples are idle.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 3, hosts_per_leaf: 3, rate: 50Gbps}
policy: ../../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    placement: spread
    steps: [{compute: 60ms}, {collective: all-reduce, algorithm: ring, size: 256MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
