#include "evaluate/tuner.hpp"

#include <array>
#include <set>
#include <utility>

namespace kinfill::evaluate {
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
  std::uint64_t loss;
};

class Tuner {
 public:
  Tuner(Workbench& bench, const Judge& judge, const Options& given, pipeline::Free free,
        Evaluation& result)
      : bench_(bench), judge_(judge), given_(given), free_(free), result_(result) {
    // Whoever asks for a median does not want it averaged with something else.
    free_.regression &=
        given.aggregate == Aggregate::mean && Regression::objection(judge.roles()).empty();
  }

  /// A search is the costly step, and there is one for each scale and least shared fraction. The
  /// two hardly interact, so each is chosen in turn. A regression needs no search of its own.
  void run() {
    if (free_.regression || given_.regression > 0) predicted_ = bench_.predict_hidden(judge_);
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
    return judge_.score(options, {search.lent.view()[variant], predicted_});
  }

  void add_to_curve(std::size_t variant, double regression) {
    result_.curve.emplace_back(score(best_search_, variant, regression)).by_column = {};
  }

  /// Makes `best` any variant that may be chosen and beats it, and says whether there was one.
  /// The defaults win a tie.
  bool improve(const Search& search, double regression, Candidate& best) const {
    std::vector<Options> variants = search.variants;
    for (Options& variant : variants) variant.regression = regression;
    const std::vector<std::uint64_t> losses =
        judge_.losses(variants, search.lent.view(), predicted_);
    bool improved = false;
    for (std::size_t v = 0; v < variants.size(); ++v) {
      const bool wins =
          losses[v] < best.loss || (losses[v] == best.loss && search.variants[v] == defaults_);
      if (!wins || !may_choose(variants[v])) continue;
      best = {v, losses[v]};
      improved = true;
    }
    return improved;
  }

  void attempt(Scale scale, double min_shared) {
    if (!tried_.emplace(scale, min_shared).second) return;
    ++result_.searches;
    Search search{variants_of(scale, min_shared), {}};
    search.lent = bench_.lend_to_hidden(judge_, search.variants);
    for (std::size_t v = 0; v < search.variants.size(); ++v) {
      if (search.variants[v] == defaults_) result_.defaults = score(search, v, 0);
    }
    if (improve(search, given_.regression, best_)) best_search_ = std::move(search);
  }

  /// k and the weights are chosen again with it, as it does the smoothing that a large k did.
  void try_regression() {
    if (best_.loss == 0) return;
    Candidate best{0, best_.loss - divide_up(best_.loss, kLeastSavingIsOneIn)};
    double regression = 0;
    for (const double share : kRegressionShares) {
      if (improve(best_search_, share, best)) regression = share;
    }
    if (regression == 0) return;
    result_.donors_alone =
        std::exchange(result_.chosen, score(best_search_, best.variant, regression));
    for (std::size_t v = 0; v < best_search_.variants.size(); ++v) {
      if (best_search_.variants[v].weights == result_.chosen.options.weights)
        add_to_curve(v, regression);
    }
  }

  Workbench& bench_;
  const Judge& judge_;
  const Options& given_;
  const Options defaults_{.aggregate = given_.aggregate};
  pipeline::Free free_;
  Evaluation& result_;
  std::vector<double> predicted_;
  std::set<std::pair<Scale, double>> tried_;
  Search best_search_;
  Candidate best_{0, UINT64_MAX};
};

}  // namespace

void tune(Workbench& bench, const Judge& judge, const Options& given, pipeline::Free free,
          Evaluation& result) {
  Tuner(bench, judge, given, free, result).run();
}

}  // namespace kinfill::evaluate
