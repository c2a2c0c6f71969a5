#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "schema/source.hpp"

namespace kinfill::schema {

/// What a model remembers of its training table's columns, so that it reads new rows alike.
struct FittedColumns {
  /// All that the table had, used or not: its columns or, if it was transposed, its rows.
  Names names;
  std::vector<std::uint32_t> used;  ///< Each feature's place in `names`.
  Features features;
  bool transposed = false;
  std::vector<std::string> missing;  ///< As in Choices. The lists pick from `names`.
  bool as_is = false;
  GapChoices gaps{};                  ///< So do these lists.
  std::vector<std::uint32_t> time{};  ///< Places in `names`.

  /// For a table that was read by `choices`, and whose levels are settled.
  [[nodiscard]] static FittedColumns of(const Source& train, const Choices& choices);

  /// What marks a gap in new rows: the same as in training, and `more` rules.
  [[nodiscard]] io::Markers markers_for(const io::Sheet& sheet, const Lists& more) const;

  /// The column, or row, of `sheet` that holds each feature. Throws InputError if one is absent, or
  /// of the wrong kind.
  [[nodiscard]] std::vector<std::uint32_t> find_in(const io::Sheet& sheet) const;
  /// The same for the columns of the time.
  [[nodiscard]] std::vector<std::uint32_t> find_time_in(const io::Sheet& sheet) const;

 private:
  [[nodiscard]] std::vector<std::uint32_t> counterparts_in(const io::Sheet& sheet,
                                                           io::ColumnNumbers wanted) const;
};

/// Tells the user of levels that a model never saw. They match no donor's, and are often another
/// spelling of one that would.
[[nodiscard]] std::string new_levels_text(const std::string& column,
                                          const std::set<std::string>& levels);

}  // namespace kinfill::schema
