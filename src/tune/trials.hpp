#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "method/role.hpp"
#include "tune/row_sampler.hpp"
#include "tune/task.hpp"

namespace kinfill::tune {

/// An observed cell that is hidden, to be filled and scored.
struct Hidden {
  std::uint32_t trial;
  std::uint32_t column;
  double truth;
  Range run{};  ///< Training rows that are taken to lack the column too, and so must not lend.
};

/// Training rows with cells hidden. A row may be in several trials, but a cell is scored in one.
struct Trials {
  Table rows;                      ///< As queries.
  std::vector<RowNumber> origins;  ///< The training row of each, which must not lend to it.
  /// Whether each is kept from the choice of settings, to give an honest error for the winner.
  std::vector<bool> held_out;
  std::vector<Hidden> cells;  ///< By trial.
};

/// Deals rows into parts, in a way that no period in the table can follow.
[[nodiscard]] inline std::uint64_t fold_of(RowNumber row, std::uint64_t folds) {
  return (Random(0, row).next() >> 32) % folds;
}

/// Into how many parts, up to `most`, the trials go, so that with one part taken out of a table of
/// `rows` rows, it is much the same.
[[nodiscard]] inline std::uint64_t fold_count(const Trials& trials, RowNumber rows,
                                              std::uint64_t most) {
  return std::clamp<std::uint64_t>(20 * trials.origins.size() / (rows + 1), 1, most);
}

/// Makes up to `count` trials, of two kinds in turn. One takes the gaps of one of `patterns`, which
/// are rows with real gaps, and lays them over a row of `pool` that has few others. The other hides
/// a few cells of any row, so that a few columns that are nearly all gaps do not decide alone.
[[nodiscard]] Trials make_trials(const Sample& pool, TableView patterns, const Roles& roles,
                                 std::size_t count, std::uint64_t seed);

/// Collective on `comm`. If the training table's gaps come in runs, puts each hidden cell in a run
/// as long as one of its column's.
void add_runs(const Collectives& comm, TableView slice, const Task& task, Trials& trials);

/// Collective on `comm`. Drops from `pool` the rows that the training table has twice, unless most
/// are such. A copy would give a hidden cell away, though it could never fill a real gap.
void drop_copies(const Collectives& comm, TableView slice, Sample& pool);

}  // namespace kinfill::tune
