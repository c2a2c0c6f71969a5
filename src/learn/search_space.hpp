#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "learn/model.hpp"
#include "method/metric.hpp"

namespace kinfill::learn {

/// How the exact search is put to finding pools among the records.
class SearchSpace {
 public:
  explicit SearchSpace(const Model& model);

  /// The length of a record, or of a query.
  [[nodiscard]] std::size_t width() const { return metric_.factors().size(); }
  [[nodiscard]] const Metric& metric() const { return metric_; }
  /// How many rows a pool has. Beyond the donors, it gives each column's own metric a choice.
  [[nodiscard]] std::size_t pool_size() const;

  /// With a `focus`, it keeps only the columns that matter much for that one.
  void write_query(const double* row, std::optional<std::uint32_t> focus,
                   std::span<double> query) const;
  /// The column whose donors are a pool's rows, for a query that has a gap.
  [[nodiscard]] std::uint32_t column_for(std::size_t pool, std::span<const double> query) const;

 private:
  const Model* model_;
  std::vector<bool> compared_;
  Metric metric_{0};
};

}  // namespace kinfill::learn
