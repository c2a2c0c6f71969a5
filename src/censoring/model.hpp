#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "censoring/strip.hpp"
#include "core/collectives.hpp"

/// Fills for values that were too low to be measured. docs/method.md has the model.
namespace kinfill::censoring {

class Model {
 public:
  /// How many rows of a table to fit it to.
  [[nodiscard]] static std::size_t sample_rows(std::size_t columns);

  /// Collective on `comm`, whose ranks all have the same sample and `bounds`, as in Strip. Only the
  /// columns in `usable`, which hold some numbers, take part.
  Model(const Collectives& comm, TableView sample, TableView bounds,
        std::span<const std::uint32_t> usable, std::span<const Column> columns);
  /// Throws std::out_of_range for anything that `save` would not have written.
  Model(std::size_t columns, MessageReader& reader);
  void save(MessageWriter& writer) const;

  /// Fills the censored gaps of rows in which column j lies at `places[j]`. `numbers` are theirs.
  void fill(TableSpan rows, std::span<const RowNumber> numbers, TableView bounds,
            std::span<const std::uint32_t> places, const Pick& pick) const;

 private:
  std::vector<Strip> strips_;
};

}  // namespace kinfill::censoring
