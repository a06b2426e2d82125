# Inference has a class and a delay bound of its own, on the links of a training job.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 3}
policy:
  classes:
    - {name: training}
    - {name: serving, priority: 5, objective: {queue_delay_p99: 25us}}
  controller: {interval: 1ms, objective: {queue_delay_p99: 100us, pause_share: 0.01}}
workloads:
  - name: job
    kind: training
    iterations: 2
    steps: [{compute: 2ms}, {collective: all-to-all, size: 16MB}, {collective: all-reduce, size: 48MB}]
  - {name: serving, kind: inference, class: serving, servers: [h0, h3], requests_per_second: 100000, duration: 30ms, request: 2KB, reply: 64KB, service: 20us}
minimise: workloads.job.completion_us
