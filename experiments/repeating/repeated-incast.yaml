# Five hosts write to a sixth, again and again.
version: 1
topology: {kind: star, hosts: 6}
policy: ../policies/learning.yaml
workloads:
  - {name: job, kind: incast, receiver: h0, size: 32MB, iterations: 10000}
stop: 6s
minimise: workloads.job.settled_iteration_us
