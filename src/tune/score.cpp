#include "tune/score.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.hpp"
#include "method/fill.hpp"

namespace kinfill::tune {
namespace {

constexpr double kUnitsInOne = 0x1p28;
/// In squared deviations. With it, a sum over all the hidden cells fits in a word.
constexpr double kWorstLoss = 0x1p18;

}  // namespace

Scorer::Scorer(const Collectives& comm, const Trials& trials, const Roles& roles,
               std::vector<double> deviations, std::vector<std::uint64_t> gaps)
    : comm_(comm),
      trials_(trials),
      roles_(roles),
      deviations_(std::move(deviations)),
      percentiles_(trials.cells, roles.size()),
      gaps_(std::move(gaps)),
      held_out_(roles.size()) {
  if (std::ranges::count(gaps_, 0) == std::ssize(gaps_)) std::ranges::fill(gaps_, 1);
  const Range own = Range{0, trials.cells.size()}.part(comm.rank(), comm.size());
  own_ = std::span(trials.cells).subspan(own.begin, own.size());
  for (const Hidden& cell : trials.cells)
    held_out_[cell.column] += trials.held_out[cell.trial] ? 1 : 0;
}

std::uint64_t Scorer::loss_of(std::size_t own, const Options& options, FillParts parts,
                              Measure measure) const {
  const auto [trial, j, truth, run] = own_[own];
  const double fill =
      finish_fill(parts.lent[own], options.regression > 0 ? parts.predicted[own] : kGap,
                  options.regression, roles_[j]);
  double miss = 0;
  if (roles_[j] == Role::category || is_gap(fill)) {
    miss = fill == truth ? 0 : 1;
  } else if (measure == Measure::percentiles) {
    miss = percentiles_.of(j, fill) - percentiles_.of(j, truth);
  } else if (deviations_[j] > 0) {
    miss = (fill - truth) / deviations_[j];
  }
  return static_cast<std::uint64_t>(std::min(kWorstLoss, miss * miss) * kUnitsInOne);
}

std::vector<std::uint64_t> Scorer::losses(std::span<const Options> variants, TableView lent,
                                          std::span<const double> predicted,
                                          Measure measure) const {
  std::vector<std::uint64_t> sums(variants.size());
  parallel_for(variants.size(), own_.size(), [&](std::size_t v) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < own_.size(); ++i) {
      if (!trials_.held_out[own_[i].trial])
        sum += loss_of(i, variants[v], {lent[v], predicted}, measure);
    }
    sums[v] = sum;
  });
  comm_.sum_words(sums);
  return sums;
}

/// The misses of one row go together, so it is batches of rows that are taken as independent.
double Scorer::standard_error_of_square(const Options& options, FillParts parts, double mean,
                                        double weight) const {
  constexpr std::size_t kBatches = 32;
  constexpr double kFiner = 0x1p15;  // A cell's share is small, and must not round to nothing.
  std::array<std::uint64_t, kBatches> excesses{};  // Signed, in two's complement.
  for (std::size_t i = 0; i < own_.size(); ++i) {
    const auto [trial, j, truth, run] = own_[i];
    if (!trials_.held_out[trial] || !is_number(roles_[j])) continue;
    const double excess = static_cast<double>(loss_of(i, options, parts)) - mean * kUnitsInOne;
    const double share = static_cast<double>(gaps_[j]) / weight / static_cast<double>(held_out_[j]);
    excesses[fold_of(trials_.origins[trial], kBatches)] +=
        static_cast<std::uint64_t>(std::llround(share * excess * kFiner));
  }
  comm_.sum_words(excesses);
  double squares = 0;
  for (const std::uint64_t word : excesses) {
    const double excess =
        static_cast<double>(static_cast<std::int64_t>(word)) / (kUnitsInOne * kFiner);
    squares += excess * excess;
  }
  return std::sqrt(squares * kBatches / (kBatches - 1));
}

Score Scorer::score(const Options& options, FillParts parts) const {
  std::vector<std::uint64_t> losses(roles_.size());
  for (std::size_t i = 0; i < own_.size(); ++i) {
    if (trials_.held_out[own_[i].trial]) losses[own_[i].column] += loss_of(i, options, parts);
  }
  comm_.sum_words(losses);

  Score score{.options = options, .by_column = std::vector<double>(losses.size(), kGap)};
  std::array<double, 2> sums{};  // For numbers, and for categories.
  std::array<double, 2> weights{};
  for (std::size_t j = 0; j < losses.size(); ++j) {
    if (held_out_[j] == 0) continue;
    const bool category = roles_[j] == Role::category;
    const double mean =
        static_cast<double>(losses[j]) / kUnitsInOne / static_cast<double>(held_out_[j]);
    score.by_column[j] = category ? 1 - mean : std::sqrt(mean);
    sums[category ? 1 : 0] += static_cast<double>(gaps_[j]) * mean;
    weights[category ? 1 : 0] += static_cast<double>(gaps_[j]);
  }
  if (weights[0] > 0) {
    score.error = std::sqrt(sums[0] / weights[0]);
    const double of_square =
        standard_error_of_square(options, parts, sums[0] / weights[0], weights[0]);
    score.standard_error = score.error > 0 ? of_square / (2 * score.error) : 0;
  }
  if (weights[1] > 0) score.share_right = 1 - sums[1] / weights[1];
  return score;
}

}  // namespace kinfill::tune
