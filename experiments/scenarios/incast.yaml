# How does DCQCN share one link among eight senders, and how deep does the queue get?
version: 1
topology: {kind: star, hosts: 9, rate: 100Gbps, delay: 1us, buffer: 32MB}
workloads:
  - {name: incast, kind: incast, senders: h1-h8, receiver: h0, size: 4MB}
expect: {drops: 0}
