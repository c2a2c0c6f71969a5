#include "core/select.hpp"

#include <algorithm>
#include <numeric>

#include "core/bits.hpp"
#include "core/parallel.hpp"

namespace kinfill {

std::vector<std::uint32_t> numbers_below(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::vector<std::uint32_t> shuffled(std::size_t count, Random& random) {
  std::vector<std::uint32_t> numbers = numbers_below(count);
  for (std::size_t left = count; left > 1; --left)
    std::swap(numbers[left - 1], numbers[random.next() % left]);
  return numbers;
}

std::vector<LocalRow> rows_with_gaps(const GapMask& gaps, std::size_t fewest, std::size_t most) {
  Buffer<bool> wanted(gaps.rows());
  parallel_for(gaps.rows(), 4, [&](std::size_t row) {
    const std::size_t count = bits::count(gaps[row]);
    wanted[row] = count >= fewest && count <= most;
  });
  std::vector<LocalRow> rows(static_cast<std::size_t>(std::ranges::count(wanted.span(), true)));
  for (std::size_t row = 0, next = 0; next < rows.size(); ++row) {
    rows[next] = static_cast<LocalRow>(row);
    next += wanted[row] ? 1 : 0;
  }
  return rows;
}

std::vector<LocalRow> sample_of(std::span<const LocalRow> rows, std::size_t count) {
  std::vector<LocalRow> sample(count);
  for (std::size_t i = 0; i < count; ++i) sample[i] = rows[sample_place(i, count, rows.size())];
  return sample;
}

Table copy_of(TableView table) {
  Table copy(table.rows, table.columns);
  parallel_pieces(table.cells().size(), 2 * kMiB / sizeof(double), [&](Range piece) {
    std::ranges::copy(table.cells().subspan(piece.begin, piece.size()),
                      copy.span().data + piece.begin);
  });
  return copy;
}

Table sample_rows(TableView table, std::size_t count) {
  count = std::min(count, table.rows);
  Table sample(count, table.columns);
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::copy(table[sample_place(i, count, table.rows)], sample.span()[i].begin());
  }
  return sample;
}

}  // namespace kinfill
