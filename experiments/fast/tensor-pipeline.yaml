# A dense model whose stages and replicas share a leaf on each rail.
version: 1
topology: {kind: rail-optimised, hosts: 8, rails: 4, hosts_per_leaf: 8, spines: 4, rate: 400Gbps}
workloads:
  - name: job
    kind: training
    iterations: 50
    parallel: {tensor: 4, pipeline: 4, zero: 1}
    model: {layers: 8, hidden: 2048, sequence: 2048, global_batch: 16, tflops: 400}
