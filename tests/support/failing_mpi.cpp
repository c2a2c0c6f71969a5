// failing_mpi N: imputes through the MPI library under MPI_ERRORS_RETURN, while the N-th sum or
// maximum over the ranks fails. It prints "returned" if the library carries on regardless.

#include <cstdio>
#include <cstdlib>
#include <limits>
#include <vector>

#include "kinfill/mpi.hpp"

namespace {
int calls_until_failure = 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int MPI_Allreduce(const void* from, void* to, int count,
                                                            MPI_Datatype type, MPI_Op operation,
                                                            MPI_Comm comm) {
  return PMPI_Allreduce(from, to, --calls_until_failure == 0 ? -1 : count, type, operation, comm);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  calls_until_failure = std::atoi(argv[1]);
  std::vector<double> cells{1, 2, 3, 4, 5, std::numeric_limits<double>::quiet_NaN()};
  const kinfill::TableSpan table{cells.data(), 3, 2};
  kinfill::DistributedImputer(MPI_COMM_WORLD, table).transform(table);
  std::puts("returned");
  MPI_Finalize();
}
