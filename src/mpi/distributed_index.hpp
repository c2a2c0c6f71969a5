#pragma once

#include <memory>
#include <optional>

#include "impute/backend.hpp"
#include "impute/donor_index.hpp"
#include "mpi/cuts.hpp"
#include "mpi/router.hpp"
#include "mpi/search_buffers.hpp"

namespace kinfill::mpi {

/// A training table that is cut into a shard for each rank. The first `build` deals the rows out,
/// and any later one keeps those shards.
class DistributedIndex final : public DonorIndex {
 public:
  /// The ranks' slices, in order, are the training table. `comm` must outlive this object.
  DistributedIndex(const Communicator& comm, Table slice, Backend backend,
                   const SearchBuffers& buffers)
      : comm_(comm),
        backend_(std::move(backend)),
        buffers_(buffers),
        shard_{std::move(slice), {}} {}
  DistributedIndex(const DistributedIndex&) = delete;
  DistributedIndex& operator=(const DistributedIndex&) = delete;

  [[nodiscard]] const Collectives& comm() const override { return comm_; }
  [[nodiscard]] ShardView shard() const override { return shard_.view(); }
  [[nodiscard]] std::string_view isa() const override { return backend_.kernels->isa; }
  void recode(std::size_t columns, const Recode& recode) override;
  void build(const Metric& metric, std::size_t k, Lends lends) override;
  SearchStats search(const OnProgress& on_progress,
                     const std::function<void(DonorSearch&)>& work) const override;

 private:
  const Communicator& comm_;
  Backend backend_;
  SearchBuffers buffers_;
  Shard shard_;
  /// The same on every rank, so that all order the columns and cut the shards alike.
  Table sample_;
  std::optional<Cuts> cuts_;
  std::size_t k_ = 0;
  std::optional<ColumnOrder> order_;
  std::unique_ptr<ShardIndex> index_;
  std::optional<Router> router_;
};

}  // namespace kinfill::mpi
