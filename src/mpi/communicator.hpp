#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/collectives.hpp"

namespace kinfill::mpi {

/// Takes what an MPI call returns, and ends the job if the call failed. It cannot throw instead,
/// since the other ranks would never hear of it, and MPI's state is then undefined.
void check(int code);

/// Throws std::length_error beyond MPI's `int`. Callers cap their messages far below that.
[[nodiscard]] int to_count(std::size_t count);

/// The collectives of an MPI communicator that somebody else owns.
class Communicator final : public Collectives {
 public:
  explicit Communicator(MPI_Comm handle);

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] Rank rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }

  void sum_words(std::span<std::uint64_t> words) const override;
  void or_words(std::span<std::uint64_t> words) const override;
  void sum_below(std::span<std::uint64_t> words) const override;
  void max_words(std::span<std::uint64_t> words) const override;
  void broadcast(Bytes& bytes, Rank from) const override;
  [[nodiscard]] std::vector<Bytes> all_gather(const Bytes& own) const override;
  void gather_each(const Bytes& own, const std::function<void(const Bytes&)>& take) const override;
  [[nodiscard]] Words trade(std::vector<Words> parcels) const override;
  /// All throw the same AgreedFailure.
  void agree(const std::exception_ptr& own) const override;

  /// Sends word r to rank r, and returns what each rank sent here.
  [[nodiscard]] std::vector<std::uint64_t> transpose(std::span<const std::uint64_t> words) const;
  /// Sends `out[r]` to rank r and receives `in[r]` from it; their sizes must agree.
  void exchange(std::span<const std::span<const std::byte>> out,
                std::span<const std::span<std::byte>> in) const;
  /// The ranks that share this one's memory, in order.
  [[nodiscard]] std::vector<Rank> node_mates() const;

 private:
  MPI_Comm handle_;
  Rank rank_ = 0;
  std::size_t size_ = 0;
};

/// The ranks of a communicator that give the same `colour`. Making and ending it are collective.
class Subgroup {
 public:
  Subgroup(const Communicator& parent, std::size_t colour);
  Subgroup(const Subgroup&) = delete;
  Subgroup& operator=(const Subgroup&) = delete;
  ~Subgroup() { check(MPI_Comm_free(&handle_)); }

  [[nodiscard]] Communicator comm() const { return Communicator(handle_); }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace kinfill::mpi
