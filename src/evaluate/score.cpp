#include "evaluate/score.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace kinfill::evaluate {
namespace {

constexpr double kUnitsInOne = 0x1p28;
/// In squared deviations. With it, a sum over all the hidden cells fits in a word.
constexpr double kWorstLoss = 0x1p18;

}  // namespace

Judge::Judge(const comm::Communicator& comm, const Trials& trials, const Roles& roles,
             std::vector<double> deviations)
    : comm_(comm),
      trials_(trials),
      roles_(roles),
      deviations_(std::move(deviations)),
      held_out_(roles.size()) {
  const Range own = Range{0, trials.cells.size()}.part(comm.rank(), comm.size());
  own_ = std::span(trials.cells).subspan(own.begin, own.size());
  for (const Hidden& cell : trials.cells)
    held_out_[cell.column] += trials.held_out[cell.trial] ? 1 : 0;
}

std::uint64_t Judge::loss_of(const Hidden& cell, double fill) const {
  if (roles_[cell.column] == Role::category)
    return fill == cell.truth ? 0 : static_cast<std::uint64_t>(kUnitsInOne);
  const double deviation = deviations_[cell.column];
  const double miss = deviation > 0 ? (fill - cell.truth) / deviation : 0;
  return static_cast<std::uint64_t>(std::llround(std::min(kWorstLoss, miss * miss) * kUnitsInOne));
}

std::uint64_t Judge::loss(std::span<const double> fills) const {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < own_.size(); ++i)
    sum += trials_.held_out[own_[i].trial] ? 0 : loss_of(own_[i], fills[i]);
  return comm_.sum(sum);
}

Score Judge::score(const Options& options, std::span<const double> fills) const {
  std::vector<std::uint64_t> losses(roles_.size());
  for (std::size_t i = 0; i < own_.size(); ++i) {
    if (trials_.held_out[own_[i].trial]) losses[own_[i].column] += loss_of(own_[i], fills[i]);
  }
  comm_.sum_words(losses);

  const auto figure = [](bool category, std::uint64_t loss, std::uint64_t count) {
    if (count == 0) return kGap;
    const double mean = static_cast<double>(loss) / kUnitsInOne / static_cast<double>(count);
    return category ? 1 - mean : std::sqrt(mean);
  };
  Score score{options};
  std::array<std::uint64_t, 2> loss_by_kind{};
  std::array<std::uint64_t, 2> count_by_kind{};
  for (std::size_t j = 0; j < losses.size(); ++j) {
    const bool category = roles_[j] == Role::category;
    score.by_column.push_back(figure(category, losses[j], held_out_[j]));
    loss_by_kind[category ? 1 : 0] += losses[j];
    count_by_kind[category ? 1 : 0] += held_out_[j];
  }
  score.error = figure(false, loss_by_kind[0], count_by_kind[0]);
  score.share_right = figure(true, loss_by_kind[1], count_by_kind[1]);
  return score;
}

}  // namespace kinfill::evaluate
