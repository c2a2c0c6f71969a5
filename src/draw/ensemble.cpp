#include "draw/ensemble.hpp"

#include <algorithm>

#include "core/select.hpp"
#include "core/share_out.hpp"
#include "learn/effort.hpp"
#include "stats/robust_spread.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill::draw {
namespace {

/// Each takes memory for its sums while it is fitted.
constexpr std::size_t kFittedAtOnce = 8;

std::vector<std::uint32_t> resample(std::size_t rows, Random random) {
  std::vector<std::uint32_t> order(rows);
  for (std::uint32_t& row : order) row = static_cast<std::uint32_t>(random.next() % rows);
  return order;
}

}  // namespace

Table Ensemble::sample_of(ShardView train, const Collectives& comm) {
  const std::size_t columns = train.cells.columns;
  const learn::Effort effort(comm.sum(RowNumber{train.cells.rows}), columns);
  return SharedSample(train, effort.sample_rows, {}, comm).gather(numbers_below(columns));
}

std::uint64_t Ensemble::bytes_for(RowNumber rows, std::size_t columns, std::size_t draws) {
  const std::uint64_t sample = learn::Effort(rows, columns).sample_rows * columns * sizeof(double);
  if (columns > learn::Encoding::kMostNarrow) return 2 * sample;
  // A mixture has up to eight parts in a narrow table, and one where indicators make it widest.
  const std::uint64_t mixture = std::clamp<std::uint64_t>(
      learn::triangle(columns) * sizeof(learn::Lanes), kMiB / 4, 2 * kMiB);
  return 2 * sample + draws * (mixture + QuantileMaps::bytes_for(columns));
}

Ensemble::Ensemble(const Collectives& comm, const learn::Model& model, TableView sample,
                   std::span<const std::uint32_t> places, std::size_t draws, std::uint64_t seed,
                   const learn::Kernels& kernels, const std::function<void()>& tick)
    : values(places.size()) {
  const learn::Encoding& encoding = model.encoding;
  for (std::size_t m = 0; m < draws; ++m) seeds.push_back(Random(seed, ~m).next());
  parallel_for(places.size(), 16 * sample.rows, [&](std::size_t j) {
    if (encoding[j].warp.varies()) values[j] = SeenValues(observed_cells(sample, places[j]));
  });
  if (model.mixtures.empty()) return;

  std::vector<float> cells(sample.rows * encoding.inputs());
  const Rows<float> encoded{cells.data(), sample.rows, encoding.inputs()};
  parallel_for(sample.rows, 8 * encoded.columns, [&](std::size_t i) {
    std::vector<double> row;
    for (const std::uint32_t place : places) row.push_back(sample[i][place]);
    encoding.encode(row, encoded[i]);
  });
  const learn::MixturePlan plan(encoding, encoded, encoding.rows());
  for (Range rest{0, draws}; !rest.empty();) {
    const Range some = rest.take(kFittedAtOnce);
    std::vector<learn::MixtureTask> tasks;
    for (std::size_t m = some.begin; m < some.end; ++m) {
      // Those that have seen every row come first.
      const std::size_t start = model.mixtures.size() - 1 - m % model.mixtures.size();
      tasks.push_back({encoded, resample(sample.rows, Random(seeds[m], ~std::uint64_t{0})),
                       plan.settings(start), &model.mixtures[start]});
    }
    std::ranges::move(learn::fit_mixtures(comm, tasks, kernels, tick),
                      std::back_inserter(mixtures));
    const auto map = [&](std::size_t i) {
      if (thread_number() == 0) tick();
      const learn::MixtureTask& task = tasks[i];
      const std::size_t m = some.begin + i;
      return QuantileMaps(
          encoding, mixtures[m], encoded,
          std::span(task.order).first(std::min(sample.rows, task.settings.final_rows)), kernels,
          Random(seeds[m], ~std::uint64_t{1}));
    };
    std::ranges::move(share_out<QuantileMaps>(comm, tasks.size(), map), std::back_inserter(maps));
  }
}

}  // namespace kinfill::draw
