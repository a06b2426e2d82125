# ZeRO 3 over sprayed spines. With jitter no two iterations are the same.
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 4, hosts_per_leaf: 4, rate: 400Gbps}
load_balancing: spray
workloads:
  - name: job
    kind: training
    iterations: 50
    jitter: 3%
    placement: spread
    parallel: {zero: 3}
    model: {layers: 4, hidden: 1024, sequence: 4096, global_batch: 16, tflops: 200}
