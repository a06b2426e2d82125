# Four senders to one receiver, under the rate control in dctcp.c. See docs/reference/algorithms.md.
topology: {kind: star, hosts: 5}
policy:
  classes:
    - name: training
      cc: dctcp.c
      parameters: {GAIN: 6.25%}
      ecn: {kmin: 100KB, kmax: 100KB}
workloads:
  - {name: incast, kind: incast, receiver: h0, size: 8MB}
