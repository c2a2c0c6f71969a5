#include "host/memory.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "host/process.hpp"

namespace kinfill::host {
namespace {

enum Kind : std::uint64_t { kNode, kSlurm, kControlGroup, kProcess };
constexpr std::array<std::string_view, 4> kKindNames{"the node's memory", "Slurm's memory limit",
                                                     "the control group's memory limit",
                                                     "the limit on address space (ulimit -v)"};

struct Found {
  Kind kind;
  std::uint64_t identity;  ///< Ranks of one node share a limit if this and its kind are the same.
  std::uint64_t bytes;
  std::uint64_t ranks = 0;
};

std::vector<Found> own_limits(Rank rank) {
  std::vector<Found> limits;
  limits.push_back(
      {kNode, 0, static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))});
  const auto slurm = [](const char* name) { return leading_number(environment(name)).value_or(0); };
  const std::uint64_t granted = std::max(slurm("SLURM_MEM_PER_NODE"),
                                         slurm("SLURM_MEM_PER_CPU") * slurm("SLURM_CPUS_ON_NODE"));
  if (granted > 0) limits.push_back({kSlurm, slurm("SLURM_NODEID"), granted * kMiB});
  for (const io::Path& group : control_groups("memory")) {
    const auto bytes = leading_number(io::read_text(group / "memory.max") +
                                      io::read_text(group / "memory.limit_in_bytes"));
    struct stat status {};
    if (bytes && stat(group.c_str(), &status) == 0) {
      limits.push_back({kControlGroup, status.st_ino, *bytes});
    }
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    const std::uint64_t mapped = leading_number(io::read_text("/proc/self/statm")).value_or(0) *
                                 static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    limits.push_back({kProcess, rank, space.rlim_cur - std::min(space.rlim_cur, mapped)});
  }
  return limits;
}

}  // namespace

void return_freed_memory() {
  constexpr int kLargeBlock = 9 * kMiB;  // Buffers of 8 MiB are common, and worth using again.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet.
  mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  mallopt(M_TRIM_THRESHOLD, kLargeBlock);
  // NOLINTEND(concurrency-mt-unsafe)
}

MemoryLimit tightest_memory_limit(const Collectives& comm, std::span<const Rank> mates) {
  std::vector<Found> limits = own_limits(comm.rank());
  MessageWriter writer;
  writer.put_array(limits);
  const std::vector<Bytes> all = comm.all_gather(writer.finish());
  for (const Rank mate : mates) {
    const auto theirs = MessageReader(all[mate]).get_array<Found>();
    for (Found& limit : limits) {
      limit.ranks +=
          std::ranges::any_of(theirs,
                              [&](const Found& other) {
                                return other.kind == limit.kind && other.identity == limit.identity;
                              })
              ? 1
              : 0;
    }
  }

  const auto tightest = [](std::span<const Found> found) {
    return *std::ranges::min_element(found, {}, [](const Found& f) { return f.bytes / f.ranks; });
  };
  const Found own = tightest(limits);
  const Found found = tightest(comm.concatenate(std::span(&own, 1)));
  return {found.bytes, found.ranks, kKindNames.at(found.kind), found.kind == kProcess};
}

}  // namespace kinfill::host
