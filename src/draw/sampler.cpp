#include "draw/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "stats/elementary.hpp"

namespace kinfill::draw {
namespace {

/// The place of the weight at which a running total passes this fraction of the whole.
std::size_t pick_by_weight(std::span<const double> weights, double fraction) {
  double rest = fraction * std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t i = 0;
  while (i + 1 < weights.size() && (rest -= weights[i]) >= 0) ++i;
  return i;
}

}  // namespace

void Sampler::fill(std::span<double> row, RowNumber number, const learn::RowForecast& forecast) {
  std::uint64_t group = 0;
  for (std::size_t j = 0; j < row.size() && !is_gap(forecast.time); ++j)
    group += encoding_[j].role == Role::group ? encoding_[j].code_in(row[j]) : 0;
  Noise noise(ensemble_.seeds[draw_], number, forecast.time, group);
  if (ensemble_.mixtures.empty()) return by_donors_alone(row, forecast.gaps, noise);
  levels_by_donors(row, forecast.gaps, noise);
  numbers_by_mixture(row, forecast.gaps, noise);
}

/// Each level's chance changes as much as the mixture's does with the levels drawn before it.
void Sampler::levels_by_donors(std::span<double> row, Gaps gaps, Noise& noise) {
  constexpr double kUnsure = 0.02;  // A mixture's smaller chances are mostly noise.
  const auto is_level = [&](const learn::Forecast& gap) {
    return !is_number(encoding_[gap.column].role);
  };
  const auto by_mixture = [&](const learn::Margin& margin, std::size_t i) {
    return std::clamp(global_.chance_of(margin, i), 0.0, 1.0) + kUnsure;
  };
  const bool are_several = std::ranges::count_if(gaps, is_level) > 1;
  if (are_several) global_.take(row, ensemble_.mixtures[draw_]);
  factors_.clear();  // For each gap's common levels.
  for (const learn::Forecast& gap : gaps) {
    const learn::Margin& margin = encoding_[gap.column];
    for (std::size_t i = 0; i < margin.codes.size(); ++i)
      factors_.push_back(are_several ? by_mixture(margin, i) : 1);
  }

  std::span<double> rest = factors_;
  for (const learn::Forecast& gap : gaps) {
    if (!is_level(gap)) continue;
    const learn::Margin& margin = encoding_[gap.column];
    const bool is_first = rest.size() == factors_.size();
    if (!is_first) global_.take(row, ensemble_.mixtures[draw_]);
    for (std::size_t i = 0; i < margin.codes.size(); ++i)
      rest[i] = is_first ? 1 : by_mixture(margin, i) / rest[i];
    weights_.clear();
    for (const auto& [level, chance, donor] : gap.options) {
      const auto common = std::ranges::find(margin.codes, static_cast<std::uint32_t>(level));
      weights_.push_back(chance * noise.weight_of(donor) *
                         (common == margin.codes.end() ? 1 : rest[common - margin.codes.begin()]));
    }
    const std::size_t picked = pick_by_weight(weights_, noise.uniform(gap.column, gap.persistence));
    row[gap.column] = category_cell(static_cast<std::uint32_t>(gap.options[picked].value));
    rest = rest.subspan(margin.codes.size());
  }
}

/// They are sorted by one gap's mean, so that noise which lasts in time keeps to similar ones.
std::size_t Sampler::pick_component(const learn::Forecast& gap, Noise& noise) {
  const learn::Posterior& posterior = global_.posterior();
  const learn::Mixture& mixture = ensemble_.mixtures[draw_];
  candidates_.clear();
  for (std::size_t k = 0; k < mixture.parts().size() * learn::kLanes; ++k) {
    const double mean = posterior.mean_of(mixture.parts(), k, encoding_[gap.column].inputs.begin);
    if (posterior.weight_of(k) > 1e-4 && !is_gap(mean)) candidates_.push_back({mean, k});
  }
  if (candidates_.empty()) return 0;
  std::ranges::sort(candidates_, {},
                    [](const Candidate& each) { return std::pair(each.mean, each.component); });
  weights_.clear();
  for (const Candidate& each : candidates_) weights_.push_back(posterior.weight_of(each.component));
  return candidates_[pick_by_weight(weights_, noise.uniform(encoding_.columns(), gap.persistence))]
      .component;
}

void Sampler::numbers_by_mixture(std::span<double> row, Gaps gaps, Noise& noise) {
  numbers_.clear();
  for (const learn::Forecast& gap : gaps) {
    if (is_number(encoding_[gap.column].role)) numbers_.push_back(&gap);
  }
  if (numbers_.empty()) return;
  const learn::Mixture& mixture = ensemble_.mixtures[draw_];
  global_.take(row, mixture);
  const learn::Posterior& posterior = global_.posterior();
  const auto lasting = [](const learn::Forecast* gap) {
    return std::accumulate(gap->persistence.begin(), gap->persistence.end(), 0.F);
  };
  const std::size_t k = pick_component(*std::ranges::max(numbers_, {}, lasting), noise);

  places_.clear();
  deviates_.clear();
  for (const learn::Forecast* gap : numbers_) {
    places_.push_back(
        std::ranges::lower_bound(posterior.gaps, encoding_[gap->column].inputs.begin) -
        posterior.gaps.begin());
    deviates_.push_back(noise.normal(gap->column, gap->persistence));
  }
  covariance_.factor(places_.size(), [&](std::size_t a, std::size_t b) {
    // The diagonal outweighs the floats' rounding, which could leave the matrix indefinite.
    return posterior.covariance_of(k, places_[a], places_[b]) * (a == b ? 1 + 0x1p-16 : 1);
  });
  covariance_.correlate(deviates_);
  for (std::size_t a = 0; a < numbers_.size(); ++a) {
    const learn::Forecast& gap = *numbers_[a];
    const learn::Margin& margin = encoding_[gap.column];
    const double score = posterior.mean_of(mixture.parts(), k, margin.inputs.begin) + deviates_[a];
    if (!std::isfinite(score) || candidates_.empty()) {  // The arithmetic has failed.
      row[gap.column] = value_for(gap, gap.base_mean + gap.base_deviation * noise.normal(0, {}));
    } else {
      row[gap.column] = gap.heap
                            ? by_rank(gap, places_[a], score, noise)
                            : value_for(gap, ensemble_.maps[draw_](gap.column, margin.warp, score));
    }
  }
}

double Sampler::by_rank(const learn::Forecast& gap, std::size_t place, double score,
                        const Noise& noise) {
  const learn::Posterior& posterior = global_.posterior();
  double below = 0;
  double all = 0;
  for (const Candidate& each : candidates_) {
    const std::size_t k = each.component;
    const double mean =
        posterior.mean_of(ensemble_.mixtures[draw_].parts(), k, posterior.gaps[place]);
    const double z = (score - mean) / std::sqrt(posterior.covariance_of(k, place, place));
    below += posterior.weight_of(k) * elementary::mass_below(is_gap(z) ? 0 : z);
    all += posterior.weight_of(k);
  }
  weights_.clear();
  for (const learn::Forecast::Option& donor : gap.options)
    weights_.push_back(donor.chance * noise.weight_of(donor.donor));
  return value_of(gap, gap.options[pick_by_weight(weights_, below / all)]);
}

/// A row's gaps share one race, so that one donor gives most of them.
void Sampler::by_donors_alone(std::span<double> row, Gaps gaps, Noise& noise) {
  arrivals_.clear();
  for (const learn::Forecast& gap : gaps) {
    const learn::Forecast::Option* winner = nullptr;
    double soonest = kInfinity;
    for (std::size_t i = 0; i < gap.options.size(); ++i) {
      const learn::Forecast::Option& option = gap.options[i];
      if (i < arrivals_.size() && arrivals_[i].donor != option.donor) arrivals_.resize(i);
      if (i == arrivals_.size())
        arrivals_.push_back({option.donor, noise.arrival_of(option.donor)});
      if (!(arrivals_[i].time < soonest * option.chance)) continue;
      soonest = arrivals_[i].time / option.chance;
      winner = &option;
    }
    if (gap.heap && winner != nullptr) {
      row[gap.column] = value_of(gap, *winner);
    } else if (is_number(encoding_[gap.column].role)) {
      row[gap.column] = value_for(gap, winner != nullptr ? winner->value : noise.normal(0, {}));
    } else if (winner != nullptr) {
      row[gap.column] = category_cell(static_cast<std::uint32_t>(winner->value));
    }
  }
}

double Sampler::value_of(const learn::Forecast& gap, const learn::Forecast::Option& donor) const {
  return ensemble_.values[gap.column].exact(donor.value, encoding_[gap.column].warp);
}

double Sampler::value_for(const learn::Forecast& gap, double base_score) const {
  const learn::Warp& warp = encoding_[gap.column].warp;
  const double value = gap.value_at(gap.mean + gap.scale * (base_score - gap.base_mean), warp);
  constexpr double kDeviations = 3;
  return ensemble_.values[gap.column].snapped(value, warp,
                                              kDeviations * gap.scale * gap.base_deviation);
}

}  // namespace kinfill::draw
