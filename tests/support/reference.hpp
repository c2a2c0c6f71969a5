#pragma once

#include <gtest/gtest.h>

#include <span>

#include "kinfill/options.hpp"
#include "table/table.hpp"

namespace kinfill::testing {

/// The key of two rows, straight from its definition; NaN if they share no column.
[[nodiscard]] double reference_key(std::span<const double> a, std::span<const double> b);

struct Answer {
  Table filled;
  Tally tally;
};

/// The answer by brute force: for each gap, sort every training row. It shares only the exact sum
/// with the product.
[[nodiscard]] Answer reference_answer(TableView train, TableView input, const Options& options);

[[nodiscard]] ::testing::AssertionResult same_bits(TableView actual, TableView expected);

[[nodiscard]] Table copy_of(TableView table);

}  // namespace kinfill::testing
