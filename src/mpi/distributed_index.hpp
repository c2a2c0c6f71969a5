#pragma once

#include <memory>
#include <optional>

#include "impute/backend.hpp"
#include "impute/donor_index.hpp"
#include "mpi/cuts.hpp"
#include "mpi/router.hpp"
#include "mpi/search_buffers.hpp"
#include "mpi/sparse_rows.hpp"

namespace kinfill::mpi {

/// A training table that is cut into shards, of which each rank holds one. The first `build` deals
/// the rows out, and any later one keeps those shards.
class DistributedIndex final : public DonorIndex {
 public:
  /// The ranks' slices, in order, are the training table. `comm` must outlive this object.
  /// `queries` is about how many all ranks will search for; by default, as many as it has rows.
  DistributedIndex(const Communicator& comm, Table slice, Backend backend,
                   const SearchBuffers& buffers, std::optional<RowNumber> queries = {})
      : comm_(comm),
        backend_(std::move(backend)),
        buffers_(buffers),
        queries_(queries),
        shard_{std::move(slice), {}} {}
  DistributedIndex(const DistributedIndex&) = delete;
  DistributedIndex& operator=(const DistributedIndex&) = delete;

  [[nodiscard]] const Collectives& comm() const override { return comm_; }
  [[nodiscard]] ShardView shard() const override;
  [[nodiscard]] std::string_view isa() const override { return backend_.kernels->isa; }
  void recode(std::size_t columns, const Recode& recode) override;
  void build(const Metric& metric, std::size_t k, Lends lends) override;
  SearchStats search(const OnProgress& on_progress, const OwnRows& own_rows,
                     const std::function<void(DonorSearch&)>& work) const override;

 private:
  void deal(const Metric& metric);
  [[nodiscard]] std::size_t shard_number() const {
    return cuts_.value().layout().shard_of(comm_.rank());
  }

  const Communicator& comm_;
  Backend backend_;
  SearchBuffers buffers_;
  std::optional<RowNumber> queries_;
  Shard shard_;
  /// The same on every rank, so that all order the columns alike.
  Table sample_;
  std::optional<Cuts> cuts_;
  std::size_t k_ = 0;
  std::optional<ColumnOrder> order_;
  std::unique_ptr<ShardIndex> index_;
  SparseRows sparse_rows_;
  std::optional<Router> router_;
};

}  // namespace kinfill::mpi
