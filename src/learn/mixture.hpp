#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "core/wire.hpp"
#include "kinfill/rows.hpp"
#include "learn/kernels/kernels.hpp"

namespace kinfill::learn {

/// A mixture of normal distributions over encoded rows, with full covariances.
class Mixture {
 public:
  struct Settings {
    std::size_t parts = 1;       ///< Of eight components each.
    std::size_t batch_rows = 0;  ///< For each pass but the last two, which take `final_rows`.
    std::size_t final_rows = 0;
    CovariancePrior prior;
  };

  /// Fits it by expectation-maximisation, from components at random rows. Calls `tick` often.
  Mixture(Rows<const float> rows, const Settings& settings, Random random, const Kernels& kernels,
          const std::function<void()>& tick);
  /// Throws std::out_of_range for anything that `save` would not have written.
  explicit Mixture(MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// About how many passes over `batch_rows` a fit takes.
  static constexpr std::size_t kPasses = 20;

  [[nodiscard]] std::span<const Components> parts() const { return parts_; }
  [[nodiscard]] std::size_t inputs() const { return parts_.front().means.size(); }
  /// The square of one input's slope against another, with the rest held, averaged over components.
  [[nodiscard]] double squared_slope(std::size_t of, std::size_t against) const;

 private:
  std::vector<Components> parts_;
};

}  // namespace kinfill::learn
