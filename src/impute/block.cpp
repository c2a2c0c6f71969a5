#include "impute/block.hpp"

#include <mutex>
#include <numeric>
#include <vector>

#include "method/fill.hpp"
#include "table/duplicates.hpp"
#include "table/parallel.hpp"
#include "table/select.hpp"

namespace kinfill {
namespace {

/// The fills for a block's distinct incomplete rows, one after another. They are kept apart from
/// the block until the end, since a row's gaps may span waves and must look alike to each.
class Fills {
 public:
  explicit Fills(TableView block)
      : rows_(rows_with_gaps(block, 1, block.columns)),
        group_(group_duplicates(block, rows_)),
        first_(rows_.size() + 1) {
    parallel_for(rows_.size(), block.columns, [&](std::size_t i) {
      first_[i + 1] = group_[i] == i ? count_gaps(block[rows_[i]]) : 0;
    });
    std::partial_sum(first_.data(), first_.data() + first_.size(), first_.data());
    values_ = Buffer<double>(first_[rows_.size()]);
  }

  /// Loads the next gaps into `wave`, and returns where their fills go; nothing at the end.
  std::span<double> next_wave(TableView block, Queries& wave) {
    wave.clear();
    for (; next_row_ < rows_.size(); ++next_row_, next_column_ = 0) {
      if (group_[next_row_] != next_row_) continue;
      const auto row = block[rows_[next_row_]];
      const std::size_t wanted = first_[next_row_ + 1] - issued_ - wave.gaps().size();
      if (wanted > wave.room() && wave.size() > 0) break;  // Only a lone row is split.
      wave.add_query(row.data());
      for (std::size_t left = std::min(wanted, wave.room()); left > 0; --left) {
        while (!is_gap(row[next_column_])) ++next_column_;
        wave.add_gap(next_column_++);
      }
      if (issued_ + wave.gaps().size() < first_[next_row_ + 1]) break;
    }
    issued_ += wave.gaps().size();
    return values_.span().first(issued_).last(wave.gaps().size());
  }

  /// Writes the fills to every copy of their rows. NaN stands for "no donor".
  Tally apply(TableSpan block, std::span<const double> means) const {
    Tally total;
    std::mutex adding;
    parallel_pieces(rows_.size(), fit_count(1 << 16, block.columns), [&](Range piece) {
      Tally tally;
      for (std::size_t i = piece.begin; i < piece.end; ++i) {
        const auto row = block[rows_[i]];
        const double* fill = &values_[first_[group_[i]]];
        for (std::size_t j = 0; j < row.size(); ++j) {
          if (!is_gap(row[j])) continue;
          if (!is_gap(*fill)) {
            row[j] = *fill;
            ++tally.from_donors;
          } else if (!is_gap(means[j])) {
            row[j] = means[j];
            ++tally.from_mean;
          } else {
            ++tally.left_missing;
          }
          ++fill;
        }
      }
      const std::scoped_lock lock(adding);
      total += tally;
    });
    return total;
  }

 private:
  std::vector<LocalRow> rows_;
  Buffer<LocalRow> group_;
  Buffer<std::size_t> first_;
  Buffer<double> values_;
  std::size_t next_row_ = 0;
  std::uint32_t next_column_ = 0;
  std::size_t issued_ = 0;
};

}  // namespace

Tally fill_block(TableSpan block, std::span<const double> means, Weights weights, Queries& wave,
                 const FindDonors& find_donors) {
  Fills fills(block);
  for (std::span<double> out; !(out = fills.next_wave(block, wave)).empty();) {
    find_donors(wave);
    parallel_for(out.size(), 8 * wave.k(), [&](std::size_t i) {
      const auto donors = wave.donors(wave.gaps()[i]);
      out[i] = donors.empty() ? kGap : fill_from(donors, weights, block.columns);
    });
  }
  return fills.apply(block, means);
}

}  // namespace kinfill
