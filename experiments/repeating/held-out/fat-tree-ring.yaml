# A ring whose hops cross the core of a three-tier fabric.
version: 1
topology: {kind: fat-tree, k: 4}
policy: ../../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    hosts: [h0, h4, h8, h12, h1, h5, h9, h13]
    steps: [{compute: 7ms}, {collective: all-reduce, algorithm: ring, size: 80MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
