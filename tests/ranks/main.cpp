#include <gtest/gtest.h>

#include "comm/communicator.hpp"
#include "comm/session.hpp"

int main(int argc, char** argv) {
  kinfill::comm::initialize(argc, argv);
  const kinfill::comm::Communicator world(MPI_COMM_WORLD);
  GTEST_FLAG_SET(brief, !world.is_root());
  ::testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  kinfill::comm::finalize();
  return status;
}
