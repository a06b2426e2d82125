# Four long writes to one host, at 400G.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: star, hosts: 5, rate: 400Gbps}
policy: ../policies/suite.yaml
workloads:
  - {name: writes, kind: incast, receiver: h0, size: 500MB}
