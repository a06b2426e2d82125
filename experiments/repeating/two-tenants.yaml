# Two jobs of different periods share the one path between two leaves.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    hosts: [h0, h2]
    steps: [{compute: 8ms}, {collective: all-reduce, size: 110MB}]
  - name: other
    kind: training
    iterations: 10000
    jitter: 2%
    hosts: [h1, h3]
    steps: [{compute: 11ms}, {collective: all-reduce, size: 48MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
