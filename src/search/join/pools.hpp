#pragma once

#include <algorithm>
#include <atomic>
#include <compare>
#include <cstddef>
#include <limits>
#include <mutex>
#include <span>
#include <vector>

#include "core/table.hpp"

namespace kinfill {

/// A *pool* for each of some rows: its nearest rows in the shard, whichever columns they observe.
/// Any thread may offer a row to any pool.
class Pools {
 public:
  /// They compare as donors do.
  struct Entry {
    double key = kInfinity;
    LocalRow row = std::numeric_limits<LocalRow>::max();

    // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the 0 that orderings are compared with.
    auto operator<=>(const Entry&) const = default;
  };

  [[nodiscard]] static constexpr std::size_t bytes_per_pool(std::size_t depth) {
    return depth * sizeof(Entry) + sizeof(double);
  }

  Pools(std::size_t count, std::size_t depth)
      : depth_(depth), entries_(count * depth), limits_(count) {
    for (std::atomic<double>& limit : limits_) limit.store(kInfinity, std::memory_order_relaxed);
  }

  [[nodiscard]] std::size_t size() const { return limits_.size(); }
  [[nodiscard]] std::size_t depth() const { return depth_; }
  /// No row with a higher key can enter the pool.
  [[nodiscard]] double limit(std::size_t pool) const {
    return limits_[pool].load(std::memory_order_relaxed);
  }
  /// The best first, once no thread is offering. Places that no row took have an infinite key.
  [[nodiscard]] std::span<const Entry> operator[](std::size_t pool) const {
    return std::span(entries_).subspan(pool * depth_, depth_);
  }

  /// An entry that is there already changes nothing.
  void offer(std::size_t pool, const Entry& entry) {
    if (entry.key > limit(pool)) return;
    const std::scoped_lock lock(locks_[pool % locks_.size()]);
    const auto list = std::span(entries_).subspan(pool * depth_, depth_);
    const auto at =
        std::find_if(list.rbegin(), list.rend(), [&](Entry held) { return held <= entry; });
    if (at == list.rbegin() || (at != list.rend() && *at == entry)) return;
    std::shift_right(at.base(), list.end(), 1);
    *at.base() = entry;
    limits_[pool].store(list.back().key, std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t kLocks = 4096;

  std::size_t depth_;
  std::vector<Entry> entries_;
  std::vector<std::atomic<double>> limits_;
  std::vector<std::mutex> locks_{kLocks};
};

}  // namespace kinfill
