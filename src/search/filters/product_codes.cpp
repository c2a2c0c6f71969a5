#include "search/filters/product_codes.hpp"

#include <algorithm>
#include <array>

#include "core/parallel.hpp"
#include "method/key.hpp"

namespace kinfill::product {

double code_row(std::span<const double> row, const Grid& grid, std::int8_t* __restrict codes) {
  const auto steps_to = grid.steps_from_centre();
  const double* cells = row.data();
  double moved = 0;
#pragma omp simd reduction(+ : moved)
  for (std::size_t j = 0; j < row.size(); ++j) {
    const double steps = steps_to(j, cells[j]);
    const double rounded = nearest_code(steps, kTopCode);
    const double error = clamped(steps, kTopCode) - rounded;
    moved += error * error;
    codes[j] = static_cast<std::int8_t>(static_cast<int>(is_gap(steps) ? kGapCode : rounded));
  }
  constexpr double kForRoundingHere = 1e-9;
  return std::sqrt(moved) + kForRoundingHere;
}

namespace {

/// Returns the largest rounding error of a row.
double pack(const LeafCodes& codes, const Leaf& leaf, TableView table,
            std::span<const std::uint32_t> order, const Grid& grid) {
  const std::size_t rows = codes.rows;
  const std::size_t half = rows / 2;
  double error = 0;
  std::vector<std::int8_t> cells(rows * table.columns);
  for (std::size_t lane = 0; lane < rows; ++lane) {
    const auto row = table[leaf.members[std::min(lane, leaf.members.size() - 1)]];
    error = std::max(error, code_row(row, grid, &cells[lane * table.columns]));
  }

  std::array<Lane, kLeafRows> norms{};
  std::array<std::int16_t, kLeafRows> column{};
  for (std::size_t place = 0; place < order.size(); ++place) {
    for (std::size_t lane = 0; lane < rows; ++lane) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): codes are small numbers, not characters.
      column[lane] = cells[lane * table.columns + order[place]];
    }
    Lane* section = codes.sections + place / kSectionColumns * kSectionSize * half;
    Lane* pair = section + kPairsAt * half + place / 2 % 4 * rows;
    Lane* gap_bits = section + (kGapBitsAt + place / 4 % 2) * half;
    Lane* squares = codes.squares + place * rows;
    const Lane byte = place % 2 == 0 ? 1 : 256;
    const auto bit = static_cast<Lane>(1 << place % 4);
    for (std::size_t lane = 0; lane < rows; ++lane) {
      const std::int16_t y = column[lane] == kGapCode ? std::int16_t{0} : column[lane];
      pair[lane] |= static_cast<Lane>((y & 0xFF) * byte);
      squares[lane] = static_cast<Lane>(y * y) / 2;
      norms[lane] += static_cast<Lane>(squares[lane] - kTopCode * y);
    }
    for (std::size_t lane = 0; lane < half; ++lane) {
      const int both =
          (column[lane] == kGapCode ? 1 : 0) | (column[lane + half] == kGapCode ? 256 : 0);
      gap_bits[lane] |= static_cast<Lane>(both * bit);
    }
    if ((place + 1) % kSectionColumns == 0 || place + 1 == order.size()) {
      std::copy_n(norms.begin(), rows, codes.norms + (place / kSectionColumns + 1) * rows);
    }
  }
  return error;
}

}  // namespace

Grid::Grid(const ColumnOrder& order) : centres(order.size()) {
  constexpr double kDeviationsCovered = 4.2;
  constexpr double kTypicalStageSum = 28000;  // Under half a lane, so that few sums wrap.
  constexpr double kVarianceOverSquaredDeviation = 1.57;
  double widest = 0;
  double stage_sum = 0;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const Spread& spread = order.spread_at(place);
    centres[order.all()[place]] = spread.mean;
    if (place < order.outsized().size()) continue;
    widest = std::max(widest, spread.deviation);
    if (place < kStageColumns) {
      stage_sum += kVarianceOverSquaredDeviation * spread.weight() * spread.observed;
    }
  }
  steps_per_unit = 1 / std::max({widest * kDeviationsCovered / kTopCode,
                                 std::sqrt(stage_sum / kTypicalStageSum), kLeastUnit});
  for (const double factor : order.metric().factors()) scales.push_back(factor * steps_per_unit);
  for (const std::uint32_t column : order.categories()) scales[column] = 0;
}

Donors::Donors(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order)
    : grid_(order), codes_(leaves.size()) {
  const std::size_t sections = sections_in(order.numbers().size());
  const std::size_t squares_at = sections * kSectionSize / 2;
  const std::size_t norms_at = squares_at + order.numbers().size();
  const std::size_t lanes_per_row = norms_at + sections + 1;
  std::vector<std::size_t> first_row{0};
  for (const Leaf& leaf : leaves) {
    codes_[leaf.number].rows = round_up(leaf.members.size(), 2 * kBlockRows);
    first_row.push_back(first_row.back() + codes_[leaf.number].rows);
  }
  lanes_ = Buffer<Lane>(first_row.back() * lanes_per_row);

  std::vector<double> errors(leaves.size());
  parallel_for(leaves.size(), kLeafRows * table.columns, [&](std::size_t i) {
    LeafCodes& codes = codes_[i];
    codes.sections = &lanes_[first_row[i] * lanes_per_row];
    codes.squares = codes.sections + squares_at * codes.rows;
    codes.norms = codes.sections + norms_at * codes.rows;
    errors[i] = pack(codes, leaves[i], table, order.numbers(), grid_);
  });
  for (const double error : errors) error_ = std::max(error_, error);
}

}  // namespace kinfill::product
