# Debian's own ib_write_bw, between hosts on different leaves.
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 1, rate: 100Gbps}
workloads:
  - name: bw
    kind: command
    run:
      h0: ib_write_bw -n 200 --report_gbits
      h1: ib_write_bw -n 200 --report_gbits h0
