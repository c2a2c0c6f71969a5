#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace kinfill {

/// The processes that hold the other rows of a table, for statistics of the whole. As it stands,
/// there are none. All of them must make the same calls in the same order.
class Peers {
 public:
  using Words = std::vector<std::uint64_t>;

  virtual ~Peers() = default;

  [[nodiscard]] virtual std::size_t rank() const { return 0; }
  /// Including this one.
  [[nodiscard]] virtual std::size_t size() const { return 1; }
  /// Replaces each word by its total, modulo 2^64.
  virtual void sum_words(std::span<std::uint64_t> /*words*/) const {}
  virtual void max_words(std::span<std::uint64_t> /*words*/) const {}
  /// Sends parcel p to peer p, and returns all that were sent here, end to end.
  [[nodiscard]] virtual Words trade(std::vector<Words> parcels) const {
    return std::move(parcels.front());
  }
};

}  // namespace kinfill
