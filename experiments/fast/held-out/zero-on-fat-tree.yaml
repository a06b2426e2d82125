# ZeRO 2 on three tiers, with its rings in the order of the hosts.
version: 1
topology: {kind: fat-tree, k: 4, rate: 200Gbps}
workloads:
  - name: job
    kind: training
    iterations: 50
    parallel: {zero: 2}
    model: {layers: 6, hidden: 768, sequence: 2048, global_batch: 16, tflops: 150}
