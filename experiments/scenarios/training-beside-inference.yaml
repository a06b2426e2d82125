# Does inference keep its latency target beside a training job and storage traffic?
#
# Try it without its own class: --set workloads.serving.class=training
version: 1
topology: {kind: fat-tree, k: 4, rate: 100Gbps, oversubscription: 2}
policy:
  classes:
    - {name: training, share: 70%}
    - {name: serving, priority: 5, scheduling: strict}
    - {name: storage, priority: 1, lossless: false}
workloads:
  - name: job
    kind: training
    placement: spread
    iterations: 3
    jitter: 5%
    stragglers: {h3: 1.2}
    steps:
      - {compute: 1ms}
      - {collective: all-reduce, size: 4MB, overlap: true}
      - {compute: 1ms}
      - {collective: all-reduce, size: 4MB}
  - name: serving
    kind: inference
    class: serving
    servers: [h0, h8]
    requests_per_second: 50000
    duration: 10ms
    request: 2KB
    reply: 64KB
    service: 20us
    target: 100us
  - {name: storage, kind: poisson, class: storage, sizes: storage, load: 10%, duration: 10ms}
expect: {workloads.serving.requests.within_target: ">= 99%"}
