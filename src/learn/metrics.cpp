#include "learn/metrics.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "core/fixed_point.hpp"
#include "core/parallel.hpp"

namespace kinfill::learn {
namespace {

using SlopeSums = FixedPoint<36>;
constexpr std::size_t kLosses = 2;
/// Every parameter stays within these, so that floats can hold what is made of them.
constexpr double kLeast = 1e-7;
constexpr double kMost = 1e3;

std::size_t count_for(const Encoding& encoding) {
  return encoding.is_wide() ? 1 : encoding.columns();
}

double squared_slope(std::span<const Mixture> mixtures, Range of, Range against) {
  double sum = 0;
  for (const Mixture& mixture : mixtures) {
    for (std::size_t a = of.begin; a < of.end; ++a) {
      for (std::size_t b = against.begin; b < against.end; ++b) sum += mixture.squared_slope(a, b);
    }
  }
  return sum / std::max(1.0, static_cast<double>(against.size()));
}

}  // namespace

Metrics::Metrics(const Encoding& encoding, std::span<const Mixture> mixtures)
    : length_(encoding.columns() + kParameters), values_(count_for(encoding) * length_) {
  parallel_for(size(), 512 * length_, [&](std::size_t place) {
    const std::span<float> metric = std::span(values_).subspan(place * length_, length_);
    const auto counts = [&](std::size_t j) {
      return encoding[j].varies() && (j != place || encoding.is_wide());
    };
    std::vector<double> slopes(encoding.columns());
    for (std::size_t j = 0; j < slopes.size(); ++j) {
      if (counts(j))
        slopes[j] = squared_slope(mixtures, encoding[place].inputs, encoding[j].inputs);
    }
    const double steepest = std::ranges::max(slopes) + 1e-30;
    for (std::size_t j = 0; j < slopes.size(); ++j) {
      // The fourth root, since a column that adds little to the rest may stand in for their gaps.
      if (counts(j))
        metric[j] = static_cast<float>(std::sqrt(std::sqrt(slopes[j] / steepest + 1e-4)));
    }
    const std::span<float> last = metric.last(kParameters);
    last[kSteepness] = 0.15F;
    // Noise draws a fill towards the donors' mean, and that of a handful is far from any of them.
    last[kNoise] = std::min(0.1F, 0.01F * static_cast<float>(encoding.rows()));
    last[kDoubt] = 1;
    normalise(place);
  });
  set_search_weights(std::vector(size(), 1.0));
}

Metrics::Metrics(const Encoding& encoding, MessageReader& reader)
    : length_(encoding.columns() + kParameters),
      values_(reader.get_vector<float>()),
      search_weights_(reader.get_vector<double>()) {
  const auto is_sound = [](double value) { return value >= 0 && value <= kMost; };
  if (values_.size() != count_for(encoding) * length_ ||
      search_weights_.size() != encoding.columns() || !std::ranges::all_of(values_, is_sound) ||
      !std::ranges::all_of(search_weights_, is_sound))
    throw std::out_of_range("not metrics");
}

void Metrics::save(MessageWriter& writer) const {
  writer.put_array(values_);
  writer.put_array(search_weights_);
}

void Metrics::normalise(std::size_t place) {
  const auto weights = std::span(values_).subspan(place * length_, length_ - kParameters);
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (float& weight : weights) {
    if (weight > 0) weight = static_cast<float>(std::max(kLeast, weight / sum));
  }
}

void Metrics::set_search_weights(std::span<const double> says) {
  search_weights_.assign(length_ - kParameters, 0);
  const double all = std::accumulate(says.begin(), says.end(), 0.0);
  for (std::size_t place = 0; place < size(); ++place) {
    for (std::size_t j = 0; j < search_weights_.size(); ++j)
      search_weights_[j] += says[place] / all * (*this)[place][j];
  }
}

MetricTrainer::MetricTrainer(Metrics& metrics)
    : metrics_(metrics),
      sums_(metrics.size() * (metrics.length_ + kLosses)),
      momenta_(metrics.values_.size()),
      squares_(metrics.values_.size()),
      progress_(metrics.size()) {}

void MetricTrainer::add(std::size_t place, std::span<const float> gradient, double loss,
                        double loss_of_mean) {
  constexpr double kLargest = 256;
  std::uint64_t* sum = &sums_[place * (gradient.size() + kLosses)];
  const auto add_next = [&](double value) {
    const std::atomic_ref word(*sum++);
    if (value == 0 || std::isnan(value)) return;
    word.fetch_add(SlopeSums::word(std::clamp(value, -kLargest, kLargest)),
                   std::memory_order_relaxed);
  };
  std::ranges::for_each(gradient, add_next);
  add_next(loss);
  add_next(loss_of_mean);
}

void MetricTrainer::step(double rate, const Collectives& comm) {
  constexpr double kMomentumKept = 0.8;
  constexpr double kSquaresKept = 0.95;
  // A parameter with far less effect than the others moves less, where plain Adam would let it
  // drift.
  constexpr double kSharedSquares = 0.15;
  comm.sum_words(sums_);
  const std::size_t length = metrics_.length_;
  for (std::size_t place = 0; place < metrics_.size(); ++place) {
    const auto sums = std::span(sums_).subspan(place * (length + kLosses), length + kLosses);
    Progress& progress = progress_[place];
    progress.decayed *= kSquaresKept;
    progress.loss = kMomentumKept * progress.loss + SlopeSums::value(sums[length]);
    progress.loss_of_mean =
        kMomentumKept * progress.loss_of_mean + SlopeSums::value(sums[length + 1]);

    const std::size_t first = place * length;
    double shared = 0;
    for (std::size_t i = 0; i < length; ++i) {
      const double slope = SlopeSums::value(sums[i]);
      momenta_[first + i] += (1 - kMomentumKept) * (slope - momenta_[first + i]);
      squares_[first + i] += (1 - kSquaresKept) * (slope * slope - squares_[first + i]);
      shared += kSharedSquares * squares_[first + i] / static_cast<double>(length);
    }
    for (std::size_t i = first; i < first + length && shared > 0; ++i) {
      const double size = std::sqrt((squares_[i] + shared) / (1 - progress.decayed));
      const double half = std::clamp(rate * momenta_[i] / size / 2, -0.5, 0.5);
      float& value = metrics_.values_[i];
      // The fraction stands for an exponential, which differs between libraries.
      if (value > 0)
        value = static_cast<float>(std::clamp(value * (1 - half) / (1 + half), kLeast, kMost));
    }
    metrics_.normalise(place);
  }
  std::ranges::fill(sums_, 0);
}

void MetricTrainer::update_search_weights() {
  constexpr double kLeastSay = 0.02;
  std::vector<double> says;
  for (const Progress& progress : progress_) {
    const double gain =
        progress.loss < progress.loss_of_mean ? 1 - progress.loss / progress.loss_of_mean : 0;
    says.push_back(kLeastSay + gain);
  }
  metrics_.set_search_weights(says);
}

}  // namespace kinfill::learn
