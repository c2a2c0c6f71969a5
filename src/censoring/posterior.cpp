#include "censoring/posterior.hpp"

#include <algorithm>

namespace kinfill::censoring {

void Posterior::take(TableView precision, std::span<const double> row,
                     std::span<const std::optional<Detection>> detections) {
  condition(precision, row);
  sites_.assign(gaps_.size(), {});
  const int sweeps = gaps_.size() > 1 ? 3 : 1;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t a = 0; a < gaps_.size(); ++a) {
      if (const auto& detection = detections[gaps_[a]]) update(a, *detection);
    }
  }
}

void Posterior::condition(TableView precision, std::span<const double> row) {
  gaps_.clear();
  means_.clear();
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (!is_gap(row[j])) continue;
    gaps_.push_back(j);
    double& pull = means_.emplace_back();
    for (std::size_t k = 0; k < row.size(); ++k)
      pull -= is_gap(row[k]) ? 0 : precision[j][k] * row[k];
  }
  const std::size_t size = gaps_.size();
  system_.factor(size, [&](std::size_t a, std::size_t b) { return precision[gaps_[a]][gaps_[b]]; });
  system_.solve(means_);
  covariances_.resize(size * size);
  system_.invert({covariances_.data(), size, size});
}

Normal Posterior::cavity(std::size_t a) const {
  constexpr double kLeastPrecision = 1e-6;
  const double precision = 1 / covariance(a, a);
  const double variance = 1 / std::max(precision - sites_[a].precision, kLeastPrecision);
  return {variance * (means_[a] * precision - sites_[a].shift), variance};
}

/// Gives the gap the mean and variance that its absence calls for.
void Posterior::update(std::size_t a, Detection detection) {
  const Normal prior = cavity(a);
  const Normal wanted = detection.given_unseen(prior);
  sites_[a] = {1 / wanted.variance - 1 / prior.variance,
               wanted.mean / wanted.variance - prior.mean / prior.variance};
  move(a, wanted);
}

void Posterior::move(std::size_t a, Normal wanted) {
  const TableSpan matrix{covariances_.data(), gaps_.size(), gaps_.size()};
  column_.assign(matrix[a].begin(), matrix[a].end());
  const double shift = (wanted.mean - means_[a]) / column_[a];
  const double growth = (wanted.variance - column_[a]) / (column_[a] * column_[a]);
  for (std::size_t b = 0; b < gaps_.size(); ++b) {
    means_[b] += shift * column_[b];
    for (std::size_t c = 0; c < gaps_.size(); ++c) matrix[b][c] += growth * column_[b] * column_[c];
  }
}

}  // namespace kinfill::censoring
