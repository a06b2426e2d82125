# A ring on one switch forms no queue. Does a tuner leave it alone?
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: star, hosts: 4}
policy: ../policies/suite.yaml
workloads:
  - {name: job, kind: all-reduce, size: 64MB, iterations: 4}
