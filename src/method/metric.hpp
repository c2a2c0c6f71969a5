#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "method/key.hpp"
#include "method/role.hpp"

namespace kinfill {

/// How two rows are compared, and which may lend to which.
///
/// Cells stay in their own units. A scale multiplies their difference, which keeps equal
/// differences equal and loses nothing to a large offset.
///
/// Counts of shared columns, here and in the search, include the group column.
class Metric {
 public:
  /// Plain numbers, unscaled.
  explicit Metric(std::size_t columns) : Metric(Roles(columns), {}, 0) {}
  /// `factors` is empty, or has one for each column; only those of numbers count.
  Metric(std::span<const Role> roles, std::span<const double> factors, double min_shared);

  /// A column adds at least the square of its difference times this to a key.
  [[nodiscard]] std::span<const double> factors() const { return factors_; }

  [[nodiscard]] bool is_category(std::size_t column) const {
    return !caps_.empty() && caps_[column] == 1;
  }

  [[nodiscard]] const std::optional<std::uint32_t>& group_column() const { return group_column_; }
  [[nodiscard]] std::uint32_t group_of(std::span<const double> row) const {
    return group_column_ ? static_cast<std::uint32_t>(row[*group_column_]) : 0;
  }

  /// Whether one shared column may be too few.
  [[nodiscard]] bool demands_shared() const { return min_shared_ > 0; }
  /// The fewest columns that a donor must share with a query that observes this many.
  [[nodiscard]] std::size_t least_shared(std::size_t observed) const;

  /// The key of two rows of one group that share `shared` columns, which is enough.
  [[nodiscard, gnu::always_inline]] double key(std::span<const double> a, std::span<const double> b,
                                               std::size_t shared) const {
    if (caps_.empty()) return sum_of_squares(a, b) / static_cast<double>(shared);
    const auto square = [&](std::size_t j) __attribute__((always_inline)) {
      const double difference = (a[j] - b[j]) * key_factors_[j];
      return std::min(difference * difference, caps_[j]);
    };
    return sum_in_order(a.size(), square) / static_cast<double>(shared - uncounted());
  }

  [[nodiscard]] double distance(double key) const {
    return std::sqrt(static_cast<double>(factors_.size() - uncounted()) * key);
  }

 private:
  [[nodiscard]] std::size_t uncounted() const { return group_column_ ? 1 : 0; }

  std::optional<std::uint32_t> group_column_;
  double min_shared_;
  /// Holds the three spans below. Copies share it, since a table may have a million columns.
  std::shared_ptr<const std::vector<double>> storage_;
  std::span<const double> factors_;
  // One formula serves every role: a category's difference is blown up, and then capped at 1.
  // Both are empty for plain numbers.
  std::span<const double> key_factors_;
  std::span<const double> caps_;
};

}  // namespace kinfill
