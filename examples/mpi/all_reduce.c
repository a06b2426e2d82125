// Times MPI_Allreduce on 4 MB of floats, and checks every sum.
#include <mpi.h>
#include <stdio.h>

enum { kCount = 1 << 20, kIterations = 2 };

static float values[kCount];
static float sums[kCount];

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int wrong = 0;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    // Small whole numbers, whose sums are exact in any order.
    for (int i = 0; i < kCount; ++i) values[i] = (float)((rank + 1) * ((i + iteration) % 1000));
    const double start = MPI_Wtime();
    MPI_Allreduce(values, sums, kCount, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) printf("iteration %d took %.6f s\n", iteration, MPI_Wtime() - start);
    const int factor = ranks * (ranks + 1) / 2;
    for (int i = 0; i < kCount; ++i) wrong += sums[i] != (float)(factor * ((i + iteration) % 1000));
  }
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks, %d wrong values\n", ranks, wrong);
  MPI_Finalize();
  return wrong != 0;
}
