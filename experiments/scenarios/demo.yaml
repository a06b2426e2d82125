# Can a controller speed up a training job, from nothing but what real switches report?
#
# Four hosts run a ring across two leaves, and two of its flows are hashed to one uplink. The
# controller reads SONiC's counters and sFlow, pins the flows apart, and checks that the job got
# faster. The links are slow so that the lab can carry two seconds of it; learning.yaml has 100G.
version: 1
seed: 3
calibration: ideal
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 2, rate: 1Gbps}
policy:
  classes:
    - {name: training, ecn: {kmin: 20KB, kmax: 80KB, pmax: 0.2}}
  controller:
    kind: adaptive
    telemetry: switch
    interval: 100ms
    placement: on
    nic_tuning: on
    objective: {queue_delay_p99: 2ms, pause_share: 0.01}
workloads:
  - name: job
    kind: training
    placement: spread
    iterations: 60
    steps: [{compute: 10ms}, {collective: all-reduce, size: 1MB}]
expect: {drops: 0}
variants:
  default: [policy=null]
  controller: []
