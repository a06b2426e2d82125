# What does it cost to set up a fabric of 32,768 hosts?
version: 1
topology:
  kind: fat-tree
  pods: 32
  leaves_per_pod: 32
  spines_per_pod: 32
  cores: 1024
  hosts_per_leaf: 32
  rate: 400Gbps
  buffer: 64MB
workloads:
  - {kind: flows, flows: [{src: h0, dst: h32767, size: 64MB}]}
