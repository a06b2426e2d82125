# One host drains its NIC at a quarter of the line rate. Who else suffers, and who gets the blame?
#
# Run it, and then `weir explain` on its output.
version: 1
topology: {kind: leaf-spine, leaves: 2, spines: 1, hosts_per_leaf: 2, buffer: 4MB}
policy:
  classes: [{name: training, ecn: {kmin: 1MB, kmax: 3MB}}]
  controller: {kind: adaptive}
workloads:
  - {name: copy, kind: flows, flows: [{src: h2, dst: h0, size: 8MB}]}
  - {name: bystander, kind: flows, flows: [{src: h3, dst: h1, size: 8MB}]}
faults:
  - {kind: slow-receiver, host: h0, drain: 25%}
