#include <algorithm>
#include <array>
#include <mutex>

#include "core/parallel.hpp"
#include "cuda/batch_search.hpp"
#include "cuda/gpu.hpp"

namespace kinfill::cuda {
namespace {

/// Compares every query with every donor of its group, on one GPU. It has no tree.
class GpuIndex final : public ShardIndex {
 public:
  GpuIndex(const Gpu& gpu, ShardView shard, const Metric& metric, std::size_t k)
      : ordinal_(gpu.ordinal),
        uploader_(shard.cells.columns),
        shard_(shard, metric, k, usable(gpu) - 2 * batch_bytes(gpu)),
        batches_{{{shard_, uploader_, batch_bytes(gpu)}, {shard_, uploader_, batch_bytes(gpu)}}} {
    if (shard_.parts() > 0) shard_.load(0, uploader_);
  }

  [[nodiscard]] Outline outline(std::size_t /*bytes*/) const override {
    return outline_unknown(shard_.host().cells.columns);
  }

  /// By group, so that a tile of queries needs few tiles of donors.
  [[nodiscard]] Plan plan(const Queries& queries, std::span<const QueryId> ids) const override {
    Plan plan{{ids.begin(), ids.end()}, {}};
    const Metric& metric = shard_.metric();
    if (metric.group_column()) {
      parallel_sort(std::span(plan.ids), [&](QueryId a, QueryId b) {
        return metric.group_of(queries.row(a)) < metric.group_of(queries.row(b));
      });
    }
    return plan;
  }

  Work search(Queries& queries, const Plan& plan, Range range, const Poll& poll) const override {
    const std::scoped_lock lock(searching_);
    const UsingGpu current(ordinal_);
    const auto parts = static_cast<double>(shard_.parts());
    Work work;
    try {
      for (std::size_t part = 0; part < shard_.parts(); ++part) {
        shard_.load(part, uploader_);
        work += search_part(queries, plan.ids_in(range), [&](double fraction) {
          if (poll) poll((static_cast<double>(part) + fraction) / parts);
        });
      }
    } catch (...) {
      for (BatchSearch& batch : batches_) batch.abandon();
      throw;
    }
    return work;
  }

 private:
  /// What is left once every DeviceArray has taken a little more than it was asked for.
  static std::size_t usable(const Gpu& gpu) { return gpu.memory_bytes / 17 * 16; }
  static std::size_t batch_bytes(const Gpu& gpu) {
    return std::min<std::size_t>(usable(gpu) / 8, 1024 * kMiB);
  }

  /// Two batches take turns, so that the host prepares and merges one while the GPU has the other.
  Work search_part(Queries& queries, std::span<const QueryId> ids, const Poll& poll) const {
    constexpr std::uint64_t kFewestQueries = 2048;
    constexpr std::uint64_t kMostQueries = 32768;
    constexpr std::uint64_t kBatchesToOverlap = 8;
    const std::uint64_t size = std::clamp(round_up(ids.size() / kBatchesToOverlap, kTileQueries),
                                          kFewestQueries, kMostQueries);
    std::size_t started = 0;
    const auto tick = [&] { poll(static_cast<double>(started) / static_cast<double>(ids.size())); };
    Work work;
    std::size_t turn = 0;
    for (; started < ids.size(); tick()) {
      const Range next = Range{started, ids.size()}.take(size);
      started += batches_[turn].start(queries, ids.subspan(next.begin, next.size()), tick);
      turn = 1 - turn;
      work += batches_[turn].finish(tick);
    }
    return work += batches_[1 - turn].finish(tick);
  }

  int ordinal_;
  mutable std::mutex searching_;  ///< Guards the rest.
  mutable Uploader uploader_;
  mutable DeviceShard shard_;
  mutable std::array<BatchSearch, 2> batches_;
};

}  // namespace

std::unique_ptr<ShardIndex> make_index(const Gpu& gpu, ShardView shard, const Metric& metric,
                                       std::size_t k) {
  const UsingGpu current(gpu.ordinal);
  return std::make_unique<GpuIndex>(gpu, shard, metric, k);
}

}  // namespace kinfill::cuda
