#include "search/filters/fine_codes.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/parallel.hpp"
#include "method/key.hpp"

namespace kinfill::fine {
namespace {

constexpr double kFinerBy = 16;
static_assert(kFinerBy * product::kTopCode <= kTopCode);

}  // namespace

Donors::Donors(TableView table, product::Grid coarse)
    : grid_(std::move(coarse)), width_(padded(table.columns)), codes_(table.rows * width_) {
  parallel_for(table.rows, table.columns,
               [&](std::size_t row) { code_row(table[row], kDonorGap, &codes_[row * width_]); });
}

void Donors::code_row(std::span<const double> row, Code gap, Code* codes) const {
  const auto steps_to = grid_.steps_from_centre();
  const double* cells = row.data();
  const double gap_code = gap;
#pragma omp simd
  for (std::size_t j = 0; j < row.size(); ++j) {
    const double steps = steps_to(j, cells[j]) * kFinerBy;
    const double rounded = product::nearest_code(steps, kTopCode);
    codes[j] = static_cast<Code>(static_cast<int>(is_gap(steps) ? gap_code : rounded));
  }
  std::fill(codes + row.size(), codes + width_, gap);
}

double Donors::ceiling(double limit, std::size_t shared) const {
  const double root = std::sqrt(widened(limit)) * grid_.steps_per_unit * kFinerBy + 1;
  return root * root * static_cast<double>(shared) * kRelativeMargin;
}

}  // namespace kinfill::fine
