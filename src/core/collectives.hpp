#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "core/wire.hpp"

namespace kinfill {

using Rank = std::size_t;

template <class T>
concept MadeOfWords = Plain<T> && std::has_unique_object_representations_v<T> && sizeof(T) %
                          sizeof(std::uint64_t) ==
                      0;

/// Operations among the ranks that share a job. This class is for a process that is alone, and
/// mpi::Communicator overrides it, so the code that uses it builds without MPI.
///
/// Everything but `rank`, `size` and `is_root` is collective: all ranks make the same calls in the
/// same order.
class Collectives {
 public:
  using Words = std::vector<std::uint64_t>;

  virtual ~Collectives() = default;

  [[nodiscard]] virtual Rank rank() const { return 0; }
  [[nodiscard]] virtual std::size_t size() const { return 1; }
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  /// Replaces each word by its total, modulo 2^64.
  virtual void sum_words(std::span<std::uint64_t> /*words*/) const {}
  /// Replaces each word by its total over the lower ranks.
  virtual void sum_below(std::span<std::uint64_t> words) const { std::ranges::fill(words, 0); }
  virtual void max_words(std::span<std::uint64_t> /*words*/) const {}
  virtual void or_words(std::span<std::uint64_t> /*words*/) const {}

  virtual void broadcast(Bytes& /*bytes*/, Rank /*from*/) const {}
  /// Every rank's bytes, by rank.
  [[nodiscard]] virtual std::vector<Bytes> all_gather(const Bytes& own) const { return {own}; }
  /// Hands every rank's bytes to `take` on the root, one at a time and in order. It must not throw.
  virtual void gather_each(const Bytes& own, const std::function<void(const Bytes&)>& take) const {
    take(own);
  }
  /// Sends parcel r to rank r, and returns all that were sent here, end to end.
  [[nodiscard]] virtual Words trade(std::vector<Words> parcels) const {
    return std::move(parcels.front());
  }

  /// If any rank passes an exception, all throw.
  virtual void agree(const std::exception_ptr& own) const {
    if (own) std::rethrow_exception(own);
  }

  template <MadeOfWords T>
  [[nodiscard]] T sum(T value) const {
    sum_each(std::span<T>(&value, 1));
    return value;
  }
  /// The same for each of `values`, in place.
  template <MadeOfWords T>
  void sum_each(std::span<T> values) const {
    sum_words({reinterpret_cast<std::uint64_t*>(values.data()),
               values.size_bytes() / sizeof(std::uint64_t)});
  }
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

  /// Every rank's values, end to end.
  template <Plain T>
  [[nodiscard]] std::vector<T> concatenate(std::span<const T> own) const {
    MessageWriter writer;
    writer.put_array(own);
    std::vector<T> all;
    for (const Bytes& bytes : all_gather(writer.finish())) {
      const auto values = MessageReader(bytes).get_array<T>();
      all.insert(all.end(), values.begin(), values.end());
    }
    return all;
  }
};

/// For a process that has no other ranks.
inline const Collectives kAlone;

/// Collective on `comm`. Runs `work`, which must make no collective call, and returns its
/// result if it succeeded on every rank.
template <class Work>
auto together(const Collectives& comm, const Work& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    comm.agree(failure);
  } else {
    std::optional<decltype(work())> result;
    together(comm, [&] { result.emplace(work()); });
    return *std::move(result);
  }
}

/// Collective on `comm`. Runs `work` on the root alone, which shares its result, if any.
template <class Work>
auto on_root(const Collectives& comm, const Work& work) {
  using Result = decltype(work());
  if constexpr (std::is_void_v<Result>) {
    together(comm, [&] { comm.is_root() ? work() : void(); });
  } else {
    const auto own = together(comm, [&] { return comm.is_root() ? work() : Result{}; });
    return comm.concatenate(std::span<const typename Result::value_type>(own));
  }
}

/// Collective on `comm`. Gives every rank the union of what all have. `packed()` returns a rank's
/// own, and `merge(bytes)` adds another's to it, with no effect if it has been added before.
template <class Pack, class Merge>
void pool(const Collectives& comm, const Pack& packed, const Merge& merge) {
  if (comm.size() == 1) return;
  comm.gather_each(packed(), merge);
  Bytes pooled = packed();
  comm.broadcast(pooled, 0);
  merge(pooled);
}

}  // namespace kinfill
