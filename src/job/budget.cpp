#include "job/budget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/process.hpp"
#include "impute/block.hpp"
#include "kinfill/error.hpp"
#include "mpi/layout.hpp"
#include "search/guessing_index.hpp"

namespace kinfill::job {
namespace {

/// The libraries, and what a rank knows of the other ranks' shards.
constexpr double kFixedBytes = 56 * kMiB;
/// A thread's batch of queries and its pieces of text. More than a few threads get smaller ones.
constexpr std::uint64_t kBytesPerThread = 12 * kMiB;
constexpr std::uint64_t kBytesForAllThreads = 32 * kMiB;
/// Its fallback and the range of its fills, three factors in the Metric, its entries in the
/// ColumnOrder, and a leaf's note of who observes it.
constexpr double kBytesPerColumn = 3 * sizeof(double) + 3 * sizeof(double) + sizeof(Spread) +
                                   sizeof(std::uint32_t) + sizeof(double) + sizeof(RowSet);
constexpr double kLeastWorkingBytes = 24 * kMiB;

/// A training row, its number, and its part of the index.
double resident_bytes_per_row(std::size_t columns) {
  return static_cast<double>(columns * sizeof(double) + sizeof(RowNumber)) +
         TreeIndex::bytes_per_row(columns) * (1 + 1.0 / GuessingIndex::kSampling);
}

[[noreturn]] void refuse(const Shape& shape, double per_row, double fixed,
                         const host::MemoryLimit& limit) {
  const double table = per_row * static_cast<double>(shape.train_rows);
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
      shape.train_rows, shape.columns, host::format_bytes(needed), limit.name,
      host::format_bytes(static_cast<double>(limit.for_each_rank())), advice));
}

}  // namespace

Budget plan_budget(const Shape& shape, std::size_t indexed_columns, std::uint64_t extra_bytes,
                   const host::MemoryLimit& limit) {
  Budget budget;
  budget.shard_rows = divide_up(shape.train_rows, shape.ranks);
  const auto rows = static_cast<double>(budget.shard_rows);
  const auto row_bytes = static_cast<double>(shape.columns * sizeof(double));
  const std::uint64_t for_threads = std::min(kBytesPerThread * shape.threads, kBytesForAllThreads);
  const double fixed = kFixedBytes + kBytesPerColumn * static_cast<double>(shape.columns) +
                       static_cast<double>(for_threads + extra_bytes);
  const double per_row = resident_bytes_per_row(indexed_columns);
  const double resident = fixed + rows * per_row;
  const auto allowed = static_cast<double>(limit.for_each_rank());
  if (resident + kLeastWorkingBytes > allowed)
    refuse(shape, per_row, fixed + kLeastWorkingBytes, limit);
  if (budget.shard_rows > kMaxLocalRows) {
    throw InputError(fmt::format("a rank can hold {} training rows; use at least {} ranks",
                                 kMaxLocalRows, divide_up(shape.train_rows, kMaxLocalRows)));
  }

  // More gains little, and messages stay short.
  constexpr double kMostWorkingBytes = 4096.0 * kMiB;
  const double bound = 2.5 * rows * row_bytes + 256 * kMiB;
  const double room = std::max(std::min(bound, 0.95 * allowed) - resident, kLeastWorkingBytes);
  // Larger shards spare the queries visits, and let the ranks share the work more evenly.
  budget.buffers.spare_rows = std::min(
      static_cast<std::uint64_t>(room / 2 / per_row),
      mpi::Layout::best_shard_rows(shape.train_rows, shape.rows, shape.ranks) - budget.shard_rows);
  budget.shard_rows += budget.buffers.spare_rows;
  const double spare = static_cast<double>(budget.buffers.spare_rows) * per_row;
  const double working = std::min(room - spare, kMostWorkingBytes);
  const auto share = [&](double fraction) {
    return static_cast<std::uint64_t>(fraction * working);
  };
  const bool alone = shape.ranks == 1;
  budget.block_rows = fit_count(share(alone ? 0.45 : 0.3),
                                shape.columns * sizeof(double) + fill_bytes_per_row(shape.columns));
  budget.buffers.wave_bytes = share(alone ? 0.5 : 0.33);
  if (shape.columns > ColumnOrder::kMaxLeading) {
    // Boxes rule out little here, so more queries at once would only touch more memory.
    const std::uint64_t enough = 24 * kMiB * shape.threads * (alone ? 1 : 2);
    budget.block_rows =
        std::min(budget.block_rows, fit_count(enough, shape.columns * sizeof(double)));
    budget.buffers.wave_bytes = std::min(budget.buffers.wave_bytes, enough);
  }
  budget.buffers.serving_bytes = share(alone ? 0 : 0.1);
  budget.buffers.message_bytes = share(alone ? 0 : 0.05);
  budget.peak_bytes = static_cast<std::uint64_t>(resident + spare + working);
  return budget;
}

}  // namespace kinfill::job
