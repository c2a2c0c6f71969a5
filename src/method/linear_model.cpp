// The model is fitted by expectation-maximisation, as a chain of ridge regressions: each column on
// those before it. A row counts only up to its last observed column. So a column that is nearly all
// gaps learns from the rows that have it, and is not held back by the model's own guesses for the
// rest.

#include "method/linear_model.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "method/cholesky.hpp"
#include "method/dot.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kPasses = 8;

/// The distribution of one row's gaps, given its other cells.
class Conditional {
 public:
  /// Takes up a row, and gives each gap its mean.
  void complete(TableView precision, std::span<double> row) {
    gaps_.clear();
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (!is_gap(row[j])) continue;
      gaps_.push_back(j);
      row[j] = 0;
    }
    values_.clear();
    for (const std::size_t j : gaps_) values_.push_back(-dot(precision[j], row));
    system_.factor(gaps_.size(),
                   [&](std::size_t a, std::size_t b) { return precision[gaps_[a]][gaps_[b]]; });
    system_.solve(values_);
    for (std::size_t a = 0; a < gaps_.size(); ++a) row[gaps_[a]] = values_[a];
  }

  /// Adds the gaps' covariance to a lower triangle, as far as that reaches.
  void add_covariance(TableSpan sums) {
    for (std::size_t a = 0; a < gaps_.size() && gaps_[a] < sums.rows; ++a) {
      std::ranges::fill(values_, 0);
      values_[a] = 1;
      system_.solve(values_);
      for (std::size_t b = 0; b <= a; ++b) sums[gaps_[a]][gaps_[b]] += values_[b];
    }
  }

 private:
  std::vector<std::size_t> gaps_;
  std::vector<double> values_;
  Cholesky system_;
};

/// Rows that end at one column. Each is summed by one thread, so the threads change no bit.
struct Band {
  std::size_t width;  ///< Up to and including that column.
  std::vector<std::size_t> rows;
  Table products;  ///< A lower triangle of expected sums.
};

/// The widest come first.
std::vector<Band> make_bands(TableView sample) {
  constexpr std::size_t kMostRows = 256;
  std::vector<std::vector<std::size_t>> by_width(sample.columns + 1);
  for (std::size_t row = 0; row < sample.rows; ++row) {
    std::size_t width = sample.columns;
    while (is_gap(sample[row][width - 1])) --width;
    by_width[width].push_back(row);
  }
  std::vector<Band> bands;
  for (std::size_t width = sample.columns; width > 1; --width) {
    for (std::size_t i = 0; i < by_width[width].size(); ++i) {
      if (i % kMostRows == 0) bands.push_back({width, {}, Table(width, width)});
      bands.back().rows.push_back(by_width[width][i]);
    }
  }
  return bands;
}

void sum_products(TableView sample, TableView precision, Band& band) {
  constexpr std::size_t kAtOnce = 4;  // Each sum is loaded and stored once for this many rows.
  const TableSpan sums = band.products.span();
  std::ranges::fill(sums.cells(), 0);
  Conditional conditional;
  Table completed(kAtOnce, sample.columns);
  const TableSpan x = completed.span();
  for (Range rest{0, band.rows.size()}; !rest.empty();) {
    const Range some = rest.take(kAtOnce);
    std::ranges::fill(x.slice(some.size(), kAtOnce - some.size()).cells(), 0);
    for (std::size_t r = 0; r < some.size(); ++r) {
      std::ranges::copy(sample[band.rows[some.begin + r]], x[r].begin());
      conditional.complete(precision, x[r]);
      conditional.add_covariance(sums);
    }
    for (std::size_t i = 0; i < band.width; ++i) {
      const std::array at{x[0][i], x[1][i], x[2][i], x[3][i]};
#pragma omp simd
      for (std::size_t j = 0; j <= i; ++j)
        sums[i][j] += (at[0] * x[0][j] + at[1] * x[1][j]) + (at[2] * x[2][j] + at[3] * x[3][j]);
    }
  }
}

/// Makes each band's sums include those of the bands before it.
void accumulate(std::span<Band> bands) {
  for (std::size_t b = 1; b < bands.size(); ++b) {
    const TableSpan sums = bands[b].products.span();
    for (std::size_t i = 0; i < sums.rows; ++i) {
      for (std::size_t j = 0; j <= i; ++j) sums[i][j] += bands[b - 1].products.view()[i][j];
    }
  }
}

/// One column's regression on those before it.
struct Link {
  std::vector<double> residual;  ///< The coefficients that give it; the column's own is 1.
  double variance = 1;
  /// The slopes' squares over the variance, as last found; at first, typical of real tables. The
  /// less it is, the more the slopes shrink.
  double signal_to_noise = 2.5;

  void fit(TableView sums, std::size_t column) {
    // These keep every system solvable, even if columns are exactly related, or not at all.
    constexpr double kLeastRidge = 1e-6;
    constexpr double kLeastVariance = 1e-8;
    constexpr double kLeastSignal = 1e-6;
    const double rows = sums[0][0];
    const auto slopes = static_cast<double>(column - 1);
    // Half of Hoerl, Kennard and Baldwin's ridge. With few rows for the slopes, a close fit is no
    // proof of a signal, hence the lower limit.
    const double ridge =
        kLeastRidge + slopes * std::max(0.5 / signal_to_noise, 0.5 * slopes / rows);
    Cholesky system;
    system.factor(column, [&](std::size_t i, std::size_t j) {
      return sums[j][i] + (i == j && i > 0 ? ridge : 0);
    });
    residual.clear();
    for (const double product : sums[column].first(column)) residual.push_back(-product);
    system.solve(residual);
    const auto found = std::span<const double>(residual).subspan(1);
    const double signal = dot(found, found);
    residual.push_back(1);
    variance = std::max(kLeastVariance, dot(residual, sums[column]) / rows);
    signal_to_noise = std::max(kLeastSignal, signal / variance);
  }
};

void assemble(std::span<const Link> links, TableSpan precision) {
  parallel_for(precision.rows, precision.cells().size(), [&](std::size_t i) {
    std::ranges::fill(precision[i], 0);
    for (const Link& link : links.subspan(std::max<std::size_t>(i, 1))) {
      const double weight = link.residual[i] / link.variance;
      for (std::size_t j = 0; j < link.residual.size(); ++j)
        precision[i][j] += weight * link.residual[j];
    }
  });
}

}  // namespace

LinearModel::LinearModel(TableView sample) : precision_(sample.columns, sample.columns) {
  for (std::size_t j = 1; j < sample.columns; ++j) precision_.span()[j][j] = 1;
  std::vector<Band> bands = make_bands(sample);
  std::vector<Link> links(sample.columns);  // The constant's is not used.
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    parallel_for(bands.size(), sample.cells().size(),
                 [&](std::size_t b) { sum_products(sample, precision_.view(), bands[b]); });
    accumulate(bands);
    parallel_for(sample.columns - 1, precision_.view().cells().size(), [&](std::size_t i) {
      const std::size_t column = i + 1;
      const auto past = std::ranges::partition_point(
          bands, [&](const Band& band) { return band.width > column; });
      links[column].fit(std::prev(past)->products.view(), column);
    });
    assemble(links, precision_.span());
  }
}

LinearModel LinearModel::with_precision(TableView precision) {
  LinearModel model;
  model.precision_ = copy_of(precision);
  return model;
}

void LinearModel::complete(std::span<double> row) const {
  thread_local Conditional conditional;
  conditional.complete(precision_.view(), row);
}

}  // namespace kinfill
