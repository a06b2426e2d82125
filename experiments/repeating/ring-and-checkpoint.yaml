# Now and then, one host of a ring swaps shards of a checkpoint with three others.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    hosts: h0-h3
    steps: [{compute: 4ms}, {collective: all-reduce, algorithm: ring, size: 96MB}]
  - name: checkpoint
    kind: training
    iterations: 10000
    hosts: [h0, h4, h5, h6]
    steps: [{compute: 45ms}, {collective: all-to-all, size: 32MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
