#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "learn/column_gaps.hpp"
#include "learn/encoding.hpp"

namespace kinfill::learn {

/// A row of the sample, some of whose cells are to be hidden and predicted.
struct Trial {
  std::uint32_t row = 0;
  std::vector<std::uint32_t> hidden{};
  /// Those of them that are to be predicted, ascending. Empty if there is nothing to try.
  std::vector<std::uint32_t> scored{};
  std::size_t turn = 0;  ///< How many its column has had before.
  /// The rows around it that are taken to lack those cells too, if any are.
  Range run{};
};

/// A sequence of trials, each of which depends only on its number.
///
/// The columns take turns to be hidden, each in its own order of rows. A cell is hidden along with
/// those that real gaps take with it, such as the rest of its panel, and in a table of many columns
/// a few more, so that one search serves several cells.
class Trials {
 public:
  enum class Turns : std::uint8_t {
    endless,
    once,  ///< When a column has had all its rows, its turns are empty.
  };

  static constexpr std::size_t kMostSampleRows = 1 << 16;

  /// Hides cells of these `rows` of the sample, which are in a random order. All arguments but
  /// `rows` must outlive it. If it `hides_runs`, each trial has a run as long as a real gap's.
  Trials(const Encoding& encoding, TableView sample, const ColumnGaps& gaps,
         std::span<const std::uint32_t> rows, Turns turns, bool hides_runs, Random random);

  /// How many trials hide about this many cells of each column.
  [[nodiscard]] std::size_t count_for(std::size_t cells) const;
  [[nodiscard]] std::size_t columns() const { return columns_.size(); }
  [[nodiscard]] Trial operator()(std::size_t number) const;

 private:
  void add_companions(std::uint32_t column, Random& random, Trial& trial) const;

  const Encoding& encoding_;
  TableView sample_;
  const ColumnGaps& gaps_;
  Turns turns_;
  bool hides_runs_;
  std::uint64_t seed_;
  std::vector<std::uint32_t> columns_;
  std::vector<std::vector<std::uint16_t>>
      rows_;  ///< For each of `columns_`, those that observe it.
  double cells_per_trial_ = 1;
};

}  // namespace kinfill::learn
