#include "support/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "table/exact_sum.hpp"

namespace kinfill::testing {
namespace {

double average(TableView train, std::span<const double> keys, std::span<const std::size_t> donors,
               std::size_t column, Weights weights) {
  const auto distance = [&](std::size_t row) {
    return std::sqrt(static_cast<double>(train.columns) * keys[row]);
  };
  double sum = 0;
  double total = 0;
  for (const std::size_t row : donors) {
    double weight = 1;
    if (weights == Weights::distance && keys[donors[0]] > 0) {
      weight = distance(donors[0]) / distance(row);
    } else if (weights == Weights::distance && keys[row] > 0) {
      break;
    }
    sum += weight * train[row][column];
    total += weight;
  }
  return sum / total;
}

double mean_of(TableView train, std::size_t column) {
  ExactSum sum;
  for (std::size_t row = 0; row < train.rows; ++row) sum.add(train[row][column]);
  return sum.mean();
}

void fill_row(TableView train, std::span<const double> query, const Options& options,
              std::span<double> filled, Tally& tally) {
  std::vector<double> keys(train.rows);
  std::vector<std::size_t> nearest_first;
  for (std::size_t row = 0; row < train.rows; ++row) {
    keys[row] = reference_key(query, train[row]);
    if (!is_gap(keys[row])) nearest_first.push_back(row);
  }
  std::stable_sort(nearest_first.begin(), nearest_first.end(),
                   [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });

  for (std::size_t column = 0; column < query.size(); ++column) {
    if (!is_gap(query[column])) continue;
    std::vector<std::size_t> donors;
    for (const std::size_t row : nearest_first) {
      if (donors.size() == options.neighbors) break;
      if (!is_gap(train[row][column])) donors.push_back(row);
    }
    if (!donors.empty()) {
      filled[column] = average(train, keys, donors, column, options.weights);
      ++tally.from_donors;
    } else if (const double mean = mean_of(train, column); !is_gap(mean)) {
      filled[column] = mean;
      ++tally.from_mean;
    } else {
      ++tally.left_missing;
    }
  }
}

}  // namespace

double reference_key(std::span<const double> a, std::span<const double> b) {
  const std::size_t grouped = a.size() / 8 * 8;
  double shared = 0;
  const auto add = [&](double& sum, std::size_t j) {
    if (is_gap(a[j]) || is_gap(b[j])) return;
    sum += (a[j] - b[j]) * (a[j] - b[j]);
    ++shared;
  };
  std::array<double, 8> sums{};
  for (std::size_t j = 0; j < grouped; ++j) add(sums[j % 8], j);
  for (std::size_t half = 4; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  for (std::size_t j = grouped; j < a.size(); ++j) add(sums[0], j);
  return shared == 0 ? kGap : sums[0] / shared;
}

Answer reference_answer(TableView train, TableView input, const Options& options) {
  Answer answer{copy_of(input), {}};
  for (std::size_t row = 0; row < input.rows; ++row) {
    if (count_gaps(input[row]) == 0) continue;
    fill_row(train, input[row], options, answer.filled.span()[row], answer.tally);
  }
  return answer;
}

::testing::AssertionResult same_bits(TableView actual, TableView expected) {
  if (actual.rows != expected.rows || actual.columns != expected.columns) {
    return ::testing::AssertionFailure() << "the shapes differ";
  }
  for (std::size_t i = 0; i < actual.cells().size(); ++i) {
    const double got = actual.cells()[i];
    const double wanted = expected.cells()[i];
    if (std::bit_cast<std::uint64_t>(got) == std::bit_cast<std::uint64_t>(wanted)) continue;
    return ::testing::AssertionFailure()
           << fmt::format("row {}, column {} is {}, not {}", i / actual.columns, i % actual.columns,
                          got, wanted);
  }
  return ::testing::AssertionSuccess();
}

Table copy_of(TableView table) {
  Table copy(table.rows, table.columns);
  std::ranges::copy(table.cells(), copy.span().data);
  return copy;
}

}  // namespace kinfill::testing
