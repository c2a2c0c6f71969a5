#include <gtest/gtest.h>

#include "mpi/communicator.hpp"
#include "mpi/session.hpp"

int main(int argc, char** argv) {
  kinfill::mpi::initialize(argc, argv);
  const kinfill::mpi::Communicator world(MPI_COMM_WORLD);
  GTEST_FLAG_SET(brief, !world.is_root());
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  kinfill::mpi::finalize();
  return status;
}
