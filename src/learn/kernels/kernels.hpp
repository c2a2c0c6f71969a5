#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "learn/kernels/components.hpp"
#include "learn/kernels/neighbourhood.hpp"

namespace kinfill::learn {

/// The inner loops of the learned method, compiled for one instruction set.
struct Kernels {
  /// A gap in `row` is NaN.
  void (*condition)(std::span<const Components> mixture, std::span<const float> row,
                    Posterior& posterior);
  void (*accumulate)(const Posterior& posterior, std::span<Moments> moments);
  /// Moves the mixture to where the moments, which it uses up, are likeliest.
  void (*maximise)(std::span<Moments> moments, const CovariancePrior& prior,
                   std::span<Components> mixture);

  /// `eligible` lists the pool's places that may lend. The nearest `skipped` are passed over, which
  /// leaves at least one.
  void (*krige)(const Pool& pool, std::span<const float> metric,
                std::span<const std::uint8_t> eligible, std::size_t skipped, LocalFit& fit);
  /// Takes a loss's slopes against the fit's weights, and sets those against the logarithms of the
  /// parameters that had a part in it. It uses up `fit` and `pulls`.
  void (*differentiate)(const Pool& pool, std::span<const float> metric, LocalFit& fit,
                        DonorLanes& pulls, std::span<float> gradient);
};

/// `isa` is the name of one that this CPU can run, as the search's kernels have it.
[[nodiscard]] Kernels kernels_for(std::string_view isa);

}  // namespace kinfill::learn
