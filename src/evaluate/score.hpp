#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "evaluate/trials.hpp"
#include "kinfill/options.hpp"

namespace kinfill::evaluate {

/// How good some fills are. Overall, each column counts in proportion to its real gaps.
/// Each figure is NaN where no cell counts towards it.
struct Score {
  Options options;
  double error = kGap;  ///< Of numbers: the root mean square, in each column's standard deviations.
  double share_right = kGap;        ///< Of categories.
  std::vector<double> by_column{};  ///< One or the other.
};

/// What the fills of a rank's hidden cells are settled from, cell by cell.
struct Makings {
  std::span<const double> lent;
  std::span<const double> predicted{};  ///< Needed only by options with a regression.
};

/// Scores fills for the hidden cells, of which each rank has a share. Sums are of whole numbers, so
/// they do not depend on the shares.
class Judge {
 public:
  /// `deviations` are the training table's, and `gaps` the input's, by column.
  Judge(const comm::Communicator& comm, const Trials& trials, const Roles& roles,
        std::vector<double> deviations, std::vector<std::uint64_t> gaps);

  [[nodiscard]] const Trials& trials() const { return trials_; }
  [[nodiscard]] const Roles& roles() const { return roles_; }
  [[nodiscard]] std::span<const Hidden> own_cells() const { return own_; }
  /// How many held-out cells each column has.
  [[nodiscard]] const std::vector<std::uint64_t>& held_out() const { return held_out_; }

  /// Collective. For each of `variants`, which has a row of `lent`, the total over the cells that
  /// choose the settings. A wrong category counts as one deviation.
  [[nodiscard]] std::vector<std::uint64_t> losses(std::span<const Options> variants, TableView lent,
                                                  std::span<const double> predicted) const;
  /// Collective. Over the held-out cells.
  [[nodiscard]] Score score(const Options& options, Makings makings) const;

 private:
  [[nodiscard]] std::uint64_t loss_of(std::size_t own, const Options& options,
                                      Makings makings) const;

  const comm::Communicator& comm_;
  const Trials& trials_;
  const Roles& roles_;
  std::vector<double> deviations_;
  std::vector<std::uint64_t> gaps_;
  std::span<const Hidden> own_;
  std::vector<std::uint64_t> held_out_;
};

}  // namespace kinfill::evaluate
