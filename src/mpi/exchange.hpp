#pragma once

#include <deque>
#include <exception>
#include <functional>
#include <vector>

#include "impute/block.hpp"
#include "mpi/mailbox.hpp"
#include "mpi/model.hpp"
#include "mpi/search_buffers.hpp"
#include "mpi/shared_progress.hpp"

namespace kinfill::mpi {

/// Finds donors in the whole training table for this rank's queries, and meanwhile searches this
/// rank's shard for everyone else's.
///
/// Ranks keep no common step: each works through its own rows, and never waits while it has
/// anything to search. A query goes to its home shard first, and then, with the limits won there,
/// to the shards that might beat them.
class Exchange {
 public:
  /// Called often, with the rows that all ranks have done. It may throw to give up.
  using OnProgress = std::function<void(RowNumber)>;

  Exchange(const Communicator& comm, const Model& model, const Kernels& kernels,
           const SearchBuffers& buffers, std::size_t k, OnProgress tick);

  /// An empty set of queries, of the size that there is room for.
  [[nodiscard]] Queries make_wave() const;

  /// Collective. Runs `work`, which may call `find_donors` any number of times, and then serves
  /// others until all are done. If any rank throws, all stop soon; each returns its own exception.
  [[nodiscard]] std::exception_ptr run(const std::function<void()>& work);

  /// `rows` is how far this rank's count of rows done goes during this wave.
  void find_donors(Queries& wave, Range rows);

  /// Tells the others how many rows this rank has done, and hears from them.
  void report(RowNumber rows_done);

  [[nodiscard]] const Work& work() const { return work_; }
  [[nodiscard]] std::uint64_t bytes_sent() const {
    return requests_.bytes_sent() + replies_.bytes_sent();
  }

 private:
  class Round;
  /// Another rank has given up, and has the reason.
  struct Abandoned {};

  void poll();
  bool serve();
  void drain();
  void search(Queries& queries, const Plan& plan, Range part, const Poll& poll);

  Communicator comm_;
  const Index& index_;
  const Router& router_;
  const Kernels& kernels_;
  SearchBuffers buffers_;
  OnProgress tick_;
  Mailbox requests_;
  Mailbox replies_;
  SharedProgress progress_;
  SharedProgress::State state_;
  Queries served_;
  std::size_t served_capacity_;
  Work work_;
};

/// Collective on `comm`. Calls `work(wave, find_donors)` within an exchange. If any rank throws,
/// all throw AgreedFailure.
void with_exchange(const Communicator& comm, const Model& model, const Kernels& kernels,
                   const SearchBuffers& buffers, std::size_t k, const Exchange::OnProgress& tick,
                   const std::function<void(Queries&, const FindDonors&)>& work);

}  // namespace kinfill::mpi
