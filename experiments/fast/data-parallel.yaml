# Gradients go round a ring that follows the leaves, so no link is shared.
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 8, hosts_per_leaf: 8}
workloads:
  - name: job
    kind: training
    iterations: 50
    steps: [{compute: 20ms}, {collective: all-reduce, algorithm: ring, size: 128MB}]
