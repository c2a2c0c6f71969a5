#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/wire.hpp"
#include "learn/kernels/kernels.hpp"

namespace kinfill::learn {

void put_lanes(MessageWriter& writer, std::span<const Lanes> lanes);
/// Throws std::out_of_range if there are none.
[[nodiscard]] std::vector<Lanes> get_lanes(MessageReader& reader);

/// A mixture of normal distributions over encoded rows, with full covariances.
class Mixture {
 public:
  explicit Mixture(std::vector<Components> parts) : parts_(std::move(parts)) {}
  /// Throws std::out_of_range for anything that `save` would not have written.
  explicit Mixture(MessageReader& reader);
  void save(MessageWriter& writer) const;

  [[nodiscard]] std::span<const Components> parts() const { return parts_; }
  [[nodiscard]] std::size_t inputs() const { return parts_.front().means.size(); }
  /// The square of one input's slope against another, with the rest held, averaged over components.
  [[nodiscard]] double squared_slope(std::size_t of, std::size_t against) const;

 private:
  std::vector<Components> parts_;
};

}  // namespace kinfill::learn
