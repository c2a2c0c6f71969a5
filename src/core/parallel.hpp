#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <span>

#include "core/range.hpp"

namespace kinfill {

[[nodiscard]] inline std::size_t thread_count() {
  return static_cast<std::size_t>(omp_get_max_threads());
}
[[nodiscard]] inline std::size_t thread_number() {
  return static_cast<std::size_t>(omp_get_thread_num());
}

/// Carries the first exception out of an OpenMP region, which must not be left by one.
class FirstException {
 public:
  /// Calls `work` unless an earlier call has thrown.
  template <class Work>
  void guard(const Work& work) noexcept {
    if (thrown_.load(std::memory_order_relaxed)) return;
    try {
      work();
    } catch (...) {
      if (!thrown_.exchange(true)) exception_ = std::current_exception();
    }
  }

  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::atomic<bool> thrown_ = false;
  std::exception_ptr exception_;
};

/// Calls `work(Range)` on pieces of [0, count), each `grain` long, as threads come free.
template <class Work>
void parallel_pieces(std::size_t count, std::size_t grain, const Work& work) {
  FirstException first;
#pragma omp parallel for schedule(dynamic) if (count > grain)
  for (std::size_t begin = 0; begin < count; begin += grain) {
    first.guard([&] { work(Range{begin, std::min(count, begin + grain)}); });
  }
  first.rethrow();
}

/// Calls `work(i)` for every i in [0, count). Each call handles about `cells` cells.
template <class Work>
void parallel_for(std::size_t count, std::size_t cells, const Work& work) {
  constexpr std::size_t kCellsPerPiece = 1 << 15;
  parallel_pieces(count, fit_count(kCellsPerPiece, cells), [&](Range piece) {
    for (std::size_t i = piece.begin; i < piece.end; ++i) work(i);
  });
}

namespace detail {

template <class T, class Less>
void sort_in_tasks(std::span<T> items, std::size_t tasks, const Less& less) {
  if (tasks <= 1) return std::sort(items.begin(), items.end(), less);
  const std::size_t half = items.size() / 2;
  std::nth_element(items.begin(), items.begin() + half, items.end(), less);
#pragma omp task
  sort_in_tasks(items.first(half), tasks / 2, less);
  sort_in_tasks(items.subspan(half), tasks - tasks / 2, less);
}

}  // namespace detail

/// `less` must not throw.
template <class T, class Less>
void parallel_sort(std::span<T> items, const Less& less) {
  const std::size_t tasks = std::min(thread_count(), items.size() >> 13);
#pragma omp parallel if (tasks > 1)
#pragma omp single
  detail::sort_in_tasks(items, tasks, less);
}

}  // namespace kinfill
