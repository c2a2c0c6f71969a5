#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>

#include "table/range.hpp"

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

}  // namespace kinfill
