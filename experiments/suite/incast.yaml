# Eight long writes to one host.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: star, hosts: 9}
policy: ../policies/suite.yaml
workloads:
  - {name: writes, kind: incast, receiver: h0, size: 100MB}
