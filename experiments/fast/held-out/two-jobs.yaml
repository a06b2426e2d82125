# Two rings, placed at random, share a fat tree at 2:1.
version: 1
topology: {kind: fat-tree, k: 4, oversubscription: 2, rate: 400Gbps}
policy: {classes: [{name: training}]}
workloads:
  - {name: job, kind: all-reduce, hosts: [h0, h2, h4, h6, h8, h10, h12, h14], placement: random, size: 128MB, iterations: 50}
  - {name: other, kind: all-gather, hosts: [h1, h3, h5, h7, h9, h11, h13, h15], placement: random, size: 128MB, iterations: 50}
variants:
  default: []
  quick-nics: ["policy.classes.training.dcqcn={additive_step: 1Gbps, hyper_step: 5Gbps, increase_period: 100us}"]
  high-ecn: ["policy.classes.training.ecn={kmin: 4MB, kmax: 12MB, pmax: 0.05}"]
