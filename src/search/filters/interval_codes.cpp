#include "search/filters/interval_codes.hpp"

#include <algorithm>
#include <limits>

#include "core/parallel.hpp"
#include "method/key.hpp"
#include "search/filters/grid.hpp"

namespace kinfill::interval {
namespace {

double& at_place(PairValues* values, std::size_t place) {
  PairValues& group = values[place / 2 / PairValues::kPairs];
  return (place % 2 == 0 ? group.even : group.odd)[place / 2 % PairValues::kPairs];
}

void pack(LeafCodes& codes, const Leaf& leaf, TableView table, const ColumnOrder& order,
          double least_step) {
  const auto factors = order.metric().factors();
  const double largest_sum =
      std::ldexp(std::numeric_limits<Lane>::max(), stage_shift(table.columns));
  const LeafGrid grid = fit_grid(table, leaf.members, order, kTopCode, largest_sum, least_step);
  codes.steps_per_unit = 1 / grid.step;

  // Each cell's low code and, in the byte above it, its high one.
  const std::size_t rows = leaf.members.size();
  std::vector<Lane> cells(rows * table.columns);
  for (std::size_t lane = 0; lane < rows; ++lane) {
    const auto row = table[leaf.members[lane]];
    for (std::size_t j = 0; j < row.size(); ++j) {
      const double steps = (row[j] - grid.origins[j]) * (factors[j] * codes.steps_per_unit) + 0.5;
      const int code = static_cast<int>(std::min(std::max(0.0, steps), double{kTopCode}));
      cells[lane * row.size() + j] = static_cast<Lane>(is_gap(row[j]) ? 0xFF00 : code * 257 + 256);
    }
  }

  for (std::size_t place = 0; place < order.numbers().size(); ++place) {
    const std::uint32_t column = order.numbers()[place];
    const std::size_t pair = place / 2;
    at_place(codes.origins, place) = grid.origins[column];
    bits::add(codes.pairs, pair, bits::any(leaf.observers[column]));

    Lane* low = codes.lanes + pair * 2 * codes.rows;
    Lane* high = low + codes.rows;
    const unsigned shift = place % 2 * 8;
    for (std::size_t lane = 0; lane < rows; ++lane) {
      const Lane cell = cells[lane * table.columns + column];
      low[lane] |= static_cast<Lane>((cell & 0xFF) << shift);
      high[lane] |= static_cast<Lane>(cell >> 8 << shift);
    }
    for (Lane* lanes : {low, high}) std::fill(lanes + rows, lanes + codes.rows, lanes[rows - 1]);
  }
}

}  // namespace

Donors::Layer::Layer(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order,
                     double least_step)
    : codes(leaves.size()) {
  const std::size_t columns = order.numbers().size();
  const std::size_t groups = groups_in(columns);
  const std::size_t lanes_per_row = 2 * pairs_in(columns);
  const std::size_t words = bits::words_for(pairs_in(columns));
  std::vector<std::size_t> first_row{0};
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    codes[i].rows = round_up(leaves[i].members.size(), kBlockRows);
    first_row.push_back(first_row.back() + codes[i].rows);
  }
  origins = Buffer<PairValues>(leaves.size() * groups);
  lanes = Buffer<Lane>(first_row.back() * lanes_per_row);
  pairs = Buffer<bits::Word>(leaves.size() * words);

  parallel_for(leaves.size(), kLeafRows * table.columns, [&](std::size_t i) {
    codes[i].origins = origins.data() + i * groups;
    codes[i].lanes = lanes.data() + first_row[i] * lanes_per_row;
    codes[i].pairs = pairs.data() + i * words;
    pack(codes[i], leaves[i], table, order, least_step);
  });
}

Donors::Donors(std::span<const Leaf> leaves, TableView table, const ColumnOrder& order)
    : factors_(groups_in(table.columns)), own_(leaves, table, order, kLeastUnit) {
  for (std::size_t place = 0; place < order.numbers().size(); ++place) {
    at_place(factors_.data(), place) = order.metric().factors()[order.numbers()[place]];
  }
  if (leaves.empty() || table.columns < kLeastColumnsForCoarse) return;
  std::vector<double> steps;
  for (const LeafCodes& codes : own_.codes) steps.push_back(1 / codes.steps_per_unit);
  const auto loose = steps.begin() + static_cast<std::ptrdiff_t>(steps.size() * 9 / 10);
  std::ranges::nth_element(steps, loose);

  constexpr double kTighterBy = 4;
  std::vector<Leaf> tight;
  std::ranges::copy_if(leaves, std::back_inserter(tight), [&](const Leaf& leaf) {
    return own_.codes[leaf.number].steps_per_unit * *loose > kTighterBy;
  });
  coarse_ = Layer(tight, table, order, *loose);
  for (std::size_t i = 0; i < tight.size(); ++i) {
    own_.codes[tight[i].number].coarse = &coarse_.codes[i];
  }
}

void Query::assign(std::span<const double> row, const ColumnOrder& order) {
  constexpr std::uint64_t kEvenBits = 0x00FF'00FF'00FF'00FF;
  const auto columns = order.numbers();
  groups.resize(groups_in(columns.size()));
  pairs.assign(bits::words_for(pairs_in(columns.size())), 0);
  for (std::size_t pair = 0; pair < pairs_in(columns.size()); ++pair) {
    const double even = row[columns[2 * pair]];
    const double odd = 2 * pair + 1 < columns.size() ? row[columns[2 * pair + 1]] : kGap;
    Group& group = groups[pair / PairValues::kPairs];
    const std::size_t i = pair % PairValues::kPairs;
    group.values.even[i] = is_gap(even) ? 0 : even;
    group.values.odd[i] = is_gap(odd) ? 0 : odd;
    group.gap_bits[i] = (is_gap(even) ? kEvenBits : 0) | (is_gap(odd) ? ~kEvenBits : 0);
    bits::add(pairs.data(), pair, ~group.gap_bits[i] != 0);
  }
}

}  // namespace kinfill::interval
