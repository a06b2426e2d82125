# What does the controller learn about a job in four seconds, and what does that win?
#
# A scheduler has scattered a ring over three leaves, so its flows collide. `weir explain` lists what
# the controller tried, and `weir compare` sets it against the default policy.
version: 1
fast: true
topology: {kind: leaf-spine, leaves: 3, spines: 3, hosts_per_leaf: 3, rate: 100Gbps}
policy:
  controller:
    kind: adaptive
    telemetry: switch
    placement: on
    nic_tuning: on
    objective: {queue_delay_p99: 100us, pause_share: 0.01}
workloads:
  - name: job
    kind: training
    placement: random
    iterations: 150
    jitter: 2%
    steps: [{compute: 5ms}, {collective: all-reduce, algorithm: ring, size: 128MB}]
expect: {drops: 0}
variants:
  default: [policy=null]
  controller: []
