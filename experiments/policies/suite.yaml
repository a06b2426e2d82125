# What the suite's scenarios start from: the default thresholds and the default objective.
version: 1
controller:
  interval: 1ms
  objective: {queue_delay_p99: 100us, pause_share: 0.01}
