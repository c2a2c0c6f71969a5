#pragma once

#include <cstdint>
#include <span>

#include "censoring/model.hpp"
#include "model/share.hpp"
#include "stats/profile.hpp"

namespace kinfill::model {

/// Takes a table's rows, and the limits that its cells give, to a censoring::Model. The rows have
/// the logarithms of the `logged` features, and the model's column j is feature `places[j]`.
struct LowValues {
  /// Collective on `comm`. `rows` are the share's, and `profile` is of the whole table as it was
  /// read.
  [[nodiscard]] censoring::Model fit(const Collectives& comm, const Share& train, TableView rows,
                                     const Profile& profile) const;
  /// Fills the censored gaps of `rows`, whose `numbers` in the share's source ascend. Returns a
  /// checksum of their limits.
  std::uint64_t fill(const censoring::Model& model, const Share& share,
                     std::span<const RowNumber> numbers, TableSpan rows,
                     const censoring::Pick& pick = {}) const;

  std::span<const std::uint32_t> logged;
  std::span<const std::uint32_t> places;
};

}  // namespace kinfill::model
