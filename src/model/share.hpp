#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "core/collectives.hpp"
#include "schema/source.hpp"

namespace kinfill::model {

/// One rank's rows of a table.
struct Share {
  /// Collective on `comm`, whose ranks' rows follow each other.
  Share(const Collectives& comm, const schema::Source& table, Range own_rows, io::Tick on_tick)
      : source(table), rows(own_rows), offset(own_rows.size()), tick(std::move(on_tick)) {
    comm.sum_below({&offset, 1});
    offset -= rows.begin;
  }

  const schema::Source& source;
  Range rows;        ///< In the source.
  RowNumber offset;  ///< What makes those their numbers in the whole table.
  io::Tick tick;     ///< Called often while they are worked on.
};

[[nodiscard]] inline std::vector<RowNumber> numbers_in(Range rows) {
  std::vector<RowNumber> numbers(rows.size());
  std::iota(numbers.begin(), numbers.end(), rows.begin);
  return numbers;
}

}  // namespace kinfill::model
