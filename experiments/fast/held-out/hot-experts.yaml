# Two of eight experts get half the tokens, which cross the spines.
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4, rate: 400Gbps}
policy: {classes: [{name: training}]}
workloads:
  - name: job
    kind: training
    iterations: 50
    parallel: {expert: 8}
    model: {layers: 1, hidden: 1024, ffn: 1024, sequence: 8192, global_batch: 16, experts: 8,
            expert_load: [3, 1, 1, 1, 1, 3, 1, 1], tflops: 400}
variants:
  default: []
  pfc-only: [policy.classes.training.cc=none]
  spray: [load_balancing=spray]
