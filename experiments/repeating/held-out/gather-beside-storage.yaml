# A gather and a scatter at 400G, while one of their hosts talks to two storage servers.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 3, rate: 400Gbps}
policy: ../../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    hosts: [h0, h3, h1, h4]
    steps: [{compute: 6ms}, {collective: all-gather, size: 256MB}, {compute: 3ms}, {collective: reduce-scatter, size: 256MB}]
  - name: storage
    kind: training
    iterations: 10000
    hosts: [h0, h2, h5]
    steps: [{compute: 30ms}, {collective: all-to-all, size: 96MB}]
stop: 6s
minimise: workloads.job.settled_iteration_us
