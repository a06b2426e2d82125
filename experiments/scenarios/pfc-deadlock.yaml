# A routing loop lasts half a millisecond. Does the fabric recover once the loop is gone?
#
# Try it without the watchdog: --set policy.watchdog=off
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, buffer: 2MB}
policy:
  watchdog: {detect: 2ms, restore: 1ms, action: drop}
workloads:
  - {name: copy, kind: incast, senders: [h0, h1], receiver: h2, size: 8MB}
faults:
  - {kind: pfc-deadlock, loop: [leaf0, spine0], host: h2, at: 100us, duration: 500us}
