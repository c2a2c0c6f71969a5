#pragma once

#include <concepts>
#include <cstddef>
#include <span>

namespace kinfill {

/// Row-major cells that somebody else owns. A gap is NaN.
template <class Cell>
struct Rows {
  Cell* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::span<Cell> operator[](std::size_t row) const {
    return {data + row * columns, columns};
  }
  [[nodiscard]] std::span<Cell> cells() const { return {data, rows * columns}; }
  [[nodiscard]] Rows slice(std::size_t first, std::size_t count) const {
    return {data + first * columns, count, columns};
  }
  /// Adds const, as std::span does.
  template <std::same_as<const Cell> Constant>
  operator Rows<Constant>() const {  // NOLINT(google-explicit-constructor)
    return {data, rows, columns};
  }
};

using TableView = Rows<const double>;
using TableSpan = Rows<double>;

}  // namespace kinfill
