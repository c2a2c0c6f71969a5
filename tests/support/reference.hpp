#pragma once

#include <gtest/gtest.h>

#include <span>
#include <vector>

#include "core/select.hpp"
#include "impute/local_index.hpp"
#include "support/random_tables.hpp"

namespace kinfill::testing {

/// The method, straight from its definition and by brute force. It shares only the exact sum, and
/// the cells of categories, with the product.
class Reference {
 public:
  explicit Reference(const Problem& problem);

  /// NaN if `donor` may not lend to `query`.
  [[nodiscard]] double key(std::span<const double> query, std::span<const double> donor) const;
  [[nodiscard]] double fallback(std::span<const double> query, std::size_t column) const;

 private:
  const Problem& problem_;
  std::vector<double> factors_;
};

struct Answer {
  Table filled;
  Tally tally;
};

/// For each gap of `input`, it sorts every training row.
[[nodiscard]] Answer reference_answer(const Problem& problem, TableView input);

[[nodiscard]] ::testing::AssertionResult same_bits(TableView actual, TableView expected);

/// Expects one process to give `answer` for the problem's input.
Work expect_answer(const Problem& problem, const Answer& answer, const Backend& backend,
                   std::size_t wave_bytes = LocalIndex::kUsualWaveBytes);

}  // namespace kinfill::testing
