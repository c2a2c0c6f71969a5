#include "tune/trials.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/select.hpp"
#include "learn/column_gaps.hpp"
#include "learn/sample_split.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill::tune {
namespace {

constexpr std::size_t kCandidates = 8;
constexpr std::size_t kMostScored = 120'000;
constexpr std::uint64_t kOneHeldOutIn = 3;

class TrialMaker {
 public:
  TrialMaker(const Sample& pool, TableView patterns, const Roles& roles, std::uint64_t seed)
      : pool_(pool.cells.view()),
        roles_(roles),
        random_(seed, 1),
        cells_in_trial_(std::clamp<std::size_t>(roles.size() / 10, 1, 32)),
        scored_(pool_.cells().size()) {
    for (std::uint32_t j = 0; j < roles.size(); ++j) {
      bool has_gaps = patterns.rows == 0;
      for (std::size_t i = 0; i < patterns.rows && !has_gaps; ++i)
        has_gaps = is_gap(patterns[i][j]);
      if (has_gaps) gappy_columns_.push_back(j);
    }
  }

  /// A row, and a pattern of a few cells, anywhere that gaps occur. The row keeps its own gaps.
  std::optional<std::size_t> scatter(std::vector<double>& pattern) {
    std::ranges::fill(pattern, 0);
    for (std::size_t i = 0; i < cells_in_trial_; ++i) {
      pattern[gappy_columns_[random_.next() % gappy_columns_.size()]] = kGap;
    }
    return choose_row(pattern, 1);
  }

  /// Of some rows that the pattern would hide something new in, the one with the fewest gaps
  /// outside it.
  std::optional<std::size_t> choose_row(std::span<const double> pattern, std::size_t candidates) {
    std::optional<std::size_t> best;
    std::size_t fewest = pattern.size();
    for (std::size_t i = 0; i < candidates; ++i) {
      const std::size_t row = random_.next() % pool_.rows;
      std::size_t outside = 0;
      bool fresh = false;
      bool leaves_some = false;
      for (std::size_t j = 0; j < pattern.size(); ++j) {
        outside += is_gap(pool_[row][j]) && !is_gap(pattern[j]) ? 1 : 0;
        fresh |= can_score(row, j, pattern);
        leaves_some |= !is_gap(pool_[row][j]) && !is_gap(pattern[j]) && roles_[j] != Role::group;
      }
      if (!fresh || !leaves_some || outside >= fewest) continue;
      best = row;
      fewest = outside;
    }
    return best;
  }

  void hide(std::size_t row, std::span<const double> pattern, std::uint32_t trial, Trials& trials) {
    std::vector<std::uint32_t> columns;
    for (std::uint32_t j = 0; j < pattern.size(); ++j) {
      trials.rows.span()[trial][j] =
          is_gap(pattern[j]) && roles_[j] != Role::group ? kGap : pool_[row][j];
      if (can_score(row, j, pattern)) columns.push_back(j);
    }
    for (std::size_t i = 0; i < std::min(columns.size(), cells_in_trial_); ++i) {
      std::swap(columns[i], columns[i + random_.next() % (columns.size() - i)]);
      scored_[row * pattern.size() + columns[i]] = true;
      trials.cells.push_back({trial, columns[i], pool_[row][columns[i]]});
    }
  }

 private:
  [[nodiscard]] bool can_score(std::size_t row, std::size_t j,
                               std::span<const double> pattern) const {
    return is_gap(pattern[j]) && !is_gap(pool_[row][j]) && roles_[j] != Role::group &&
           !scored_[row * pattern.size() + j];
  }

  TableView pool_;
  const Roles& roles_;
  Random random_;
  /// The rest of a pattern is hidden too, but is not scored, so that no trial outweighs another.
  std::size_t cells_in_trial_;
  std::vector<std::uint32_t> gappy_columns_;
  std::vector<bool> scored_;
};

std::string_view bytes_of(std::span<const double> row) {
  return {reinterpret_cast<const char*>(row.data()), row.size_bytes()};
}

}  // namespace

Trials make_trials(const Sample& pool, TableView patterns, const Roles& roles, std::size_t count,
                   std::uint64_t seed) {
  Trials trials{{count, roles.size()}, {}, {}, {}};
  if (pool.cells.view().cells().empty()) return trials;
  TrialMaker maker(pool, patterns, roles, seed);
  std::vector<double> pattern(roles.size());
  for (std::size_t i = 0; i < count && trials.cells.size() < kMostScored; ++i) {
    std::optional<std::size_t> row;
    if (patterns.rows > 0 && i % 2 == 0) {
      std::ranges::copy(patterns[i / 2 % patterns.rows], pattern.begin());
      row = maker.choose_row(pattern, kCandidates);
    } else {
      row = maker.scatter(pattern);
    }
    if (!row) continue;
    maker.hide(*row, pattern, static_cast<std::uint32_t>(trials.origins.size()), trials);
    trials.origins.push_back(pool.numbers[*row]);
    trials.held_out.push_back(*row % kOneHeldOutIn == 1);
  }
  return trials;
}

void add_runs(const Collectives& comm, TableView slice, const Task& task, Trials& trials) {
  const Table sample = SharedSample({slice}, task.rows_that_fit(1 << 16), {}, comm)
                           .gather(numbers_below(slice.columns));
  if (!learn::has_runs_of_gaps(sample.view())) return;
  const learn::ColumnGaps gaps(sample.view());
  const auto in_table = [&](std::size_t rows) { return rows * task.train_rows / gaps.rows(); };
  parallel_for(trials.cells.size(), gaps.rows() / 16, [&](std::size_t i) {
    Hidden& cell = trials.cells[i];
    if (gaps.in(cell.column) == 0) return;
    const std::size_t real =
        gaps.nth_row_lacking(cell.column, Random(task.seed, i).next() % gaps.in(cell.column));
    const Range run = gaps.run_at(real, cell.column);
    const RowNumber origin = trials.origins[cell.trial];
    cell.run = {origin - std::min(origin, in_table(real - run.begin)),
                origin + 1 + in_table(run.end - 1 - real)};
  });
}

void drop_copies(const Collectives& comm, TableView slice, Sample& pool) {
  const TableView rows = pool.cells.view();
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < rows.rows; ++i) places.emplace(bytes_of(rows[i]), i);
  std::vector<std::uint64_t> copies(rows.rows);
  parallel_for(slice.rows, slice.columns, [&](std::size_t row) {
    const auto found = places.find(bytes_of(slice[row]));
    if (found != places.end()) ++std::atomic_ref(copies[found->second]);
  });
  comm.sum_words(copies);

  // If even rows with gaps mostly repeat, copies are different cases with the same few answers.
  std::array<std::size_t, 2> gappy{};
  for (std::size_t i = 0; i < rows.rows; ++i)
    gappy[copies[i] == 1 ? 0 : 1] += count_gaps(rows[i]) > 0 ? 1 : 0;
  const auto single = static_cast<std::size_t>(std::ranges::count(copies, 1));
  if (gappy[0] + gappy[1] > 0 ? gappy[0] < gappy[1] : 2 * single < rows.rows) return;
  Sample kept{{single, rows.columns}, {}};
  for (std::size_t i = 0; i < rows.rows; ++i) {
    if (copies[i] != 1) continue;
    std::ranges::copy(rows[i], kept.cells.span()[kept.numbers.size()].begin());
    kept.numbers.push_back(pool.numbers[i]);
  }
  pool = std::move(kept);
}

}  // namespace kinfill::tune
