#pragma once

#include <optional>
#include <vector>

#include "impute/learned/learned_filler.hpp"
#include "io/hint.hpp"
#include "schema/source.hpp"
#include "stats/profile.hpp"

/// Signs that a table's gaps are not scattered at random, for a run that has not been told so. They
/// decide no fill.
namespace kinfill::model {

/// Collective on `comm`, whose ranks hold the table's rows in order. Says so if most of its gaps go
/// with low values. No hidden cell can stand for such gaps.
[[nodiscard]] std::optional<io::Hint> find_low_gaps(const Collectives& comm,
                                                    const schema::Source& table, TableView own_rows,
                                                    const Profile& profile);

/// What the first rows of a table say of it as a series.
class SeriesSigns {
 public:
  /// Collective on `comm`, whose ranks hold the rows in order.
  SeriesSigns(const Collectives& comm, const schema::Source& table, TableView own_rows);

  /// Says what the rows' times would gain on a table with these gaps, if that is worth saying.
  [[nodiscard]] std::optional<io::Hint> hint(const Learned& learned,
                                             std::span<const std::uint64_t> gaps) const;

 private:
  /// A straight line's squared error, in variances, for each of some real gaps of a column.
  using Errors = std::vector<double>;

  std::string option_;
  std::vector<Errors> errors_;
  bool is_smooth_ = false;  ///< In some column, a row is much like the one before it.
};

}  // namespace kinfill::model
