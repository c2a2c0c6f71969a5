#include "tune/tuner.hpp"

#include <array>
#include <set>
#include <utility>

#include "method/regression.hpp"

namespace kinfill::tune {
namespace {

constexpr std::array<std::size_t, 11> kNeighbors{1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50};
constexpr std::array kScales{Scale::standard, Scale::robust, Scale::minmax, Scale::none};
constexpr std::array kMinShared{0.5, 0.7, 0.85, 1.0, 0.0};
constexpr std::array kRegressionShares{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0};
/// Donors alone are easier to explain, so a regression must save this part of the squared error.
constexpr std::uint64_t kLeastSavingIsOneIn = 50;

/// What one search gives: a row of `lent` for each variant.
struct Search {
  std::vector<Options> variants;
  Table lent;
};

struct Candidate {
  std::size_t variant;
  double regression;
  std::uint64_t loss;
};

constexpr Candidate kNone{0, 0, UINT64_MAX};

class Tuner {
 public:
  Tuner(Workbench& bench, const Scorer& scorer, const Options& given, TunedOptions free,
        Evaluation& result)
      : bench_(bench), scorer_(scorer), given_(given), free_(free), result_(result) {
    // Whoever asks for a median does not want it averaged with something else.
    free_.regression &=
        given.aggregate == Aggregate::mean && Regression::objection(scorer.roles()).empty();
  }

  /// A search is the costly step, and there is one for each scale and least shared fraction. The
  /// two hardly interact, so each is chosen in turn. A regression needs no search of its own.
  void run() {
    if (free_.regression || given_.regression > 0) predicted_ = bench_.predict_hidden();
    const double start = free_.min_shared ? kMinShared.front() : given_.min_shared;
    for (const Scale scale : kScales) attempt(free_.scale ? scale : given_.scale, start);
    const Scale scale = best_search_.variants.front().scale;
    for (const double min_shared : kMinShared)
      attempt(scale, free_.min_shared ? min_shared : start);
    attempt(defaults_.scale, defaults_.min_shared);

    result_.chosen = score(best_search_, best_.variant, given_.regression);
    for (std::size_t v = 0; v < best_search_.variants.size(); ++v)
      add_to_curve(v, given_.regression);
    if (free_.regression) try_regression();
  }

 private:
  [[nodiscard]] std::vector<Options> variants_of(Scale scale, double min_shared) const {
    std::set<std::size_t> counts(kNeighbors.begin(), kNeighbors.end());
    counts.insert(given_.neighbors);
    std::vector<Options> variants;
    for (const std::size_t k : counts) {
      for (const Weights weights : {Weights::uniform, Weights::distance})
        variants.push_back({k, weights, scale, min_shared, given_.aggregate});
    }
    return variants;
  }

  [[nodiscard]] bool may_choose(const Options& variant) const {
    return (free_.neighbors || variant.neighbors == given_.neighbors) &&
           (free_.weights || variant.weights == given_.weights) &&
           (free_.scale || variant.scale == given_.scale) &&
           (free_.min_shared || variant.min_shared == given_.min_shared);
  }

  [[nodiscard]] Score score(const Search& search, std::size_t variant, double regression) const {
    Options options = search.variants[variant];
    options.regression = regression;
    return scorer_.score(options, {search.lent.view()[variant], predicted_});
  }

  void add_to_curve(std::size_t variant, double regression) {
    result_.curve.emplace_back(score(best_search_, variant, regression)).by_column =
        std::vector<double>();
  }

  /// Of the variants that may be chosen, the one with the least loss. `favourite` wins a tie.
  [[nodiscard]] Candidate best_of(const Search& search, double regression,
                                  const Options& favourite) const {
    std::vector<Options> variants = search.variants;
    for (Options& variant : variants) variant.regression = regression;
    const auto losses =
        scorer_.losses(variants, search.lent.view(), predicted_, Measure::deviations);
    Candidate best = kNone;
    for (std::size_t v = 0; v < variants.size(); ++v) {
      const bool wins =
          losses[v] < best.loss || (losses[v] == best.loss && search.variants[v] == favourite);
      if (wins && may_choose(variants[v])) best = {v, regression, losses[v]};
    }
    return best;
  }

  [[nodiscard]] std::uint64_t loss_in_percentiles(const Candidate& candidate) const {
    Options options = best_search_.variants[candidate.variant];
    options.regression = candidate.regression;
    return scorer_
        .losses({&options, 1}, best_search_.lent.view().slice(candidate.variant, 1), predicted_,
                Measure::percentiles)
        .front();
  }

  void attempt(Scale scale, double min_shared) {
    if (!tried_.emplace(scale, min_shared).second) return;
    ++result_.searches;
    Search search{variants_of(scale, min_shared), {}};
    search.lent = bench_.lend_to_hidden(search.variants);
    for (std::size_t v = 0; v < search.variants.size(); ++v) {
      if (search.variants[v] == defaults_) result_.defaults = score(search, v, 0);
    }
    const Candidate found = best_of(search, given_.regression, defaults_);
    if (found.loss > best_.loss ||
        (found.loss == best_.loss && search.variants[found.variant] != defaults_))
      return;
    best_ = found;
    best_search_ = std::move(search);
  }

  /// k and the weights are chosen again with it, as it does the smoothing that a large k did. A
  /// line can gain on a few huge cells at the cost of all the small ones, so typical cells have a
  /// veto.
  void try_regression() {
    const std::uint64_t typical_alone = loss_in_percentiles(best_);
    Candidate best{0, 0, best_.loss - best_.loss / kLeastSavingIsOneIn};
    for (const double share : kRegressionShares) {
      const Candidate found = best_of(best_search_, share, best_search_.variants[best_.variant]);
      if (found.loss < best.loss && loss_in_percentiles(found) <= typical_alone) best = found;
    }
    if (best.regression == 0) return;
    result_.donors_alone =
        std::exchange(result_.chosen, score(best_search_, best.variant, best.regression));
    for (std::size_t v = 0; v < best_search_.variants.size(); ++v) {
      if (best_search_.variants[v].weights == result_.chosen.options.weights)
        add_to_curve(v, best.regression);
    }
  }

  Workbench& bench_;
  const Scorer& scorer_;
  const Options& given_;
  const Options defaults_{.aggregate = given_.aggregate};
  TunedOptions free_;
  Evaluation& result_;
  std::vector<double> predicted_;
  std::set<std::pair<Scale, double>> tried_;
  Search best_search_;
  Candidate best_ = kNone;
};

}  // namespace

void tune(Workbench& bench, const Scorer& scorer, const Options& given, TunedOptions free,
          Evaluation& result) {
  Tuner(bench, scorer, given, free, result).run();
}

}  // namespace kinfill::tune
