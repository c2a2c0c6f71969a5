#include "impute/learned/learned_filler.hpp"

#include <algorithm>

#include "impute/distinct_rows.hpp"

namespace kinfill {
namespace {

bool has_evidence(const learn::Encoding& encoding, std::span<const double> row) {
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (encoding[j].varies() && !is_gap(row[j])) return true;
  }
  return false;
}

Gap& gap_in(Queries& queries, std::size_t query, std::uint32_t column) {
  return *std::ranges::lower_bound(queries.gaps(static_cast<QueryId>(query)), column, {},
                                   &Gap::column);
}

}  // namespace

learn::ExpectedError Learned::expected_error(std::span<const std::uint64_t> gaps) const {
  std::vector<std::uint64_t> ordered;
  for (const std::uint32_t place : places) ordered.push_back(gaps[place]);
  return {model->encoding, model->errors, ordered};
}

LearnedFiller::LearnedFiller(const Method& method, const Learned& learned, DonorSearch& search,
                             std::uint64_t most_gaps)
    : method_(method),
      learned_(learned),
      model_(*learned.model),
      pools_(learned.space, search, most_gaps),
      predictors_(thread_count(), {model_, learned.kernels}) {}

Tally LearnedFiller::fill(TableSpan block, const GapMask& gaps, Range progress,
                          const Audit& audit) {
  constexpr std::size_t kAuditedCells = 1 << 14;
  const DistinctRows distinct(block, gaps, audit != nullptr);
  const std::size_t at_once =
      audit ? fit_count(kAuditedCells, block.columns) : pools_.most_requests();
  Tally tally;
  const std::size_t parts = divide_up(distinct.rows.size(), at_once);
  for (std::size_t part = 0; part < parts; ++part) {
    const Range some = Range{0, distinct.rows.size()}.part(part, parts);
    const auto rows = std::span(distinct.rows).subspan(some.begin, some.size());
    std::optional<Queries> lenders;
    if (audit) {
      lenders.emplace(block.columns, learn::kDonors,
                      rows.size() * block.columns * Queries::bytes_per_gap(learn::kDonors));
      for (const LocalRow row : rows) {
        lenders->add_query(block[row].data());
        for (const std::size_t j : bits::Members(gaps[row]))
          lenders->add_gap(static_cast<std::uint32_t>(j));
      }
    }
    tally += fill_rows(block, rows, std::span(distinct.copies).subspan(some.begin),
                       progress.part(part, parts), lenders ? &*lenders : nullptr);
    if (lenders) audit(*lenders, rows);
  }
  distinct.copy_fills(block);
  return tally;
}

std::uint32_t LearnedFiller::pools_for(std::span<const double> row) const {
  if (!has_evidence(model_.encoding, row)) return 0;
  std::uint32_t pools = 0;
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (is_gap(row[j]) && model_.encoding[j].varies()) pools |= 1U << model_.pools.pool_of[j];
  }
  return pools;
}

Tally LearnedFiller::fill_rows(TableSpan block, std::span<const LocalRow> rows,
                               std::span<const LocalRow> copies, Range progress, Queries* lenders) {
  const learn::Encoding& encoding = model_.encoding;
  const std::span<const std::uint32_t> places = learned_.places;
  Table ordered(rows.size(), block.columns);
  std::vector<PoolRequest> requests(rows.size());
  parallel_for(rows.size(), 4 * block.columns, [&](std::size_t i) {
    const std::span<double> row = ordered.span()[i];
    for (std::size_t j = 0; j < row.size(); ++j) row[j] = block[rows[i]][places[j]];
    requests[i] = {row.data(), pools_for(row)};
  });

  std::vector<Tally> tallies(rows.size());
  pools_.run(requests, progress, [&](std::size_t i, std::span<const learn::Candidates> pools) {
    const std::span<const double> row = ordered.view()[i];
    const std::span<double> filled = block[rows[i]];
    // With only its group to go by, a row gets that group's means.
    const bool by_group = pools.empty() && method_.metric.group_column();
    const std::uint32_t group = method_.metric.group_of(filled);
    Tally& tally = tallies[i];
    std::vector<std::uint32_t> columns;
    for (std::uint32_t j = 0; j < row.size(); ++j) {
      if (!is_gap(row[j])) continue;
      (encoding[j].is_empty ? tally.left_missing : tally.from_mean) += copies[i];
      if (encoding[j].is_empty) continue;
      if (encoding[j].varies() && !by_group) {
        columns.push_back(j);
      } else {
        filled[places[j]] =
            learn::finished(method_.fallback.at(group, places[j]), encoding[j], method_.options);
      }
    }

    RowPredictor& predictor = predictors_[thread_number()];
    predictor.predict(row, columns, pools, {}, [&](std::size_t c) {
      tally.from_mean -= copies[i];
      tally.from_donors += copies[i];
      if (lenders == nullptr) return;
      Gap& gap = gap_in(*lenders, i, places[columns[c]]);
      for (const Donor& donor : predictor.local.donors_of(columns[c])) lenders->offer(gap, donor);
    });
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const std::size_t j = columns[c];
      filled[places[j]] = learn::finished(
          learn::blended(predictor.predictions[c],
                         model_.blends[j][predictor.predictions[c].has_twins], encoding[j]),
          encoding[j], method_.options);
    }
  });
  Tally total;
  for (const Tally& tally : tallies) total += tally;
  return total;
}

}  // namespace kinfill
