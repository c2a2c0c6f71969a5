#include "series/estimates.hpp"

#include <algorithm>
#include <bit>

#include "core/deal.hpp"
#include "core/parallel.hpp"

namespace kinfill::series {

Estimate Estimates::Row::operator[](std::size_t gap) const {
  const std::uint64_t second = words_[3 + 2 * gap];
  return {std::bit_cast<double>(words_[2 + 2 * gap]), static_cast<GapKind>(second),
          std::bit_cast<double>(second)};
}

void Estimates::Row::set(std::size_t gap, Estimate estimate) const {
  words_[2 + 2 * gap] = std::bit_cast<std::uint64_t>(estimate.value);
  words_[3 + 2 * gap] = std::bit_cast<std::uint64_t>(estimate.linear) >> 8 << 8 | estimate.kind;
}

Estimates::Estimates(const TimedRows& rows) {
  const TableView cells = rows.cells.view();
  std::size_t with_gaps = 0;
  for (std::size_t i = 0; i < cells.rows; ++i) {
    const std::size_t gaps = count_gaps(cells[i]);
    with_gaps += gaps > 0 ? 1 : 0;
    words_ += gaps > 0 ? Row::words_for(gaps) : 0;
  }
  rows_.reserve(with_gaps);
  std::uint64_t* next = pages_.emplace_back(words_).data();
  for (std::size_t i = 0; i < cells.rows; ++i) {
    const std::size_t gaps = count_gaps(cells[i]);
    if (gaps == 0) continue;
    next[0] = rows.numbers[i] << Row::kCountBits | gaps;
    next[1] = std::bit_cast<std::uint64_t>(rows.times[i]);
    const Row row = rows_.emplace_back(next);
    for (std::size_t gap = 0; gap < gaps; ++gap) row.set(gap, {});
    next += Row::words_for(gaps);
  }
}

void Estimates::sort_by_number() {
  const auto precedes = [](Row a, Row b) { return a.number() < b.number(); };
  if (!std::ranges::is_sorted(rows_, precedes)) parallel_sort(std::span(rows_), precedes);
}

void Estimates::move_to_fillers(const Collectives& comm, RowNumber first_row) {
  sort_by_number();
  if (comm.size() == 1) return;
  const std::vector firsts = comm.concatenate(std::span<const RowNumber>(&first_row, 1));
  std::vector<Range> parts(comm.size());
  std::uint64_t end = rows_.size();
  for (Rank r = comm.size(); r-- > 0; end = parts[r].begin) {
    const auto below = std::ranges::lower_bound(rows_, firsts[r], {}, &Row::number) - rows_.begin();
    parts[r] = {std::min<std::uint64_t>(below, end), end};
  }
  Estimates own;
  const auto pack = [&](std::size_t i, Collectives::Words& parcel) {
    std::ranges::copy(rows_[i].words(), std::back_inserter(parcel));
  };
  deal(comm, parts, words_, pack, [&](std::span<const std::uint64_t> words) {
    const std::span page = own.pages_.emplace_back(words.size()).span();
    std::ranges::copy(words, page.begin());
    own.words_ += words.size();
    for (std::size_t at = 0; at < page.size();)
      at += own.rows_.emplace_back(&page[at]).words().size();
  });
  *this = std::move(own);
  sort_by_number();
}

Estimates::Row Estimates::of(RowNumber number) const {
  return *std::ranges::lower_bound(rows_, number, {}, &Row::number);
}

}  // namespace kinfill::series
