#include "mpi/session.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "kinfill/error.hpp"

namespace kinfill::mpi {

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet.
void initialize(int& argc, char**& argv) {
  constexpr std::array kSetByLaunchers{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD"};
  if (std::ranges::none_of(kSetByLaunchers, [](auto name) { return std::getenv(name); })) {
    // A lone Open MPI process would otherwise spend 300 ms on a daemon, networks and devices.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Every lone process would share one folder for its session, and the first to end removes it.
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    setenv("HWLOC_COMPONENTS", "-opencl,-gl,-cuda,-nvml,-rsmi,-levelzero,-pci,-linuxio", 0);
#ifdef OPEN_MPI
    // Seeing this, Open MPI 4 aborts for want of PMI, even if srun started only one process.
    unsetenv("SLURM_STEP_ID");
#endif
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
}

void check_launcher(std::size_t world_size) {
  if (world_size > 1) return;
  // Slurm comes last, since mpirun starts its own helpers with srun.
  constexpr std::array kSizes{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  const auto* name = std::ranges::find_if(kSizes, [](auto each) { return std::getenv(each); });
  if (name == kSizes.end()) return;
  const bool by_srun = name == &kSizes.back();
  const long copies = std::strtol(std::getenv(*name), nullptr, 10);
  // In the shell of `srun --pty`, only one of the tasks runs commands.
  if (copies <= 1 || (by_srun && std::getenv("SLURM_PTY_PORT") != nullptr)) return;
#ifdef KINFILL_ONE_RANK
  const std::string remedy = "this one was built without MPI, so use another build, or no launcher";
#else
  const std::string remedy =
      fmt::format("launch it with the mpirun of {}, or with srun --mpi=pmix (pmi2 for MPICH)",
                  library_version());
#endif
  throw InputError(fmt::format(
      "the launcher started {} copies of kinfill that cannot reach each other, so each would do "
      "the whole job; {}. For separate jobs, start each with: env {}=1 kinfill ...",
      copies, remedy, *name));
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

}  // namespace kinfill::mpi
