#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "comm/wire.hpp"
#include "table/peers.hpp"

namespace kinfill::comm {

using Rank = std::size_t;

/// Takes what an MPI call returns, and ends the job if the call failed. It cannot throw instead,
/// since the other ranks would never hear of it, and MPI's state is then undefined.
void check(int code);

/// Throws std::length_error beyond MPI's `int`. Callers cap their messages far below that.
[[nodiscard]] int to_count(std::size_t count);

/// Typed operations on an MPI communicator that somebody else owns.
///
/// Everything but `rank`, `size`, `is_root` and `handle` is collective on it.
class Communicator final : public Peers {
 public:
  explicit Communicator(MPI_Comm handle);

  [[nodiscard]] MPI_Comm handle() const { return handle_; }
  [[nodiscard]] Rank rank() const override { return rank_; }
  [[nodiscard]] std::size_t size() const override { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// Adds word by word, modulo 2^64, and leaves the totals on every rank.
  void sum_words(std::span<std::uint64_t> words) const override;
  /// The same for values that are made of such words.
  template <Plain T>
  requires(std::has_unique_object_representations_v<T> &&
           sizeof(T) % sizeof(std::uint64_t) == 0) void sum_each(std::span<T> values) const {
    sum_words({reinterpret_cast<std::uint64_t*>(values.data()),
               values.size_bytes() / sizeof(std::uint64_t)});
  }
  template <Plain T>
  [[nodiscard]] T sum(T value) const {
    sum_each(std::span(&value, 1));
    return value;
  }
  /// Replaces each word by its total over the lower ranks.
  void sum_below(std::span<std::uint64_t> words) const;
  void max_words(std::span<std::uint64_t> words) const override;
  [[nodiscard]] std::uint64_t max(std::uint64_t value) const {
    max_words({&value, 1});
    return value;
  }
  [[nodiscard]] std::uint64_t min(std::uint64_t value) const { return ~max(~value); }
  [[nodiscard]] bool all_equal(std::uint64_t value) const {
    std::array extremes{value, ~value};
    max_words(extremes);
    return extremes[0] == ~extremes[1];
  }

  void broadcast(Bytes& bytes, Rank from = 0) const;
  /// Every rank's bytes, by rank.
  [[nodiscard]] std::vector<Bytes> all_gather(const Bytes& own) const;
  /// Hands every rank's bytes to `take` on the root, one at a time and in order. It must not throw.
  void gather_each(const Bytes& own, const std::function<void(const Bytes&)>& take) const;

  /// Every rank's values, end to end.
  template <Plain T>
  [[nodiscard]] std::vector<T> concatenate(std::span<const T> own) const {
    Writer writer;
    writer.put_array(own);
    std::vector<T> all;
    for (const Bytes& bytes : all_gather(writer.finish())) {
      const auto values = Reader(bytes).get_array<T>();
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }

  /// Sends word r to rank r, and returns what each rank sent here.
  [[nodiscard]] std::vector<std::uint64_t> transpose(std::span<const std::uint64_t> words) const;
  /// Sends `out[r]` to rank r and receives `in[r]` from it; their sizes must agree.
  void exchange(std::span<const std::span<const std::byte>> out,
                std::span<const std::span<std::byte>> in) const;
  [[nodiscard]] Words trade(std::vector<Words> parcels) const override;

  /// The ranks that share this one's memory, in order.
  [[nodiscard]] std::vector<Rank> node_mates() const;

 private:
  MPI_Comm handle_;
  Rank rank_ = 0;
  std::size_t size_ = 0;
};

}  // namespace kinfill::comm
