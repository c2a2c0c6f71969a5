#pragma once

#include <optional>

#include "impute/donor_index.hpp"

namespace kinfill {

/// A training table in this process's memory, which must outlive it. Any number of threads may
/// search it at once.
class LocalIndex final : public DonorIndex {
 public:
  /// Choices that affect speed and memory, but never the answer.
  struct Settings {
    const Kernels* kernels = &usable_kernels().front();
    std::optional<FilterKind> filter{};
    std::size_t wave_bytes = 64 * kMiB;
  };

  LocalIndex(TableView train, const Settings& settings) : train_(train), settings_(settings) {}

  [[nodiscard]] const Collectives& comm() const override { return alone_; }
  [[nodiscard]] ShardView shard() const override { return {train_}; }
  void build(const Metric& metric, std::size_t k) override;
  SearchStats search(const OnProgress& on_progress,
                     const std::function<void(DonorSearch&)>& work) const override;

 private:
  class Search;

  Collectives alone_;
  TableView train_;
  Settings settings_;
  std::size_t k_ = 0;
  std::optional<Index> index_;
};

}  // namespace kinfill
