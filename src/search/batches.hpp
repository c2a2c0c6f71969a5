#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "core/parallel.hpp"
#include "search/batch.hpp"

namespace kinfill {

/// Shares `count` queries among the threads, calling `task(batch, Range)` for each batch of them.
///
/// A thread is handed the same Batch every time. Returns the work of them all.
template <class Task>
Work parallel_batches(const ColumnOrder& order, std::size_t count, const Task& task,
                      std::size_t batches_per_thread = 2) {
  constexpr std::size_t kBytesForAll = 32 * kMiB;
  constexpr std::size_t kBytesForOne = 8 * kMiB;
  constexpr std::size_t kLeastWorthSharing = 16;
  const std::size_t threads = thread_count();
  const std::size_t that_fit = fit_count(std::min(kBytesForOne, kBytesForAll / threads),
                                         Batch::kBytesPerColumn * order.size());
  // Batches are of one size, and a whole number of them falls to each thread.
  const std::size_t rounds =
      std::max<std::size_t>(threads == 1 ? 1 : batches_per_thread,
                            divide_up(count, std::min(kMaxBatch, that_fit) * threads));
  const std::size_t size =
      std::max(std::min(kLeastWorthSharing, that_fit), divide_up(count, rounds * threads));

  std::vector<std::unique_ptr<Batch>> batches(threads);
  parallel_pieces(count, size, [&](Range piece) {
    std::unique_ptr<Batch>& batch = batches[thread_number()];
    if (!batch) batch = std::make_unique<Batch>(order, size);
    task(*batch, piece);
  });
  Work work;
  for (const auto& batch : batches) work += batch ? batch->work : Work();
  return work;
}

}  // namespace kinfill
