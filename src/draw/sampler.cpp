#include "draw/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "draw/tilt.hpp"
#include "learn/effort.hpp"

namespace kinfill::draw {

void Sampler::fill(std::span<double> row, RowNumber number, const learn::RowForecast& forecast) {
  if (forecast.gaps.empty()) return;
  std::uint64_t group = 0;
  for (std::size_t j = 0; j < row.size() && !is_gap(forecast.time); ++j)
    group += encoding_[j].role == Role::group ? encoding_[j].code_in(row[j]) : 0;
  Noise noise(ensemble_.seeds[draw_], number, forecast.time, group);
  if (ensemble_.mixtures.empty()) return draw_by_donors(row, forecast.gaps, noise);

  const std::size_t from_donors = take(row, forecast.gaps);
  for (const Turn turn : std::span(turns_).first(from_donors))
    row[turn.gap->column] = turn.gap->heap ? draw_from_heap(turn, noise) : draw_level(turn, noise);
  if (from_donors < turns_.size()) draw_numbers(row, std::span(turns_).subspan(from_donors), noise);
}

std::size_t Sampler::take(std::span<const double> row, Gaps gaps) {
  enum Kind : std::uint8_t { kLevel, kHeap, kNumber };
  constexpr double kMostOfFloor = 0.95;
  turns_.clear();
  inputs_.clear();
  std::size_t from_donors = 0;
  for (const Kind kind : {kLevel, kHeap, kNumber}) {
    from_donors = turns_.size();
    for (const learn::Forecast& gap : gaps) {
      const learn::Margin& margin = encoding_[gap.column];
      if (kind != (!is_number(margin.role) ? kLevel : gap.heap ? kHeap : kNumber)) continue;
      turns_.push_back({&gap, inputs_.size()});
      const double floor = kind == kNumber ? 0 : kMostOfFloor * learn::variance_floor(margin);
      for (std::size_t input = margin.inputs.begin; input < margin.inputs.end; ++input)
        inputs_.push_back({static_cast<std::uint32_t>(input), floor});
    }
  }
  const std::span<const learn::Components> mixture = ensemble_.mixtures[draw_].parts();
  encoded_.resize(encoding_.inputs());
  encoding_.encode(row, encoded_);
  kernels_.condition(mixture, encoded_, posterior_);
  conditional_.take(mixture, posterior_, inputs_);
  before_.resize(inputs_.size());
  for (std::size_t a = 0; a < inputs_.size() && from_donors > 0; ++a)
    before_[a] = conditional_.moments_of(a);
  return from_donors;
}

const Sampler::Option& Sampler::pick(const learn::Forecast& gap, Noise& noise) {
  double total = 0;
  for (Option& option : options_)
    total += option.chance *= static_cast<float>(noise.weight_of(option.donor));
  double rest = total * noise.uniform(gap.column, gap.persistence);
  std::size_t i = 0;
  while (i + 1 < options_.size() && (rest -= options_[i].chance) >= 0) ++i;
  return options_[i];
}

/// By Bayes' rule, a level's chance is multiplied by the mixture's chance for it now, over what
/// that was at first.
double Sampler::draw_level(Turn turn, Noise& noise) {
  constexpr double kUnsure = 0.003;  // A mixture's smaller chances are mostly noise.
  const learn::Margin& margin = encoding_[turn.gap->column];
  options_ = turn.gap->options;
  const auto update = [&](std::uint32_t level, double now, double before) {
    const auto factor = static_cast<float>((std::clamp(now, 0.0, 1.0) + kUnsure) /
                                           (std::clamp(before, 0.0, 1.0) + kUnsure));
    for (Option& option : options_)
      option.chance *= option.value == static_cast<float>(level) ? factor : 1;
  };
  if (turn.place > 0) {
    double first_now = 1;  // The first level has no input of its own.
    double first_before = 1;
    for (std::size_t i = 0; i < margin.inputs.size(); ++i) {
      const double now = conditional_.moments_of(turn.place + i).mean;
      update(margin.codes[i + 1], now, before_[turn.place + i].mean);
      first_now -= now;
      first_before -= before_[turn.place + i].mean;
    }
    update(margin.codes[0], first_now, first_before);
  }

  const auto level = static_cast<std::uint32_t>(pick(*turn.gap, noise).value);
  const bool is_common = std::ranges::count(margin.codes, level) > 0;
  for (std::size_t i = 0; i < margin.inputs.size() && is_common; ++i)
    conditional_.set(turn.place + i, margin.codes[i + 1] == level ? 1 : 0);
  return category_cell(level);
}

double Sampler::draw_from_heap(Turn turn, Noise& noise) {
  options_ = turn.gap->options;
  if (turn.place > 0) tilt_as(options_, before_[turn.place], conditional_.moments_of(turn.place));
  const Option& donor = pick(*turn.gap, noise);
  conditional_.set(turn.place, donor.value);
  return value_of(*turn.gap, donor);
}

void Sampler::draw_numbers(std::span<double> row, std::span<const Turn> turns, Noise& noise) {
  const Turn steadiest = std::ranges::max(turns, {}, [](const Turn& turn) {
    return std::accumulate(turn.gap->persistence.begin(), turn.gap->persistence.end(), 0.F);
  });
  conditional_.keep_one(noise.uniform(encoding_.columns(), steadiest.gap->persistence),
                        steadiest.place);
  for (const Turn turn : turns) before_[turn.place] = conditional_.moments_of(turn.place);
  for (const Turn turn : turns) {
    const learn::Forecast& gap = *turn.gap;
    const auto [mean, variance] = conditional_.moments_of(turn.place);
    const double score = mean + std::sqrt(variance) * noise.normal(gap.column, gap.persistence);
    conditional_.set(turn.place, score);
    const double base =
        gap.is_normal ? gap.base_mean + gap.base_deviation * (score - before_[turn.place].mean) /
                                            std::sqrt(before_[turn.place].variance)
                      : ensemble_.maps[draw_](gap.column, encoding_[gap.column].warp, score);
    row[gap.column] = value_for(gap, base);
  }
}

/// A row's gaps share one race among the donors, so that one donor gives most of them.
void Sampler::draw_by_donors(std::span<double> row, Gaps gaps, Noise& noise) {
  arrivals_.clear();
  for (const learn::Forecast& gap : gaps) {
    const Option* winner = nullptr;
    double soonest = kInfinity;
    for (std::size_t i = 0; i < gap.options.size(); ++i) {
      const Option& option = gap.options[i];
      if (i == arrivals_.size() || arrivals_[i].donor != option.donor ||
          option.donor == Option::kNoDonor) {
        arrivals_.resize(i);
        arrivals_.push_back({option.donor, noise.arrival_of(option.donor)});
      }
      if (!(arrivals_[i].time < soonest * option.chance)) continue;
      soonest = arrivals_[i].time / option.chance;
      winner = &option;
    }
    if (winner == nullptr) {
      row[gap.column] = value_for(gap, noise.normal(gap.column, gap.persistence));
    } else if (is_number(encoding_[gap.column].role)) {
      row[gap.column] = gap.heap ? value_of(gap, *winner) : value_for(gap, winner->value);
    } else {
      row[gap.column] = category_cell(static_cast<std::uint32_t>(winner->value));
    }
  }
}

double Sampler::value_of(const learn::Forecast& gap, const Option& donor) const {
  return ensemble_.values[gap.column].exact(donor.value, encoding_[gap.column].warp);
}

double Sampler::value_for(const learn::Forecast& gap, double base_score) const {
  constexpr double kDeviations = 3;
  constexpr double kMargin = 2;
  const learn::Warp& warp = encoding_[gap.column].warp;
  const double value =
      gap.value_at(gap.mean + gap.scale * (base_score - gap.base_mean), warp, kMargin);
  return ensemble_.values[gap.column].snapped(value, warp,
                                              kDeviations * gap.scale * gap.base_deviation);
}

}  // namespace kinfill::draw
