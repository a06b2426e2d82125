# An Open MPI all-reduce over UCX and the hosts' RDMA devices. Build the program first:
#   mpicc -O2 examples/mpi/all_reduce.c -o all_reduce
topology: {kind: leaf-spine, leaves: 2, spines: 2, hosts_per_leaf: 4, rate: 100Gbps}
workloads:
  - name: mpi
    kind: command
    run:
      h0: mpirun --allow-run-as-root --host h0,h1,h2,h3,h4,h5,h6,h7 --mca pml ucx ./all_reduce
