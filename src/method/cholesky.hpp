#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "kinfill/rows.hpp"
#include "method/dot.hpp"

namespace kinfill {

/// Solves small positive definite systems, as L D Lᵀ.
///
/// LAPACK would choose its order of operations by the CPU, and a fill's bits with it. Here every
/// inner loop adds a multiple of one row to another, which vectors of any width do alike.
class Cholesky {
 public:
  /// Takes the matrix from `entry(i, j)`, for `j >= i`.
  template <class Entry>
  void factor(std::size_t size, const Entry& entry) {
    size_ = size;
    cells_.resize(size * size);
    const TableSpan a{cells_.data(), size, size};
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = i; j < size; ++j) a[i][j] = entry(i, j);
    }
    for (std::size_t k = 0; k < size; ++k) {
      for (std::size_t i = k + 1; i < size; ++i) {
        a[i][k] = a[k][i] / a[k][k];
        subtract(a[i].subspan(i), a[i][k], a[k].subspan(i));
      }
    }
  }

  /// Turns a right-hand side into the solution.
  void solve(std::span<double> x) const {
    const TableView a{cells_.data(), size_, size_};
    for (std::size_t k = 0; k < size_; ++k) {
      if (x[k] == 0) continue;
      x[k] /= a[k][k];
      subtract(x.subspan(k + 1), x[k], a[k].subspan(k + 1));
    }
    for (std::size_t k = size_; k-- > 1;) subtract(x.first(k), x[k], a[k]);
  }

  void invert(TableSpan inverse) const {
    std::ranges::fill(inverse.cells(), 0);
    for (std::size_t i = 0; i < size_; ++i) {
      inverse[i][i] = 1;
      solve(inverse[i]);
    }
  }

  /// The sum of the inverse's diagonal.
  [[nodiscard]] double trace_of_inverse() const {
    const TableView a{cells_.data(), size_, size_};
    std::vector<double> cells(cells_.size());
    const TableSpan inverse{cells.data(), size_, size_};  // Of L.
    double trace = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      inverse[i][i] = 1;
      for (std::size_t k = 0; k < i; ++k) subtract(inverse[i].first(k + 1), a[i][k], inverse[k]);
      trace += dot(inverse[i].first(i + 1), inverse[i]) / a[i][i];
    }
    return trace;
  }

 private:
  static void subtract(std::span<double> from, double multiple, std::span<const double> row) {
#pragma omp simd
    for (std::size_t j = 0; j < from.size(); ++j) from[j] -= multiple * row[j];
  }

  std::size_t size_ = 0;
  std::vector<double> cells_;  ///< L below the diagonal, and D Lᵀ on and above it.
};

}  // namespace kinfill
