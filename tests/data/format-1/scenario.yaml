version: 1
seed: 1
topology:
  kind: leaf-spine
  leaves: 2
  spines: 2
  hosts_per_leaf: 4
  rate: 100Gbps
  delay: 1us
  buffer: 32MB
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
    - name: backup
      match: {tcp_port: 5201}
      dscp: 8
      priority: 1
      max_rate: 10Gbps
  controller:
    kind: adaptive
    interval: 100us
    objective: {queue_delay_p99: 100us, pause_share: 0.01}
workloads:
  - {name: job, kind: all-reduce, algorithm: ring, hosts: all, size: 8MB, iterations: 2}
  - {name: checkpoint, kind: incast, senders: [h1, h4, h5], receiver: h0, size: 4MB, start: 200us}
  - name: probes
    kind: flows
    flows: [{src: h7, dst: h0, size: 4KB, start: 500us}]
faults:
  - {kind: link-down, link: [leaf0, spine1], at: 1ms}
  - {kind: loss, link: [h1, leaf0], probability: 0.001}
expect: {drops: "<= 100"}
