# A scheduler has scattered the ranks of a ring over three leaves.
version: 1
topology: {kind: leaf-spine, leaves: 3, spines: 3, hosts_per_leaf: 3}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    placement: random
    steps: [{compute: 5ms}, {collective: all-reduce, algorithm: ring, size: 128MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
