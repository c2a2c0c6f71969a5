#include "evaluate/score.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "method/fill.hpp"
#include "table/parallel.hpp"

namespace kinfill::evaluate {
namespace {

constexpr double kUnitsInOne = 0x1p28;
/// In squared deviations. With it, a sum over all the hidden cells fits in a word.
constexpr double kWorstLoss = 0x1p18;

}  // namespace

Judge::Judge(const comm::Communicator& comm, const Trials& trials, const Roles& roles,
             std::vector<double> deviations, std::vector<std::uint64_t> gaps)
    : comm_(comm),
      trials_(trials),
      roles_(roles),
      deviations_(std::move(deviations)),
      gaps_(std::move(gaps)),
      held_out_(roles.size()) {
  if (std::ranges::count(gaps_, 0) == std::ssize(gaps_)) std::ranges::fill(gaps_, 1);
  const Range own = Range{0, trials.cells.size()}.part(comm.rank(), comm.size());
  own_ = std::span(trials.cells).subspan(own.begin, own.size());
  for (const Hidden& cell : trials.cells)
    held_out_[cell.column] += trials.held_out[cell.trial] ? 1 : 0;
}

std::uint64_t Judge::loss_of(std::size_t own, const Options& options, Makings makings) const {
  const Hidden& cell = own_[own];
  const double fill =
      settle(makings.lent[own], options.regression > 0 ? makings.predicted[own] : kGap,
             options.regression, roles_[cell.column]);
  if (roles_[cell.column] == Role::category)
    return fill == cell.truth ? 0 : static_cast<std::uint64_t>(kUnitsInOne);
  const double deviation = deviations_[cell.column];
  const double miss = is_gap(fill) ? 1 : deviation > 0 ? (fill - cell.truth) / deviation : 0;
  return static_cast<std::uint64_t>(std::llround(std::min(kWorstLoss, miss * miss) * kUnitsInOne));
}

std::vector<std::uint64_t> Judge::losses(std::span<const Options> variants, TableView lent,
                                         std::span<const double> predicted) const {
  std::vector<std::uint64_t> sums(variants.size());
  parallel_for(variants.size(), own_.size(), [&](std::size_t v) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < own_.size(); ++i)
      sum += trials_.held_out[own_[i].trial] ? 0 : loss_of(i, variants[v], {lent[v], predicted});
    sums[v] = sum;
  });
  comm_.sum_words(sums);
  return sums;
}

Score Judge::score(const Options& options, Makings makings) const {
  std::vector<std::uint64_t> losses(roles_.size());
  for (std::size_t i = 0; i < own_.size(); ++i) {
    if (trials_.held_out[own_[i].trial]) losses[own_[i].column] += loss_of(i, options, makings);
  }
  comm_.sum_words(losses);

  Score score{options, kGap, kGap, std::vector<double>(losses.size(), kGap)};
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
  if (weights[0] > 0) score.error = std::sqrt(sums[0] / weights[0]);
  if (weights[1] > 0) score.share_right = 1 - sums[1] / weights[1];
  return score;
}

}  // namespace kinfill::evaluate
