#include "cuda/donor_order.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/parallel.hpp"
#include "search/shard_index.hpp"
#include "search/tree/spread.hpp"

namespace kinfill::cuda {
namespace {

/// The columns that few rows of the sample observe.
std::vector<std::uint32_t> rare_columns(TableView sample, const Metric& metric) {
  constexpr double kRare = 1.0 / 16;
  const std::vector<Spread> spreads = measure_spreads(sample, metric.factors());
  std::vector<std::uint32_t> columns = numbers_below(sample.columns);
  std::erase_if(columns, [&](std::uint32_t j) { return spreads[j].observed >= kRare; });
  return columns;
}

/// Going round `count` items by this step visits each once, and spreads any run of visits evenly.
std::size_t golden_step(std::size_t count) {
  auto step = static_cast<std::size_t>(static_cast<double>(count) / std::numbers::phi) + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

}  // namespace

DonorOrder::DonorOrder(TableView shard, TableView sample, const Metric& metric, std::size_t k) {
  const std::vector<LocalRow> donors = possible_donors(shard, k);
  const std::vector<std::uint32_t> rare = rare_columns(sample, metric);

  // A counting sort, with two buckets for each group.
  Buffer<std::size_t> buckets(donors.size());
  parallel_for(donors.size(), rare.size() + 1, [&](std::size_t i) {
    const auto row = shard[donors[i]];
    const bool common = std::ranges::all_of(rare, [&](std::uint32_t j) { return is_gap(row[j]); });
    buckets[i] = 2 * std::size_t{metric.group_of(row)} + (common ? 1 : 0);
  });
  const std::size_t groups = donors.empty() ? 0 : std::ranges::max(buckets.span()) / 2 + 1;
  std::vector<LocalRow> next(2 * groups + 1);
  for (const std::size_t bucket : buckets.span()) ++next[bucket + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  for (std::size_t group = 0; group <= groups; ++group) group_starts_.push_back(next[2 * group]);
  rows_.resize(donors.size());
  const std::size_t step = golden_step(donors.size());
  for (std::size_t done = 0, i = 0; done < donors.size(); ++done, i = (i + step) % donors.size()) {
    rows_[next[buckets[i]]++] = donors[i];
  }

  column_ends_.resize(groups * shard.columns);
  parallel_for(groups, 4 * shard.columns, [&](std::size_t group) {
    const auto ends = std::span(column_ends_).subspan(group * shard.columns);
    std::vector<std::uint32_t> unseen = numbers_below(shard.columns);
    for (LocalRow end = group_starts_[group + 1]; end > group_starts_[group] && !unseen.empty();
         --end) {
      const auto row = shard[rows_[end - 1]];
      for (const std::uint32_t j : unseen) ends[j] = is_gap(row[j]) ? 0 : end;
      std::erase_if(unseen, [&](std::uint32_t j) { return ends[j] > 0; });
    }
  });
}

}  // namespace kinfill::cuda
