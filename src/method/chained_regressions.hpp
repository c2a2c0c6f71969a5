#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "method/predictor.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill {

/// scikit-learn's IterativeImputer, with its defaults. Gaps start at their columns' means. Then, in
/// each of up to ten rounds, each column of numbers in turn is regressed on the others, and its
/// gaps are filled again.
class ChainedRegressions final : public Predictor {
 public:
  /// Why there can be none for such columns; empty if there can.
  [[nodiscard]] static std::string objection(std::span<const Role> roles);
  /// Whether sums of products could overflow, in which case it is refused.
  [[nodiscard]] static bool is_too_large(const Extremes& extremes);
  /// What fitting takes on a rank with this many rows, at most.
  [[nodiscard]] static std::uint64_t bytes_for(RowNumber rows, std::size_t columns);

  /// As `fit_predictor` and `load_predictor` describe.
  ChainedRegressions(ShardView train, std::span<const Role> roles, const Collectives& comm,
                     std::span<const RowNumber> left_out, const std::function<void()>& tick);
  ChainedRegressions(std::span<const Role> roles, MessageReader& reader);

  /// Takes a row through the same steps as the training rows went.
  void complete(std::span<double> row) const override;
  void save(MessageWriter& writer) const override;

 private:
  class Fitting;

  std::vector<std::uint32_t> columns_;  ///< In the order of their turns: the fewest gaps first.
  std::vector<double> means_;
  /// For each round and turn, a slope for each column less its mean, and then a constant.
  std::vector<double> steps_;
};

}  // namespace kinfill
