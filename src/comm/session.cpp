#include "comm/session.hpp"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace kinfill::comm {

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet.
void initialize(int& argc, char**& argv) {
  constexpr std::array kSetByLaunchers{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD"};
  if (std::ranges::none_of(kSetByLaunchers, [](auto name) { return std::getenv(name); })) {
    // A lone Open MPI process would otherwise spend 300 ms on a daemon, networks and devices.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("HWLOC_COMPONENTS", "-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero,-pci,-linuxio", 0);
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
}
// NOLINTEND(concurrency-mt-unsafe)

void finalize() { MPI_Finalize(); }

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find_first_of(",\n"));
}

}  // namespace kinfill::comm
