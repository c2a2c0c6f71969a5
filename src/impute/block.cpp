#include "impute/block.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/parallel.hpp"
#include "kinfill/error.hpp"

namespace kinfill {
namespace {

class BlockFiller {
 public:
  BlockFiller(TableSpan block, const GapMask& gaps, const Method& method, Queries& wave,
              const FindDonors& find_donors, const Audit& audit)
      : block_(block),
        method_(method),
        wave_(wave),
        find_donors_(find_donors),
        audit_(audit),
        gaps_(gaps),
        distinct_(block, gaps, audit != nullptr),
        rows_(distinct_.rows) {}

  Tally run() {
    wave_.clear();
    for (std::size_t i = 0; i < rows_.size(); ++i) enqueue(i);
    fill_wave(block_.rows);
    distinct_.copy_fills(block_);
    return tally_;
  }

 private:
  void enqueue(std::size_t i) {
    const auto row = block_[rows_[i]];
    const std::size_t gaps = bits::count(gaps_[rows_[i]]);
    if (gaps > wave_.room_in_query()) fill_wave(rows_[i]);
    if (gaps <= wave_.room_in_query()) return add_query(i, row.data(), gaps);

    // The row needs several waves, and the later ones must not see the fills of the earlier.
    const std::vector<double> original(row.begin(), row.end());
    for (Range rest{0, gaps}; !rest.empty();) {
      const Range part = rest.take(wave_.room_in_query());
      add_query(i, original.data(), part.size());
      fill_wave(rows_[i], part.begin);
    }
  }

  void add_query(std::size_t i, const double* cells, std::size_t gaps) {
    in_wave_.push_back(static_cast<LocalRow>(i));
    wave_.add_query(cells, gaps);
  }

  /// Gives a query the gaps of its row, after the first `skipped`.
  void list_gaps(QueryId query, std::size_t skipped) {
    bits::Cursor column(gaps_[rows_[in_wave_[query]]]);
    for (; skipped > 0; --skipped) ++column;
    for (Gap& gap : wave_.gaps(query)) {
      gap = {.limit = {}, .column = static_cast<std::uint32_t>(*column)};
      ++column;
    }
  }

  /// The wave holds the queries up to row `end` of the block. If it has part of one row, earlier
  /// waves have had `gaps_done` of its gaps.
  void fill_wave(std::size_t end, std::size_t gaps_done = 0) {
    if (wave_.size() == 0) return;
    parallel_for(wave_.size(), 4 * wave_.gaps().size() / wave_.size(),
                 [&](std::size_t query) { list_gaps(static_cast<QueryId>(query), gaps_done); });
    find_donors_(wave_, {rows_[in_wave_.front()], end});
    std::mutex adding;
    const std::size_t donors_per_query = wave_.gaps().size() / wave_.size() * wave_.k();
    parallel_pieces(wave_.size(), fit_count(1 << 13, donors_per_query), [&](Range piece) {
      Tally tally;
      std::vector<double> predicted;
      for (auto query = static_cast<QueryId>(piece.begin); query < piece.end; ++query) {
        fill_query(query, predicted, tally);
      }
      const std::scoped_lock lock(adding);
      tally_ += tally;
    });
    if (audit_) {
      for (LocalRow& position : in_wave_) position = rows_[position];
      audit_(wave_, in_wave_);
    }
    wave_.clear();
    in_wave_.clear();
  }

  void fill_query(QueryId query, std::vector<double>& predicted, Tally& tally) {
    const Options& options = method_.options;
    const auto row = block_[rows_[in_wave_[query]]];
    const LocalRow copies = distinct_.copies[in_wave_[query]];
    if (method_.predictor) {
      predicted.assign(wave_.row(query).begin(), wave_.row(query).end());
      method_.predictor->complete(predicted);
    }
    for (Gap& gap : wave_.gaps(query)) {
      const double fill =
          finish_fill(method_.lend(row, gap.column, wave_.donors(gap), options.weights),
                      predicted.empty() ? kGap : predicted[gap.column], predictor_share(options),
                      method_.roles[gap.column]);
      if (is_gap(fill)) {
        tally.left_missing += copies;
      } else {
        row[gap.column] = fill;
        (gap.held > 0 ? tally.from_donors : tally.from_mean) += copies;
      }
    }
  }

  TableSpan block_;
  const Method& method_;
  Queries& wave_;
  const FindDonors& find_donors_;
  const Audit& audit_;
  const GapMask& gaps_;
  DistinctRows distinct_;
  std::span<const LocalRow> rows_;
  std::vector<LocalRow> in_wave_;  ///< Positions in `rows_`.
  Tally tally_;
};

}  // namespace

Audit for_rows_from(std::size_t first, const Audit& audit) {
  if (!audit) return {};
  return [first, &audit](Queries& wave, std::span<const LocalRow> in_part) {
    std::vector<LocalRow> rows(in_part.begin(), in_part.end());
    for (LocalRow& row : rows) row += static_cast<LocalRow>(first);
    audit(wave, rows);
  };
}

std::size_t list_length(const Options& options, RowNumber train_rows) {
  const std::size_t length = std::min(options.neighbors, std::max<RowNumber>(1, train_rows));
  if (length == 0 || length > kMaxNeighbors) {
    throw InputError(fmt::format("the number of neighbours must be from 1 to {}, not {}",
                                 kMaxNeighbors, options.neighbors));
  }
  return length;
}

Tally fill_block(TableSpan block, const GapMask& gaps, const Method& method, Queries& wave,
                 const FindDonors& find_donors, const Audit& audit) {
  return BlockFiller(block, gaps, method, wave, find_donors, audit).run();
}

Tally fill_at_random(TableSpan block, const GapMask& gaps, const Method& method, std::uint64_t seed,
                     const NumberOf& number_of) {
  Tally tally;
  for (std::size_t i = 0; i < block.rows; ++i) {
    for (const std::size_t j : bits::Members(gaps[i])) {
      const double value = method.observed.value().pick(
          ObservedValues::lot_for(seed, number_of(i), j), j, method.metric.group_of(block[i]));
      ++(is_gap(value) ? tally.left_missing : tally.from_mean);
      if (!is_gap(value)) block[i][j] = finish_fill(value, kGap, 0, method.roles[j]);
    }
  }
  return tally;
}

}  // namespace kinfill
