# ZeRO 3 with its ranks spread over the leaves: many short gathers and scatters.
version: 1
topology: {kind: leaf-spine, leaves: 3, spines: 2, hosts_per_leaf: 2, rate: 200Gbps}
policy: ../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    placement: spread
    parallel: {zero: 3}
    model: {layers: 4, hidden: 1024, sequence: 2048, global_batch: 12, tflops: 400}
stop: 6s
minimise: workloads.job.settled_iteration_us
