#pragma once

#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "learn/encoding.hpp"

namespace kinfill::learn {

/// Whether in some column, a gap makes one in the next row far likelier.
[[nodiscard]] bool has_runs_of_gaps(TableView sample);

/// The rows of a sample, divided at random. Rows that would give each other's cells away stay
/// together, as far as that can be told: copies, and neighbours in a table whose gaps come in runs.
struct SampleSplit {
  SampleSplit(TableView sample, const Encoding& encoding, std::size_t held_out_rows, Random random);

  bool is_by_stretches;  ///< Of consecutive rows, as the gaps come in runs.
  /// These fit the mixtures, the regression and the metrics. Both lists are in a random order.
  std::vector<std::uint32_t> training;
  /// These choose the blends and measure the error.
  std::vector<std::uint32_t> held_out;
  std::vector<std::uint8_t> half_of;  ///< By row of the sample; 0 or 1 for those held out.
};

}  // namespace kinfill::learn
