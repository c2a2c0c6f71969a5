#pragma once

#include <memory>
#include <optional>

#include "impute/backend.hpp"
#include "impute/donor_index.hpp"

namespace kinfill {

/// A training table in this process's memory, which must outlive it. Any number of threads may
/// search it at once.
class LocalIndex final : public DonorIndex {
 public:
  static constexpr std::size_t kUsualWaveBytes = 64 * kMiB;

  explicit LocalIndex(TableView train, Backend backend = {},
                      std::size_t wave_bytes = kUsualWaveBytes)
      : train_(train), backend_(std::move(backend)), wave_bytes_(wave_bytes) {}

  LocalIndex(const LocalIndex&) = delete;  // The index refers to `order_`.
  LocalIndex& operator=(const LocalIndex&) = delete;

  /// As the libraries make it. This also lets the process fork afterwards.
  [[nodiscard]] static LocalIndex for_library(TableView train);

  [[nodiscard]] const Collectives& comm() const override { return kAlone; }
  [[nodiscard]] ShardView shard() const override { return {train_}; }
  [[nodiscard]] std::string_view isa() const override { return backend_.kernels->isa; }
  void recode(std::size_t columns, const Recode& recode) override;
  void build(const Metric& metric, std::size_t k, Lends lends) override;
  SearchStats search(const OnProgress& on_progress, const OwnRows& own_rows,
                     const std::function<void(DonorSearch&)>& work) const override;

 private:
  class Search;

  TableView train_;
  Table recoded_;
  Backend backend_;
  std::size_t wave_bytes_;
  std::size_t k_ = 0;
  std::optional<ColumnOrder> order_;
  std::unique_ptr<ShardIndex> index_;
};

}  // namespace kinfill
