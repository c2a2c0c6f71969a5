#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "schema/outlying_codes.hpp"
#include "schema/source.hpp"

namespace kinfill::schema {

/// Shows all this rank's rows of a table, a block at a time.
using ScanRows = std::function<void(const std::function<void(TableView)>&)>;

/// The numbers that may mark a table's gaps, each with the features where it may, in order.
struct GapCodes {
  using ByValue = std::map<double, std::vector<std::uint32_t>>;

  ByValue likely;    ///< These stop a run.
  ByValue doubtful;  ///< These are only pointed out.
};

/// Collective on `comm`. Judges each column, and then like columns together. `profile` is the whole
/// table's. The rows are scanned only if it leaves some column in doubt.
///
/// `real` is empty, or has a range for each feature. What lies in it is never a code, and it is
/// widened to take in every value that is not one. So a training table can vouch for new rows.
[[nodiscard]] GapCodes find_gap_codes(const Collectives& comm, const Source& source,
                                      const Profile& profile, const ScanRows& scan,
                                      std::span<ValueRange> real);

/// Widens each of `ranges` to take in all the values of its column. The profile has the
/// logarithms of those that are `logged`.
void widen(std::span<ValueRange> ranges, const Profile& profile,
           std::span<const std::uint32_t> logged = {});

}  // namespace kinfill::schema
