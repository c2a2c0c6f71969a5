#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "core/table.hpp"

namespace kinfill {

/// A donor's place in the order of merit: the lower key first, then the lower row.
///
/// The order is total, so the k best are the same however candidates are split or merged.
struct DonorKey {
  double key = kInfinity;
  RowNumber row = std::numeric_limits<RowNumber>::max();

  [[nodiscard]] friend bool operator<(const DonorKey& a, const DonorKey& b) {
    // Keys are never negative, so their bits sort as they do, and no branch is needed.
    __extension__ using Wide = unsigned __int128;
    const auto wide = [](const DonorKey& s) {
      return Wide{std::bit_cast<std::uint64_t>(s.key)} << 64 | s.row;
    };
    return wide(a) < wide(b);
  }
  bool operator==(const DonorKey&) const = default;
};

/// A training row as a candidate for one gap.
struct Donor : DonorKey {
  double value = kGap;  ///< The row's cell in the gap's column.
};

}  // namespace kinfill
