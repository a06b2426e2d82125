# Eight ib_write_bw clients write to h0, which has a server for each.
topology: {kind: leaf-spine, leaves: 3, spines: 2, hosts_per_leaf: 3, rate: 100Gbps, buffer: 4MB}
policy:
  classes:
    - name: training
      ecn: {kmin: 100KB, kmax: 1MB, pmax: 0.05}
workloads:
  - name: incast
    kind: command
    run:
      h0: |
        for client in 1 2 3 4 5 6 7 8; do
          ib_write_bw -n 40 -p $((18000 + client)) >/dev/null &
        done
        wait
      h1-h8: ib_write_bw -n 40 --report_gbits -p $((18000 + WEIR_HOST_NUMBER)) h0
