# What do a fabric's ECN thresholds trade, when long transfers and short requests share one class?
#
# docs/guides/compare-policies.md compares and sweeps policies on it.
version: 1
topology: {kind: leaf-spine, leaves: 4, spines: 2, hosts_per_leaf: 4, rate: 100Gbps, buffer: 8MB}
policy:
  controller: {objective: {queue_delay_p99: 400us, pause_share: 10%}}
workloads:
  - {name: job, kind: all-reduce, size: 8MB, placement: spread}
  - {name: checkpoint, kind: incast, senders: h4-h6, receiver: h0, size: 4MB, start: 200us}
  - {name: storage, kind: poisson, sizes: storage, load: 10%, duration: 3ms}
