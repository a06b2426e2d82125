# Reads and writes from kilobytes to tens of megabytes, arriving at random.
version: 1
calibration: ideal  # as in docs/measurements/model-tuning-results.md
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4}
policy: ../policies/suite.yaml
workloads:
  - {name: storage, kind: poisson, sizes: web-search, load: 30%, duration: 80ms}
minimise: flows.fct_us.mean
