#pragma once

#include <chrono>
#include <cstdint>

#include "mpi/communicator.hpp"

namespace kinfill::mpi {

/// Keeps ranks that work at their own pace informed of each other, by a running series of
/// nonblocking sums. Every rank sees the same totals in the same order, so all end on the same one.
class SharedProgress {
 public:
  struct State {
    std::uint64_t rows_done = 0;
    std::uint64_t giving_up = 0;  ///< Ranks that have failed or been told to stop.
    std::uint64_t finished = 0;   ///< Ranks that will ask for nothing more. It never falls.
  };

  explicit SharedProgress(const Communicator& comm) : comm_(comm) {}

  /// Never blocks. Each rank keeps calling it until `over()`.
  void update(const State& own) {
    if (request_ != MPI_REQUEST_NULL) {
      int done = 0;
      check(MPI_Test(&request_, &done, MPI_STATUS_IGNORE));
      if (done == 0) return;
      total_ = summing_;
    }
    const auto now = std::chrono::steady_clock::now();
    if (over() || (now < next_ && own.finished + own.giving_up == 0)) return;
    next_ = now + kPeriod;
    summing_ = own;
    check(MPI_Iallreduce(MPI_IN_PLACE, &summing_, sizeof(State) / sizeof(std::uint64_t),
                         MPI_UINT64_T, MPI_SUM, comm_.handle(), &request_));
  }

  [[nodiscard]] const State& total() const { return total_; }
  [[nodiscard]] bool over() const { return total_.finished == comm_.size(); }

 private:
  static constexpr std::chrono::milliseconds kPeriod{50};

  Communicator comm_;
  State summing_;
  State total_;
  MPI_Request request_ = MPI_REQUEST_NULL;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace kinfill::mpi
