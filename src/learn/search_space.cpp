#include "learn/search_space.hpp"

#include <algorithm>
#include <cmath>

#include "learn/record.hpp"

namespace kinfill::learn {

SearchSpace::SearchSpace(const Model& model) : model_(&model) {
  const Encoding& encoding = model.encoding;
  const std::span<const double> weights = model.metrics.search_weights();
  // The search gives every category the weight 1. So those that matter little are left out, and the
  // numbers' weights are relative to the rest.
  const double least = 0.25 / static_cast<double>(encoding.columns());
  double category_weights = 0;
  double categories = 0;
  Roles roles;
  for (std::size_t j = 0; j < encoding.columns(); ++j) {
    const Role role = roles.emplace_back(encoding[j].role);
    compared_.push_back(role == Role::group ||
                        (encoding[j].varies() && (is_number(role) || weights[j] >= least)));
    if (role != Role::category || !compared_.back()) continue;
    category_weights += weights[j];
    ++categories;
  }
  const double unit = categories > 0 ? category_weights / categories : 1;
  std::vector<double> factors;
  for (const double weight : weights) factors.push_back(std::sqrt(weight / unit));
  roles.resize(roles.size() + model.pools.anchors.size());
  factors.resize(roles.size());
  metric_ = Metric(roles, factors, 0);
}

std::size_t SearchSpace::pool_size() const {
  const Encoding& encoding = model_->encoding;
  if (encoding.is_wide()) return kDonors + kLanes;
  return kMostPooled;
}

void SearchSpace::write_query(const double* row, std::optional<std::uint32_t> focus,
                              std::span<double> query) const {
  float least_weight = 0;
  for (std::size_t j = 0; focus && j < compared_.size(); ++j) {
    if (compared_[j] && !is_gap(row[j]))
      least_weight = std::max(least_weight, model_->metrics[*focus][j] / 4);
  }
  std::ranges::fill(query, kGap);
  for (std::size_t j = 0; j < compared_.size(); ++j) {
    if (!compared_[j] || is_gap(row[j])) continue;
    const Margin& margin = model_->encoding[j];
    if (focus && margin.role != Role::group && model_->metrics[*focus][j] < least_weight) continue;
    query[j] = is_number(margin.role) ? record::number(margin.warp.score(row[j])) : row[j];
  }
}

std::uint32_t SearchSpace::column_for(std::size_t pool, std::span<const double> query) const {
  // Records have no gaps but in the anchors' columns, so any other serves for pool 0.
  return static_cast<std::uint32_t>(
      pool == 0 ? static_cast<std::size_t>(std::ranges::find_if(query, is_gap) - query.begin())
                : compared_.size() + pool - 1);
}

}  // namespace kinfill::learn
