#include "stats/shared_sample.hpp"

#include <algorithm>
#include <bit>

#include "core/select.hpp"

namespace kinfill {

SharedSample::SharedSample(ShardView own, std::size_t count, std::span<const RowNumber> left_out,
                           const Collectives& comm)
    : cells_(own.cells), comm_(comm) {
  const RowNumber first = first_unnumbered(own, comm);
  const RowNumber total = comm.sum(RowNumber{cells_.rows});

  count = std::min<RowNumber>(count, total);
  for (std::size_t i = 0; i < count; ++i) {
    const RowNumber number = sample_place(i, count, total);
    if (std::ranges::binary_search(left_out, number)) continue;
    // Below `first` this wraps, to a number that no shard has.
    if (const auto row = own.find(number - first)) held_.push_back({size_, *row});
    ++size_;
  }
}

Table SharedSample::gather(std::span<const std::uint32_t> columns) const {
  // One rank has each cell, and the others add zeros to its bits.
  Buffer<std::uint64_t> words(size_ * columns.size());
  for (const auto [place, row] : held_) {
    for (std::size_t j = 0; j < columns.size(); ++j)
      words[place * columns.size() + j] = std::bit_cast<std::uint64_t>(cells_[row][columns[j]]);
  }
  comm_.sum_words(words.span());
  Table sample(size_, columns.size());
  std::ranges::transform(words.span(), sample.span().data,
                         [](std::uint64_t word) { return std::bit_cast<double>(word); });
  return sample;
}

}  // namespace kinfill
