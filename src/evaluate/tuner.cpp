#include "evaluate/tuner.hpp"

#include <array>
#include <optional>
#include <set>
#include <utility>

namespace kinfill::evaluate {
namespace {

constexpr std::array<std::size_t, 11> kNeighbors{1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 50};
constexpr std::array kScales{Scale::standard, Scale::robust, Scale::minmax, Scale::none};
constexpr std::array kMinShared{0.5, 0.7, 0.85, 1.0, 0.0};

class Tuner {
 public:
  Tuner(Workbench& bench, const Judge& judge, const Request& request, Evaluation& result)
      : bench_(bench), judge_(judge), request_(request), result_(result) {}

  /// A search is the costly step, and there is one for each scale and least shared fraction. The
  /// two hardly interact, so each is chosen in turn.
  void run() {
    const Options& given = request_.options;
    const Request::Free& free = request_.free;
    const double start = free.min_shared ? kMinShared.front() : given.min_shared;
    for (const Scale scale : kScales) attempt(free.scale ? scale : given.scale, start);
    const Scale scale = result_.chosen.options.scale;
    for (const double min_shared : kMinShared) attempt(scale, free.min_shared ? min_shared : start);
    attempt(Options{}.scale, Options{}.min_shared);
  }

 private:
  [[nodiscard]] std::vector<Options> variants_of(Scale scale, double min_shared) const {
    std::set<std::size_t> counts(kNeighbors.begin(), kNeighbors.end());
    counts.insert(request_.options.neighbors);
    std::vector<Options> variants;
    for (const std::size_t k : counts) {
      for (const Weights weights : {Weights::uniform, Weights::distance}) {
        variants.push_back({k, weights, scale, min_shared, request_.options.aggregate});
      }
    }
    return variants;
  }

  [[nodiscard]] bool may_choose(const Options& variant) const {
    const Options& given = request_.options;
    const Request::Free& free = request_.free;
    return (free.neighbors || variant.neighbors == given.neighbors) &&
           (free.weights || variant.weights == given.weights) &&
           (free.scale || variant.scale == given.scale) &&
           (free.min_shared || variant.min_shared == given.min_shared);
  }

  void attempt(Scale scale, double min_shared) {
    if (!tried_.emplace(scale, min_shared).second) return;
    ++result_.searches;
    const std::vector<Options> variants = variants_of(scale, min_shared);
    const Table fills = bench_.fill_hidden(judge_, variants);
    const auto score = [&](std::size_t v) { return judge_.score(variants[v], fills.view()[v]); };

    std::optional<std::size_t> winner;
    for (std::size_t v = 0; v < variants.size(); ++v) {
      const bool is_default = variants[v] == Options{.aggregate = request_.options.aggregate};
      if (is_default) result_.defaults = score(v);
      if (!may_choose(variants[v])) continue;
      const std::uint64_t loss = judge_.loss(fills.view()[v]);
      if (loss > least_loss_ || (loss == least_loss_ && !is_default)) continue;
      least_loss_ = loss;
      winner = v;
    }
    if (!winner) return;
    result_.chosen = score(*winner);
    result_.curve.clear();
    for (std::size_t v = 0; v < variants.size(); ++v)
      result_.curve.emplace_back(score(v)).by_column = {};
  }

  Workbench& bench_;
  const Judge& judge_;
  const Request& request_;
  Evaluation& result_;
  std::set<std::pair<Scale, double>> tried_;
  std::uint64_t least_loss_ = UINT64_MAX;
};

}  // namespace

void tune(Workbench& bench, const Judge& judge, const Request& request, Evaluation& result) {
  Tuner(bench, judge, request, result).run();
}

}  // namespace kinfill::evaluate
