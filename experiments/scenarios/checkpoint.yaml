# What does a checkpoint do to a training job, and what does the controller do about it?
#
# Eight hosts run a ring all-reduce across two leaves. Soon after it starts, three of them write a
# checkpoint to h0, whose link is already full.
version: 1
seed: 1
topology:
  kind: leaf-spine
  leaves: 2
  spines: 2
  hosts_per_leaf: 4
  rate: 100Gbps
  delay: 1us
  buffer: 8MB
  mtu: 4096
policy:
  classes:
    - name: training
      match: {udp_port: 4791}
      dscp: 26
      priority: 3
      lossless: true
      cc: dcqcn
      ecn: {kmin: 400KB, kmax: 1600KB, pmax: 0.2}
      pfc: {alpha: 0.125, headroom: auto}
  controller:
    kind: adaptive
    interval: 100us
    objective: {queue_delay_p99: 100us, pause_share: 0.01}
workloads:
  - {name: job, kind: all-reduce, algorithm: ring, hosts: all, size: 8MB, iterations: 2}
  - {name: checkpoint, kind: incast, senders: [h1, h4, h5], receiver: h0, size: 4MB, start: 200us}
expect: {drops: 0}
