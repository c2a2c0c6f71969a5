#include "host/threads.hpp"

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "core/table.hpp"
#include "host/process.hpp"

namespace kinfill::host {
namespace {

std::vector<int> affinity_of(pid_t process) {
  std::array<cpu_set_t, 16> mask{};  // Room for 16,384 CPUs.
  std::vector<int> cpus;
  if (sched_getaffinity(process, sizeof mask, mask.data()) != 0) return cpus;
  for (std::size_t cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

/// Given OMP_PLACES, the runtime has already bound this thread to the first place.
std::vector<int> own_cpus() {
  std::set<int> cpus;
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(static_cast<std::size_t>(omp_get_place_num_procs(place)));
    omp_get_place_proc_ids(place, ids.data());
    cpus.insert(ids.begin(), ids.end());
  }
  return cpus.empty() ? affinity_of(0) : std::vector<int>(cpus.begin(), cpus.end());
}

/// The CPUs' worth of time that a container allows, which no mask shows.
double cpu_quota() {
  double quota = kInfinity;
  for (const io::Path& group : control_groups("cpu")) {
    std::istringstream text(io::read_text(group / "cpu.max") +
                            io::read_text(group / "cpu.cfs_quota_us") +
                            io::read_text(group / "cpu.cfs_period_us"));
    double time = 0;
    double period = 0;
    if (text >> time >> period && time > 0) quota = std::min(quota, time / period);
  }
  return quota;
}

}  // namespace

void set_threads(const Collectives& comm, std::span<const Rank> mates, std::size_t wanted,
                 const std::function<void(const std::string&)>& warn) {
  const std::vector<int> cpus = own_cpus();
  MessageWriter writer;
  writer.put_array(cpus);
  const std::vector<Bytes> masks = comm.all_gather(writer.finish());
  std::map<int, int> users;
  for (const Rank mate : mates) {
    for (const int cpu : MessageReader(masks[mate]).get_array<int>()) ++users[cpu];
  }

  double share = 0;
  for (const int cpu : cpus) share += 1.0 / users[cpu];
  share = std::min(share, cpu_quota() / static_cast<double>(mates.size()));
  if (const auto granted = leading_number(environment("SLURM_CPUS_PER_TASK"));
      granted && !environment("SLURM_STEP_NUM_TASKS").empty()) {
    share = std::min(share, static_cast<double>(*granted));
  }
  if (wanted == 0) wanted = leading_number(environment("OMP_NUM_THREADS")).value_or(0);
  const std::size_t threads =
      wanted > 0 ? wanted : std::max<std::size_t>(1, static_cast<std::size_t>(share + 1e-6));
  omp_set_num_threads(static_cast<int>(threads));

  const bool by_mpirun = !environment("OMPI_COMM_WORLD_SIZE").empty();
  const std::size_t offered = affinity_of(getppid()).size();
  if (by_mpirun && 2 * users.size() <= offered && (wanted == 0 || wanted > cpus.size())) {
    warn(fmt::format(
        "mpirun bound this node's ranks to {} of its {} CPUs; to use them all, give mpirun "
        "--bind-to none or --map-by slot:PE=N",
        users.size(), offered));
  }
}

}  // namespace kinfill::host
