#include "learn/local_predictor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <numeric>

namespace kinfill::learn {
namespace {

/// A score holds its value to about 13 digits of the column's range. This drops the last few, so
/// that a value which was typed reads as it did.
double tidy(double value, const Warp& warp) {
  if (std::abs(value) < 1e-11 * warp.summary().unit) return 0;
  const std::string text = fmt::format("{:.9e}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

void LocalPredictor::take(std::span<const double> row, const Candidates& candidates,
                          std::optional<Exclusion> exclusion) {
  const auto is_own = [&](const Donor& donor) { return exclusion && donor.row == exclusion->row; };
  const auto own = static_cast<std::size_t>(std::ranges::find_if(candidates.donors, is_own) -
                                            candidates.donors.begin());
  const auto is_copy = [&](std::size_t i) {
    return own < candidates.donors.size() && exclusion.value().with_copies &&
           candidates.donors[i].key == candidates.donors[own].key &&
           std::memcmp(candidates.records[i], candidates.records[own], row.size_bytes()) == 0;
  };
  records_.clear();
  numbers_.clear();
  in_run_ = 0;
  for (std::size_t i = 0; i < candidates.donors.size(); ++i) {
    const RowNumber number = candidates.donors[i].row;
    const bool is_in_run = exclusion && exclusion->run.holds(number);
    in_run_ += is_in_run && i != own ? 1 : 0;
    if (i == own || is_in_run || is_copy(i)) continue;
    for (std::size_t j = 0; j < std::min<std::size_t>(row.size(), 64); j += 8)
      __builtin_prefetch(candidates.records[i] + j);
    records_.push_back(candidates.records[i]);
    numbers_.push_back(number);
  }

  pool_.size = records_.size();
  pool_.features.clear();
  for (std::uint32_t j = 0; j < row.size(); ++j) {
    const Margin& margin = model_.encoding[j];
    if (margin.varies() && !is_gap(row[j])) pool_.features.push_back({j, !is_number(margin.role)});
  }
  const std::size_t stride = pool_.stride();
  pool_.offsets.resize(pool_.features.size() * stride);
  pool_.variances.resize(pool_.offsets.size());
  if (records_.empty()) return;
  find_twins(row);
  records_.resize(stride * kLanes, records_.back());  // So that whole Lanes can be read.
  for (std::size_t f = 0; f < pool_.features.size(); ++f) {
    const std::size_t j = pool_.features[f].column;
    const auto gather = [&](Role role, double origin, const auto& position_of) {
      for (std::size_t v = 0; v < stride; ++v) {
        Lanes& offsets = pool_.offsets[f * stride + v];
        Lanes& variances = pool_.variances[f * stride + v];
#pragma omp simd
        for (std::size_t k = 0; k < kLanes; ++k) {
          const double cell = records_[v * kLanes + k][j];
          offsets[k] = static_cast<float>(position_of(cell) - origin);
          variances[k] = record::variance_for(record::doubt_in(cell, role));
        }
      }
    };
    if (pool_.features[f].is_category) {
      // Twice the code, so that no rounding brings two levels within the cap.
      gather(Role::category, 2.0 * category_level(row[j]),
             [](double cell) { return 2.0 * record::level_in(cell); });
    } else {
      gather(Role::number, own_[f], std::identity());
    }
  }
}

void LocalPredictor::find_twins(std::span<const double> row) {
  own_.clear();
  for (const auto [j, is_category] : pool_.features)
    own_.push_back(is_category ? row[j] : record::number(model_.encoding[j].warp.score(row[j])));
  twins_.clear();
  std::ranges::copy_if(records_, std::back_inserter(twins_), [&](const double* cells) {
    double collision = 1;
    for (std::size_t f = 0; f < own_.size(); ++f) {
      const Margin& margin = model_.encoding[pool_.features[f].column];
      const double cell = cells[pool_.features[f].column];
      if (record::doubt_in(cell, margin.role) != 0) continue;
      if (cell != own_[f]) return false;
      collision *= margin.collision();
    }
    return model_.encoding.is_beyond_chance(collision);
  });
}

std::size_t LocalPredictor::cluster_size(std::span<const double> row, std::uint32_t column,
                                         const Candidates& candidates, Exclusion exclusion) {
  take(row, candidates, exclusion);
  if (pool_.size == 0) return 0;
  eligible_.resize(pool_.size);
  std::iota(eligible_.begin(), eligible_.end(), 0);
  kernels_.krige(pool_, model_.metrics[column], eligible_, 0, fit_);
  const auto lacks = [&](std::size_t place) {
    return record::doubt_in(records_[place][column], model_.encoding[column].role) != 0;
  };
  const auto nearest = std::span(fit_.chosen).first(fit_.count);
  const auto size =
      static_cast<std::size_t>(std::ranges::find_if_not(nearest, lacks) - nearest.begin());
  return size < kDonors ? size : static_cast<std::size_t>(std::ranges::count_if(eligible_, lacks));
}

void LocalPredictor::drop_sparse_donors() {
  const auto is_sparse = [&](std::size_t place) {
    const auto shared = std::ranges::count_if(pool_.features, [&](const Pool::Feature& feature) {
      return record::doubt_in(records_[place][feature.column],
                              model_.encoding[feature.column].role) == 0;
    });
    return 2 * shared < std::ssize(pool_.features);
  };
  if (2 * std::ranges::count_if(eligible_, is_sparse) < std::ssize(eligible_))
    std::erase_if(eligible_, is_sparse);
}

bool LocalPredictor::fit(std::span<const std::uint32_t> columns,
                         std::optional<Exclusion> exclusion) {
  eligible_.clear();
  for (std::size_t i = 0; i < pool_.size; ++i) {
    const auto observes = [&](std::uint32_t j) {
      return record::doubt_in(records_[i][j], model_.encoding[j].role) == 0;
    };
    if (std::ranges::any_of(columns, observes)) eligible_.push_back(static_cast<std::uint8_t>(i));
  }
  if (eligible_.empty()) return false;
  if (pool_.size <= kDonors) drop_sparse_donors();
  const std::size_t cluster =
      exclusion ? exclusion->clusters->size_for(columns[0], exclusion->row) : 0;
  const std::size_t skipped = std::min(cluster - std::min(cluster, in_run_),
                                       eligible_.size() - std::min(eligible_.size(), kLanes));
  passes_over_twins_ = skipped > 0;
  kernels_.krige(pool_, model_.metrics[model_.metrics.place_of(columns[0])], eligible_, skipped,
                 fit_);
  // If rounding has wrecked the solution, the other sources are left to fill the gap.
  constexpr double kLargestWeight = 100;
  for (std::size_t a = 0; a < fit_.count; ++a) {
    if (!(std::abs(weight_of(a)) < kLargestWeight)) return false;
  }
  return true;
}

void LocalPredictor::predict(std::size_t column, Prediction& prediction) const {
  const Margin& margin = model_.encoding[column];
  std::vector<double> of_twins;
  for (const double* cells : twins_) {
    if (!passes_over_twins_ && record::doubt_in(cells[column], margin.role) == 0)
      of_twins.push_back(cells[column]);
  }
  prediction.has_twins = !of_twins.empty();
  const auto twins = static_cast<double>(of_twins.size());

  if (!is_number(margin.role)) {
    for (Prediction::Entry& entry : prediction.entries)
      entry.values[kKriging] = entry.values[kRobustKriging] = 0;
    for (std::size_t a = 0; a < fit_.count; ++a) {
      BySource& chances = prediction.of_level(record::level_in(cell_of(a, column)));
      chances[kKriging] += weight_of(a);
      if (of_twins.empty()) chances[kRobustKriging] += 1 / static_cast<double>(fit_.count);
    }
    for (const double cell : of_twins)
      prediction.of_level(record::level_in(cell))[kRobustKriging] += 1 / twins;
    return;
  }
  // From the nearest donor, since the weights add up to 1 only as well as floats can.
  const Warp& warp = margin.warp;
  const double first_score = cell_of(0, column);
  const double first_value = warp.value(first_score);
  double score = first_score;
  double value = first_value;
  for (std::size_t a = 1; a < fit_.count; ++a) {
    score += weight_of(a) * (cell_of(a, column) - first_score);
    value += weight_of(a) * (warp.value(cell_of(a, column)) - first_value);
  }
  prediction.entries[0].values[kKriging] = std::clamp(value, warp.lowest(), warp.highest());
  double of_all_twins = 0;
  for (const double cell : of_twins) of_all_twins += warp.value(cell) / twins;
  prediction.entries[0].values[kRobustKriging] =
      of_twins.empty() ? warp.value(score) : of_all_twins;
  describe_donors(column, prediction);
}

void LocalPredictor::describe_donors(std::size_t column, Prediction& prediction) const {
  std::array range{kInfinity, -kInfinity};
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t a = 0; a < fit_.count; ++a) {
    if (!lends(a, column)) continue;
    ++count;
    const double score = cell_of(a, column);
    sum += score;
    squares += score * score;
    range = {std::min(range[0], score), std::max(range[1], score)};
  }
  if (count < 2) return;
  prediction.of_donors = {sum / count, std::max(0.0, squares - sum * sum / count) / (count - 1)};
  if (2 * count >= kDonors) prediction.donors_range = range;
}

std::vector<Forecast::Option> LocalPredictor::options_of(std::size_t column) const {
  const bool is_level = !is_number(model_.encoding[column].role);
  std::vector<Forecast::Option> options(fit_.count);
  for (std::size_t a = 0; a < fit_.count; ++a) {
    const double cell = cell_of(a, column);
    options[a] = {.value = static_cast<float>(is_level ? record::level_in(cell) : cell),
                  .chance = lends(a, column) ? 1.F : 0.F,
                  .donor = static_cast<std::uint32_t>(numbers_[fit_.chosen[a]])};
  }
  if (!model_.encoding[column].warp.has_heaps() || model_.encoding.is_wide()) return options;

  // The donors may well all lack a value that is rare, so the rest of the pool has a small say.
  constexpr float kChanceOfOthers = 0.25;
  constexpr std::size_t kMostOthers = 8;
  const auto [lowest, highest] = std::ranges::minmax(options, {}, &Forecast::Option::value);
  for (const std::size_t place : eligible_) {
    const auto score = static_cast<float>(records_[place][column]);
    if ((score < lowest.value || score > highest.value) &&
        options.size() < fit_.count + kMostOthers)
      options.push_back({score, kChanceOfOthers, static_cast<std::uint32_t>(numbers_[place])});
  }
  return options;
}

std::vector<Donor> LocalPredictor::donors_of(std::size_t column) const {
  const Margin& margin = model_.encoding[column];
  std::vector<Donor> donors;
  for (std::size_t a = 0; a < fit_.count; ++a) {
    const double cell = cell_of(a, column);
    if (!lends(a, column)) continue;
    donors.push_back({{lane(fit_.squares.data(), a), numbers_[fit_.chosen[a]]},
                      is_number(margin.role) ? tidy(margin.warp.value(cell), margin.warp) : cell});
  }
  return donors;
}

void LocalPredictor::train(std::span<const std::uint32_t> columns, std::span<const double> truth,
                           MetricTrainer& trainer) {
  // In the column's units, so that a few huge cells do not decide every step.
  constexpr double kLargestValue = 8;
  constexpr double kLargestMiss = 4;
  DonorLanes pulls{};
  double loss = 0;
  double loss_of_mean = 0;
  for (const std::uint32_t j : columns) {
    const Margin& margin = model_.encoding[j];
    std::array<double, kDonors> values{};
    if (is_number(margin.role)) {
      const auto units_above_truth = [&](double value) {
        return std::clamp((value - truth[j]) / margin.warp.summary().unit, -kLargestValue,
                          kLargestValue);
      };
      double miss = 0;
      for (std::size_t a = 0; a < fit_.count; ++a)
        miss += weight_of(a) * (values[a] = units_above_truth(margin.warp.value(cell_of(a, j))));
      for (double& value : values)
        value = (value - miss) * std::clamp(miss, -kLargestMiss, kLargestMiss);
      const double miss_of_mean = units_above_truth(margin.warp.summary().mean);
      loss += miss * miss;
      loss_of_mean += miss_of_mean * miss_of_mean;
    } else {
      Prediction misses;
      misses.of_level(category_level(truth[j]))[0] = -1;
      const auto miss_of = [&](std::size_t a) -> double& {
        return misses.of_level(record::level_in(cell_of(a, j)))[0];
      };
      for (std::size_t a = 0; a < fit_.count; ++a) miss_of(a) += weight_of(a);
      for (std::size_t a = 0; a < fit_.count; ++a) values[a] = miss_of(a);
      for (const Prediction::Entry& entry : misses.entries)
        loss += entry.values[0] * entry.values[0];
      loss_of_mean += 1 - margin.collision();
    }
    for (std::size_t a = 0; a < fit_.count; ++a)
      lane(pulls.data(), a) += static_cast<float>(values[a]);
  }
  const std::size_t place = model_.metrics.place_of(columns[0]);
  gradient_.assign(model_.metrics[place].size(), 0);
  kernels_.differentiate(pool_, model_.metrics[place], fit_, pulls, gradient_);
  trainer.add(place, gradient_, loss, loss_of_mean);
}

}  // namespace kinfill::learn
