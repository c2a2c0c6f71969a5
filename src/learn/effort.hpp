#pragma once

#include <cstddef>
#include <vector>

#include "learn/encoding.hpp"
#include "learn/mixture_fit.hpp"

/// How much is spent on learning. It follows from the table alone, never from a clock or a machine,
/// and it is bounded.
namespace kinfill::learn {

struct Effort {
  static constexpr std::size_t kMixtures = 4;

  Effort(RowNumber rows, std::size_t columns);

  /// Those that never see the held-out rows, and so can be judged on them.
  [[nodiscard]] std::size_t blind_mixtures() const { return refits ? kMixtures / 2 : kMixtures; }

  std::size_t sample_rows;
  std::size_t held_out_rows;
  /// Rows are few, so the final regression and the other mixtures learn from the held-out ones too.
  bool refits;
  std::size_t training_cells;    ///< For each column.
  std::size_t validation_cells;  ///< Likewise.
  std::size_t steps;
  double rate;
};

/// What a mixture adds to the variance of a column's inputs. Without it, components would shrink
/// onto single values of the columns that have few.
[[nodiscard]] double variance_floor(const Margin& margin);

class MixturePlan {
 public:
  /// `sample` is encoded, and is from a table of `rows` rows.
  MixturePlan(const Encoding& encoding, Rows<const float> sample, RowNumber rows);

  /// They differ from one mixture to the next, since unlike ones gain more from being averaged.
  [[nodiscard]] MixtureTask::Settings settings(std::size_t mixture) const;

 private:
  MixtureTask::Settings settings_;
  std::vector<float> floors_;
};

}  // namespace kinfill::learn
