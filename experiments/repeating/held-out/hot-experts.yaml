# Two of six experts get most of the tokens.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 3, hosts_per_leaf: 3}
policy: ../../policies/learning.yaml
workloads:
  - name: job
    kind: training
    iterations: 10000
    jitter: 2%
    parallel: {expert: 6}
    model: {layers: 1, hidden: 1024, ffn: 1024, sequence: 8192, global_batch: 6, experts: 6,
            expert_load: [3, 1, 1, 1, 3, 1], tflops: 100}
stop: 6s
minimise: workloads.job.settled_iteration_us
