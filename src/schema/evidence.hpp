#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/bits.hpp"
#include "schema/features.hpp"
#include "stats/profile.hpp"

namespace kinfill::schema {

/// What a training table can say something about.
class Evidence {
 public:
  /// Collective on `comm`, whose ranks hold the rest of the rows. `profile` is of them all.
  Evidence(const Collectives& comm, TableView own_rows, const Features& features,
           const Profile& profile);

  /// Whether `row` has a value in any column that varies.
  [[nodiscard]] bool can_go_by(std::span<const double> row) const;
  /// The set of columns in which the group of `row` has a value. It is null if there are no groups.
  [[nodiscard]] const bits::Word* in_group_of(std::span<const double> row) const {
    return group_ ? &by_group_[static_cast<std::size_t>(row[*group_]) * words_] : nullptr;
  }
  /// The same for the whole table.
  [[nodiscard]] const bits::Word* in_table() const { return observed_.data(); }

 private:
  std::size_t words_;
  std::optional<std::uint32_t> group_;
  std::vector<bits::Word> observed_;
  std::vector<bits::Word> varying_;
  std::vector<bits::Word> by_group_;
};

}  // namespace kinfill::schema
