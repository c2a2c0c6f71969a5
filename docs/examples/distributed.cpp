#include <cmath>
#include <iostream>
#include <kinfill/mpi.hpp>
#include <vector>

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  // Each rank has two rows of one table. The second has a gap, and is nearest to the next rank's.
  std::vector<double> rows{rank + 0.0, 10.0 * rank, rank + 0.9, NAN};
  const kinfill::DistributedImputer imputer(MPI_COMM_WORLD, {rows.data(), 2, 2}, {.neighbors = 1});
  const kinfill::Tally tally = imputer.transform({rows.data(), 2, 2});
  if (rank == 0) std::cout << tally.from_donors << " fills; the first is " << rows[3] << "\n";

  MPI_Finalize();
}
