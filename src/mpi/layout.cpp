#include "mpi/layout.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kinfill::mpi {
namespace {

/// The work that the rows before each place in a line bring.
class RunningWork {
 public:
  explicit RunningWork(std::span<const Layout::Stretch> line) {
    for (const Layout::Stretch& stretch : line) {
      if (stretch.rows == 0) continue;
      starts_.push_back({rows_, total_, stretch.work_per_row});
      rows_ += stretch.rows;
      total_ += static_cast<double>(stretch.rows) * stretch.work_per_row;
    }
  }

  [[nodiscard]] RowNumber rows() const { return rows_; }
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double before(RowNumber place) const {
    const Start& start = std::ranges::upper_bound(starts_, place, {}, &Start::place)[-1];
    return start.work + static_cast<double>(place - start.place) * start.work_per_row;
  }
  [[nodiscard]] double in(Range rows) const { return before(rows.end) - before(rows.begin); }
  /// The first place that has this much before it.
  [[nodiscard]] RowNumber place_after(double work) const {
    const Start& start = std::ranges::upper_bound(starts_, work, {}, &Start::work)[-1];
    return start.place +
           static_cast<RowNumber>(std::ceil((work - start.work) / start.work_per_row));
  }

 private:
  struct Start {
    RowNumber place;
    double work;
    double work_per_row;
  };

  std::vector<Start> starts_;
  RowNumber rows_ = 0;
  double total_ = 0;
};

struct Cut {
  Range rows;
  std::size_t holders;
};

/// Makes each shard as long as it can be while it has a whole number of `loads`. One that reaches
/// `most_rows` with less than a load leaves its holder underused.
std::vector<Cut> cut_for_load(const RunningWork& work, RowNumber most_rows, double load) {
  std::vector<Cut> cuts;
  for (Range rest{0, work.rows()}; !rest.empty();) {
    const Range longest = Range(rest).take(most_rows);
    const double loads = work.in(longest) / load;
    const double holders = std::max(1.0, longest == rest ? std::ceil(loads) : std::floor(loads));
    const RowNumber end = work.place_after(work.before(rest.begin) + holders * load);
    cuts.push_back({rest.take(std::clamp(end, rest.begin + 1, longest.end) - rest.begin),
                    static_cast<std::size_t>(holders)});
  }
  return cuts;
}

std::size_t holders_of(std::span<const Cut> cuts) {
  std::size_t holders = 0;
  for (const Cut& cut : cuts) holders += cut.holders;
  return holders;
}

/// Bisects for the least load that the ranks can cover.
std::vector<Cut> cut_evenly(const RunningWork& work, std::size_t ranks, RowNumber most_rows) {
  if (work.rows() == 0) return {{{}, ranks}};
  constexpr int kHalvings = 32;
  double too_low = work.total() / static_cast<double>(ranks);
  double enough = 2 * work.total();
  for (int i = 0; i < kHalvings; ++i) {
    const double load = std::midpoint(too_low, enough);
    (holders_of(cut_for_load(work, most_rows, load)) <= ranks ? enough : too_low) = load;
  }
  std::vector<Cut> cuts = cut_for_load(work, most_rows, enough);
  for (std::size_t spare = ranks - holders_of(cuts); spare > 0; --spare) {
    ++std::ranges::max_element(cuts, {}, [&](const Cut& cut) {
        return work.in(cut.rows) / static_cast<double>(cut.holders);
      })->holders;
  }
  return cuts;
}

}  // namespace

RowNumber Layout::best_shard_rows(RowNumber rows, RowNumber queries, std::size_t ranks) {
  const auto all = static_cast<double>(rows);
  const auto asked = static_cast<double>(queries);
  // With c copies, c * rows are dealt and some share of queries * ranks / c is sent. The sum is
  // least near this size.
  const double least_sent = 1.3 * std::sqrt(all * asked / static_cast<double>(ranks));
  // A shard that is nearly the whole table may as well be, since queries then go nowhere.
  if (least_sent > 0.8 * all) return rows;
  // Even work needs uneven shards. That is worth it once searching takes longer than indexing.
  const RowNumber share = divide_up(rows, ranks);
  const RowNumber to_even_out = share + std::min(share / 4 * 3, 10 * queries / ranks);
  return std::min(rows, std::max(static_cast<RowNumber>(least_sent), to_even_out));
}

Layout::Layout(std::span<const Stretch> line, std::size_t ranks, RowNumber most_rows) {
  Range free{0, ranks};
  for (const Cut& cut : cut_evenly(RunningWork(line), ranks, most_rows))
    shards_.push_back({cut.rows, free.take(cut.holders)});
}

std::size_t Layout::shard_at(RowNumber place) const {
  const auto after = std::ranges::partition_point(
      shards_, [&](const Shard& shard) { return shard.rows.begin <= place; });
  return static_cast<std::size_t>(after - shards_.begin()) - 1;
}

std::size_t Layout::shard_of(Rank rank) const {
  const auto after = std::ranges::partition_point(
      shards_, [&](const Shard& shard) { return shard.holders.begin <= rank; });
  return static_cast<std::size_t>(after - shards_.begin()) - 1;
}

Rank Layout::holder_for(std::size_t shard, Rank rank, std::size_t turn) const {
  const Range ranks = holders(shard);
  if (ranks.begin <= rank && rank < ranks.end) return rank;
  return ranks.begin + (rank + turn) % ranks.size();
}

}  // namespace kinfill::mpi
