# The controller that a real fabric can run, with all its levers.
version: 1
classes: [{name: training}]
controller:
  kind: adaptive
  telemetry: switch
  interval: 100ms
  placement: on
  nic_tuning: on
  objective: {queue_delay_p99: 400us, pause_share: 0.01}
