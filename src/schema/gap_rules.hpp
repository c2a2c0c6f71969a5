#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/gap_mask.hpp"
#include "schema/evidence.hpp"
#include "schema/fitted_columns.hpp"
#include "schema/row_condition.hpp"

namespace kinfill::schema {

/// Why a gap stays. It is counted under the first of these that applies.
enum Reason : std::uint8_t {
  kUnusedColumn,
  kNotChosen,
  kCoordinate,
  kLeaveRule,
  kTooManyGaps,
  kEmptyColumn,
  kGroupLacksColumn,
  kNothingToGoBy,
  kReasons
};

using LeftByReason = std::array<std::uint64_t, kReasons>;

/// The gaps that stay in some rows.
struct LeftGaps {
  LeftByReason by_reason{};
  /// Of where they lie, apart from those of empty columns.
  std::uint64_t checksum = 0;
  std::vector<std::uint64_t> by_feature;    ///< Likewise. Empty if there are none.
  std::vector<std::uint64_t> rows_by_rule;  ///< How many rows met each --leave rule's condition.

  [[nodiscard]] std::uint64_t total() const;
  /// Those of each feature's `gaps` that are to be filled, or are in empty columns.
  [[nodiscard]] std::vector<std::uint64_t> taken_from(std::vector<std::uint64_t> gaps) const;
};

/// Decides which gaps of a table's features are to be filled.
class GapRules {
 public:
  /// The source's levels must be settled, and it must outlive this. A `model`'s choices hold as
  /// well as the `given` ones. Throws InputError if one is ill-formed.
  GapRules(const Source& source, Strategy method, const GapChoices& given,
           const FittedColumns* model = nullptr);

  /// The gaps to fill in `block`, which starts at row `first`. The others are added to `left`, if
  /// that is given.
  [[nodiscard]] GapMask gaps_to_fill(RowNumber first, TableView block, const Evidence& evidence,
                                     LeftGaps* left = nullptr) const;

  /// Adds the gaps that stay in any number of rows to `left`.
  void count(RowNumber first, TableView rows, const Evidence& evidence, LeftGaps& left) const;
  /// Collective on `comm`. Sums what the ranks have counted. Throws InputError if no row meets a
  /// given rule that names a level.
  void settle(const Collectives& comm, LeftGaps& left) const;

 private:
  using FeatureSet = std::vector<bits::Word>;
  struct LeaveRule {
    FeatureSet features;
    RowCondition condition;
    bool is_given;
  };

  void add(const GapChoices& choices, const Names& listed, bool is_given);
  [[nodiscard]] FeatureSet features_in(const Lists& lists, std::string_view option,
                                       const Names& listed) const;
  [[nodiscard]] bool is_fixed(std::uint32_t column, Role role) const;
  [[nodiscard]] bool may_leave_any(const Evidence& evidence) const;

  const Source& source_;
  Strategy method_;
  FeatureSet chosen_;
  FeatureSet coordinates_;
  FeatureSet censored_;
  std::vector<LeaveRule> rules_;
  double max_missing_ = 1;
  bool fill_all_ = false;
};

}  // namespace kinfill::schema
