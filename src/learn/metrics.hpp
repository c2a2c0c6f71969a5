#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "learn/encoding.hpp"
#include "learn/mixture.hpp"

namespace kinfill::learn {

/// The parameters of the Gaussian processes, as in kernels/neighbourhood.hpp. Each column has its
/// own, which say which others matter for it. In a wide table all share one set.
class Metrics {
 public:
  /// A first guess, from the slopes of `mixtures` if there are any.
  Metrics(const Encoding& encoding, std::span<const Mixture> mixtures);
  /// Throws std::out_of_range for anything that `save` would not have written.
  Metrics(const Encoding& encoding, MessageReader& reader);
  void save(MessageWriter& writer) const;

  [[nodiscard]] std::size_t size() const { return values_.size() / length_; }
  [[nodiscard]] std::size_t place_of(std::size_t column) const { return size() == 1 ? 0 : column; }
  [[nodiscard]] std::span<const float> operator[](std::size_t place) const {
    return std::span(values_).subspan(place * length_, length_);
  }
  /// For each column, its weight in the search that finds the pools, which serve all columns.
  [[nodiscard]] std::span<const double> search_weights() const { return search_weights_; }

 private:
  friend class MetricTrainer;

  /// Makes a metric's weights add up to 1.
  void normalise(std::size_t place);
  /// Averages the metrics, each with this much say.
  void set_search_weights(std::span<const double> says);

  std::size_t length_;
  std::vector<float> values_;
  std::vector<double> search_weights_;
};

/// Lowers the error on hidden cells by stochastic gradient descent (Adam), in the parameters'
/// logarithms.
class MetricTrainer {
 public:
  explicit MetricTrainer(Metrics& metrics);

  /// Notes one fit's gradient, with its squared error and that of the mean. Threads may call it at
  /// once, and their order does not matter.
  void add(std::size_t place, std::span<const float> gradient, double loss, double loss_of_mean);
  /// Collective on `comm`. Moves each logarithm by up to about `rate`.
  void step(double rate, const Collectives& comm);
  /// Gives each metric a say in the search in proportion to what it has gained over the mean.
  void update_search_weights();

 private:
  struct Progress {
    double decayed = 1;  ///< How much of `squares` is still its initial zero.
    double loss = 0;
    double loss_of_mean = 0;
  };

  Metrics& metrics_;
  Collectives::Words sums_;  ///< For each metric, its gradient and then the two losses.
  std::vector<double> momenta_;
  std::vector<double> squares_;
  std::vector<Progress> progress_;
};

}  // namespace kinfill::learn
