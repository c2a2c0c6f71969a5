#pragma once

#include <array>
#include <deque>
#include <exception>
#include <functional>
#include <vector>

#include "impute/donor_index.hpp"
#include "mpi/mailbox.hpp"
#include "mpi/router.hpp"
#include "mpi/search_buffers.hpp"
#include "mpi/shared_progress.hpp"
#include "mpi/sparse_rows.hpp"

namespace kinfill::mpi {

/// Finds donors in the whole training table for this rank's queries, and meanwhile searches this
/// rank's shard for everyone else's.
///
/// Ranks keep no common step: each works through its own rows, and never waits while it has
/// anything to search. A query goes to its home shard first, and then, with the limits won there,
/// to the shards that might beat them. Once some ranks have finished, the rest share their own
/// shard's queries with its other holders.
class Exchange final : public DonorSearch {
 public:
  /// `index` is of `shard`.
  Exchange(const Communicator& comm, ShardView shard, const ShardIndex& index,
           const SparseRows& sparse_rows, const Router& router, const SearchBuffers& buffers,
           std::size_t k, OnProgress on_progress);

  /// Collective. Runs `work`, which may call `find_donors` any number of times, and then serves
  /// others until all are done. If any rank throws, all stop soon; each returns its own exception.
  [[nodiscard]] std::exception_ptr run(const std::function<void()>& work);

  [[nodiscard]] Queries make_wave(std::uint64_t most_gaps) const override;
  void find_donors(Queries& wave, Range rows) override;
  void fetch_rows(std::span<const Address> addresses, std::span<const double*> rows) override;
  void report(RowNumber rows_done) override;
  void share_rows() override { poll(); }

  [[nodiscard]] SearchStats stats();

 private:
  class Round;
  /// Another rank has given up, and has the reason.
  struct Abandoned {};

  void poll();
  bool serve();
  void serve_rows();
  [[nodiscard]] std::array<Mailbox*, 4> mailboxes() {
    return {&requests_, &replies_, &row_requests_, &row_replies_};
  }
  void drain();

  Communicator comm_;
  ShardView shard_;
  const ShardIndex& index_;
  const SparseRows& sparse_rows_;
  const Router& router_;
  SearchBuffers buffers_;
  OnProgress on_progress_;
  Mailbox requests_;
  Mailbox replies_;
  Mailbox row_requests_;
  Mailbox row_replies_;
  SharedProgress progress_;
  SharedProgress::State state_;
  Queries served_;
  std::size_t served_capacity_;
  SearchStats stats_;
  std::vector<Bytes> fetched_;  ///< The replies that `fetch_rows` last pointed into.
};

}  // namespace kinfill::mpi
