# An interleaved pipeline with one replica, and a straggler.
version: 1
topology: {kind: rail-optimised, hosts: 4, rails: 2, hosts_per_leaf: 4, spines: 2, rate: 800Gbps}
workloads:
  - name: job
    kind: training
    iterations: 50
    stragglers: {h2.1: 1.1}
    parallel: {tensor: 2, pipeline: 4, chunks: 2}
    model: {layers: 16, hidden: 4096, sequence: 4096, global_batch: 8, tflops: 500}
