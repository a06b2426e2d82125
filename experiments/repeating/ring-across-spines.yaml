# Every hop of this ring crosses a spine. The fabric is non-blocking, but hashes collide.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 4, hosts_per_leaf: 4}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    placement: spread
    steps: [{compute: 6ms}, {collective: all-reduce, algorithm: ring, size: 96MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
