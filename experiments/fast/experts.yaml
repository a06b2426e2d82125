# Many short all-to-alls, each on one rail.
version: 1
topology: {kind: rail-optimised, hosts: 8, rails: 4, hosts_per_leaf: 8, spines: 4, rate: 400Gbps}
workloads:
  - name: job
    kind: training
    iterations: 50
    parallel: {tensor: 4, expert: 8}
    model: {layers: 4, hidden: 2048, sequence: 2048, global_batch: 16, experts: 8, tflops: 400}
