# An all-to-all and a tree, over half as many uplinks as hosts.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 3}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    steps: [{compute: 8ms}, {collective: all-to-all, size: 48MB}, {collective: all-reduce, algorithm: tree, size: 16MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
