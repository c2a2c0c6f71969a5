#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kinfill/options.hpp"
#include "tune/percentiles.hpp"
#include "tune/trials.hpp"

namespace kinfill::tune {

/// How good some fills are. Overall, each column counts in proportion to its real gaps.
/// Each figure is NaN where no cell counts towards it.
struct Score {
  Options options;
  double error = kGap;  ///< Of numbers: the root mean square, in each column's standard deviations.
  double standard_error = kGap;  ///< Of `error`, from how it varies among rows.
  double share_right = kGap;     ///< Of categories.
  /// For a column of numbers its error, and for a category its share right.
  std::vector<double> by_column{};
};

/// What the fills of a rank's hidden cells are made from, cell by cell.
struct FillParts {
  std::span<const double> lent;
  std::span<const double> predicted{};  ///< Needed only by options with a regression.
};

/// What a miss is measured in. Either way it is squared, and a wrong category misses by 1.
enum class Measure : std::uint8_t {
  deviations,   ///< In a skewed column, a few huge cells decide this.
  percentiles,  ///< Every cell has about the same say in this.
};

/// Scores fills for the hidden cells, of which each rank has a share. Sums are of whole numbers, so
/// they do not depend on the shares.
class Scorer {
 public:
  /// `deviations` are the training table's, and `gaps` the input's, by column.
  Scorer(const Collectives& comm, const Trials& trials, const Roles& roles,
         std::vector<double> deviations, std::vector<std::uint64_t> gaps);

  [[nodiscard]] const Trials& trials() const { return trials_; }
  [[nodiscard]] const Roles& roles() const { return roles_; }
  [[nodiscard]] std::span<const Hidden> own_cells() const { return own_; }
  /// How many held-out cells each column has.
  [[nodiscard]] const std::vector<std::uint64_t>& held_out() const { return held_out_; }

  /// Collective. For each of `variants`, which has a row of `lent`, the total over the cells that
  /// choose the settings.
  [[nodiscard]] std::vector<std::uint64_t> losses(std::span<const Options> variants, TableView lent,
                                                  std::span<const double> predicted,
                                                  Measure measure) const;
  /// Collective. Over the held-out cells.
  [[nodiscard]] Score score(const Options& options, FillParts parts) const;

 private:
  [[nodiscard]] std::uint64_t loss_of(std::size_t own, const Options& options, FillParts parts,
                                      Measure measure = Measure::deviations) const;
  /// Collective. `mean` is that square, and `weight` the gaps in the columns that it covers.
  [[nodiscard]] double standard_error_of_square(const Options& options, FillParts parts,
                                                double mean, double weight) const;

  const Collectives& comm_;
  const Trials& trials_;
  const Roles& roles_;
  std::vector<double> deviations_;
  Percentiles percentiles_;
  std::vector<std::uint64_t> gaps_;
  std::span<const Hidden> own_;
  std::vector<std::uint64_t> held_out_;
};

}  // namespace kinfill::tune
