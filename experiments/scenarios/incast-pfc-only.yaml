# What happens to the same incast with no rate control, when only PFC holds the senders back?
version: 1
topology: {kind: star, hosts: 9, rate: 100Gbps, delay: 1us, buffer: 32MB}
policy:
  classes:
    - {name: training, lossless: true, cc: none}
workloads:
  - {name: incast, kind: incast, senders: h1-h8, receiver: h0, size: 4MB}
expect: {drops: 0}
