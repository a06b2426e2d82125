# Rings that stay on their rails. Nothing is congested.
version: 1
topology: {kind: rail-optimised, hosts: 4, rails: 2, hosts_per_leaf: 4, spines: 2, rate: 200Gbps}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    steps: [{compute: 15ms}, {collective: all-reduce, size: 128MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
