#pragma once

#include <functional>
#include <span>

#include "kinfill/options.hpp"
#include "method/queries.hpp"
#include "table/table.hpp"

namespace kinfill {

/// Completes the donor list of every gap in a set, from the whole training table.
using FindDonors = std::function<void(Queries&)>;

/// Fills the gaps of `block` in place. `means` are the training table's.
///
/// Identical rows are searched once. The rest pass through `wave`, as many at a time as it has room
/// for, so the donor lists take no more memory than that for any k.
Tally fill_block(TableSpan block, std::span<const double> means, Weights weights, Queries& wave,
                 const FindDonors& find_donors);

}  // namespace kinfill
