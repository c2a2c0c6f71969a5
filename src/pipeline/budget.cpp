#include "pipeline/budget.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "impute/block.hpp"
#include "kinfill/error.hpp"
#include "pipeline/host.hpp"
#include "search/index.hpp"

namespace kinfill::pipeline {
namespace {

/// The libraries, the threads' batches, and the other ranks' outlines.
constexpr double kFixedBytes = 88 * kMiB;
/// Its fallback, its scale, its place in the column order, and a leaf's note of who observes it.
constexpr double kBytesPerColumn = 104;
constexpr double kLeastWorkingBytes = 24 * kMiB;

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

std::vector<Found> own_limits(comm::Rank rank) {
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

/// A training row, its codes with their padding, its part of the tree, and its number.
double resident_bytes_per_row(const Shape& shape) {
  const double per_cell = shape.columns < Index::kLeastColumnsForProducts    ? 10.8
                          : shape.columns < Index::kLeastColumnsForFineCodes ? 13
                                                                             : 15.3;
  return per_cell * static_cast<double>(shape.columns) + 18;
}

[[noreturn]] void refuse(const Shape& shape, double fixed, const MemoryLimit& limit) {
  const double table = resident_bytes_per_row(shape) * static_cast<double>(shape.train_rows);
  const double needed = fixed + table / static_cast<double>(shape.ranks);
  const double room = static_cast<double>(limit.for_each_rank()) - fixed;
  std::string advice = "ask for more memory, or put fewer ranks on a node";
  if (room > 0) {
    const double ranks = std::ceil(table / room);
    advice = limit.per_rank
                 ? fmt::format("{:.0f} ranks would do", ranks)
                 : fmt::format("{:.0f} nodes like this one would do, with {} on each",
                               std::ceil(ranks / static_cast<double>(limit.ranks)),
                               limit.ranks == 1 ? "1 rank" : fmt::format("{} ranks", limit.ranks));
  }
  throw InputError(fmt::format(
      "a training table of {} rows and {} columns needs {} of memory for each rank, but {} allows "
      "{}; {}",
      shape.train_rows, shape.columns, format_bytes(needed), limit.name,
      format_bytes(static_cast<double>(limit.for_each_rank())), advice));
}

}  // namespace

void return_freed_memory() {
  constexpr int kLargeBlock = 9 * kMiB;  // Buffers of 8 MiB are common, and worth using again.
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread exists yet.
  mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  mallopt(M_TRIM_THRESHOLD, kLargeBlock);
  // NOLINTEND(concurrency-mt-unsafe)
}

MemoryLimit tightest_memory_limit(const comm::Communicator& comm,
                                  std::span<const comm::Rank> mates) {
  std::vector<Found> limits = own_limits(comm.rank());
  comm::Writer writer;
  writer.put_array(limits);
  const std::vector<comm::Bytes> all = comm.all_gather(writer.finish());
  for (const comm::Rank mate : mates) {
    const auto theirs = comm::Reader(all[mate]).get_array<Found>();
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

Budget plan_budget(const Shape& shape, std::uint64_t extra_bytes, const MemoryLimit& limit) {
  Budget budget;
  budget.shard_rows = divide_up(shape.train_rows, shape.ranks);
  const auto rows = static_cast<double>(budget.shard_rows);
  const auto row_bytes = static_cast<double>(shape.columns * sizeof(double));
  const double fixed = kFixedBytes + kBytesPerColumn * static_cast<double>(shape.columns) +
                       static_cast<double>(extra_bytes);
  const double resident = fixed + rows * resident_bytes_per_row(shape);
  const auto allowed = static_cast<double>(limit.for_each_rank());
  if (resident + kLeastWorkingBytes > allowed) refuse(shape, fixed + kLeastWorkingBytes, limit);
  if (budget.shard_rows > kMaxLocalRows) {
    throw InputError(fmt::format("a rank can hold {} training rows; use at least {} ranks",
                                 kMaxLocalRows, divide_up(shape.train_rows, kMaxLocalRows)));
  }

  constexpr double kMostWorkingBytes = 4096.0 * kMiB;  // More gains little, and letters stay short.
  const double bound = 2.5 * rows * row_bytes + 256 * kMiB;
  const double working =
      std::clamp(std::min(bound, 0.95 * allowed) - resident, kLeastWorkingBytes, kMostWorkingBytes);
  const auto share = [&](double fraction) {
    return static_cast<std::uint64_t>(fraction * working);
  };
  const bool alone = shape.ranks == 1;
  budget.block_rows =
      fit_count(share(alone ? 0.45 : 0.3), shape.columns * sizeof(double) + kFillBytesPerRow);
  budget.room.wave_bytes = share(alone ? 0.5 : 0.25);
  if (shape.columns > ColumnOrder::kMaxLeading) {
    // Boxes rule out little here, so more queries at once would only touch more memory.
    const std::uint64_t enough = 24 * kMiB * shape.threads * (alone ? 1 : 2);
    budget.block_rows =
        std::min(budget.block_rows, fit_count(enough, shape.columns * sizeof(double)));
    budget.room.wave_bytes = std::min(budget.room.wave_bytes, enough);
  }
  budget.room.serving_bytes = share(alone ? 0 : 0.1);
  budget.room.letter_bytes = share(alone ? 0 : 0.05);
  budget.peak_bytes = static_cast<std::uint64_t>(resident + working);
  return budget;
}

}  // namespace kinfill::pipeline
