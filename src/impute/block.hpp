#pragma once

#include <functional>
#include <span>

#include "core/gap_mask.hpp"
#include "core/table.hpp"
#include "impute/distinct_rows.hpp"
#include "method/method.hpp"
#include "method/queries.hpp"

namespace kinfill {

/// How many donors a list must hold. Throws InputError if that is none, or over kMaxNeighbors.
[[nodiscard]] std::size_t list_length(const Options& options, RowNumber train_rows);

/// Completes the donor list of every gap in a set, from the whole training table. The queries come
/// from `rows` of the block.
using FindDonors = std::function<void(Queries&, Range rows)>;

/// Shown each set of queries once they are filled, with their rows of the block, which ascend.
using Audit = std::function<void(Queries&, std::span<const LocalRow> rows)>;

/// For a part of a block that starts at row `first`. It refers to `audit`.
[[nodiscard]] Audit for_rows_from(std::size_t first, const Audit& audit);

/// What filling a block takes for each row, at most, besides its cells.
[[nodiscard]] constexpr std::size_t fill_bytes_per_row(std::size_t columns) {
  return GapMask::bytes_per_row(columns) + DistinctRows::kBytesPerRow;
}

/// Fills the `gaps` of `block` in place.
///
/// Unless audited, identical rows are searched once. The rest pass through `wave`, as many at a
/// time as it has room for, so the donor lists take no more memory than that for any k.
Tally fill_block(TableSpan block, const GapMask& gaps, const Method& method, Queries& wave,
                 const FindDonors& find_donors, const Audit& audit = {});

/// The number in its whole table of a block's row.
using NumberOf = std::function<RowNumber(std::size_t)>;

/// The same, for the method that has `observed` values.
Tally fill_at_random(TableSpan block, const GapMask& gaps, const Method& method, std::uint64_t seed,
                     const NumberOf& number_of);

}  // namespace kinfill
