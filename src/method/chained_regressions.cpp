#include "method/chained_regressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "kinfill/error.hpp"
#include "method/bayesian_ridge.hpp"
#include "method/dot.hpp"
#include "stats/means.hpp"
#include "stats/product_sums.hpp"

namespace kinfill {
namespace {

/// The time of a round grows as the fourth power of the columns.
constexpr std::size_t kMostChained = 512;
constexpr std::size_t kChainedRounds = 10;
constexpr double kLargestChained = 1e100;

}  // namespace

/// A rank's rows as whole numbers, whose sums of products are then the same under any split. A last
/// column of ones gives the counts and the plain sums.
class ChainedRegressions::Fitting {
 public:
  Fitting(ChainedRegressions& chain, TableView train, std::span<const LocalRow> rows,
          const Extremes& extremes, const Collectives& comm)
      : chain_(chain), comm_(comm), size_(chain.columns_.size()), lacking_(size_) {
    // A cell keeps 12 digits of its column's range, and a fill may lie 128 ranges out.
    constexpr double kStepsInRange = 0x1p40;
    for (const std::uint32_t j : chain.columns_)
      units_.push_back(
          std::max((extremes.highest[j] - extremes.lowest[j]) / kStepsInRange, 1e-200));
    together(comm, [&] {
      buffer_ = Buffer<std::int64_t>(rows.size() * (size_ + 1));
      cells_ = {buffer_.data(), rows.size(), size_ + 1};
      changes_.resize(rows.size());
      for (LocalRow i = 0; i < rows.size(); ++i) {
        for (std::size_t a = 0; a < size_; ++a) {
          const double cell = train[rows[i]][chain.columns_[a]];
          if (is_gap(cell)) lacking_[a].push_back(i);
          cells_[i][a] = is_gap(cell) ? 0 : to_whole(cell - chain.means_[a], a);
        }
        cells_[i][size_] = 1;
      }
      sums_.emplace(cells_, numbers_below(rows.size()));
    });
  }

  /// Collective. Adds a round of steps to the chain. Returns the most that any row's fills moved,
  /// in all.
  double run_round(const std::function<void()>& tick) {
    std::ranges::fill(changes_, 0);
    for (std::size_t a = 0; a < size_; ++a) {
      const ProductSums of_gaps = together(comm_, [&] {
        tick();
        return ProductSums(cells_, lacking_[a]);
      });
      const std::vector<double> step = regress(sums_.value().total_without(of_gaps, comm_), a);
      chain_.steps_.insert(chain_.steps_.end(), step.begin(), step.end());
      refill(a, step);
      sums_.value().update(cells_, lacking_[a], a, of_gaps);
    }
    return from_ordinal(comm_.max(to_ordinal(changes_.empty() ? 0 : std::ranges::max(changes_))));
  }

 private:
  [[nodiscard]] std::int64_t to_whole(double offset, std::size_t a) const {
    constexpr auto kLargest = static_cast<double>(ProductSums::kLargestCell);
    return std::llrint(std::fmax(-kLargest, std::fmin(offset / units_[a], kLargest)));
  }

  [[nodiscard]] std::vector<double> regress(const ProductSums& sums, std::size_t target) const {
    const double rows = std::max(1.0, sums(size_, size_));
    std::vector<double> means;
    for (std::size_t a = 0; a < size_; ++a) means.push_back(sums(size_, a) / rows * units_[a]);
    Table scatter(size_, size_);
    for (std::size_t a = 0; a < size_; ++a) {
      for (std::size_t b = 0; b <= a; ++b) {
        const double sum = sums(a, b) * units_[a] * units_[b] - rows * means[a] * means[b];
        scatter.span()[a][b] = scatter.span()[b][a] = a == b ? std::max(sum, 0.0) : sum;
      }
    }
    std::vector<double> step = fit_bayesian_ridge(scatter.view(), rows, target);
    step.push_back(means[target] - dot(step, means));
    return step;
  }

  void refill(std::size_t target, std::vector<double> step) {
    for (std::size_t a = 0; a < size_; ++a) step[a] *= units_[a];
    parallel_pieces(lacking_[target].size(), fit_count(1 << 15, size_), [&](Range some) {
      std::vector<double> row(step.size());
      for (std::size_t place = some.begin; place < some.end; ++place) {
        ProductSums::fetch_ahead(cells_, lacking_[target], place);
        const LocalRow i = lacking_[target][place];
        std::ranges::copy(cells_[i], row.begin());
        const double fill = dot(step, row);
        changes_[i] += std::abs(fill - row[target] * units_[target]);
        cells_[i][target] = to_whole(fill, target);
      }
    });
  }

  ChainedRegressions& chain_;
  const Collectives& comm_;
  std::size_t size_;
  std::vector<double> units_;
  Buffer<std::int64_t> buffer_;
  Rows<std::int64_t> cells_;
  std::vector<std::vector<LocalRow>> lacking_;  ///< By column, the rows with a gap.
  std::vector<double> changes_;                 ///< By row, in this round.
  std::optional<ProductSums> sums_;
};

std::string ChainedRegressions::objection(std::span<const Role> roles) {
  if (group_column(roles)) return "it would carry values from one group to another";
  if (roles.size() <= kMostChained) return {};
  return fmt::format("it takes up to {} columns, and there are {}", kMostChained, roles.size());
}

bool ChainedRegressions::is_too_large(const Extremes& extremes) {
  const auto is_large = [](double value) { return std::abs(value) > kLargestChained; };
  return std::ranges::any_of(extremes.lowest, is_large) ||
         std::ranges::any_of(extremes.highest, is_large);
}

std::uint64_t ChainedRegressions::bytes_for(RowNumber rows, std::size_t columns) {
  return (rows * (columns + 3) + (kChainedRounds + 8) * columns * columns) * sizeof(double);
}

ChainedRegressions::ChainedRegressions(ShardView train, std::span<const Role> roles,
                                       const Collectives& comm, std::span<const RowNumber> left_out,
                                       const std::function<void()>& tick) {
  const std::vector<double> means = column_means(train.cells, comm);
  const Extremes extremes = column_extremes(train.cells, comm);
  const Collectives::Words counts = count_observed(train.cells, {}, comm);
  columns_ = numbers_below(roles.size());
  std::erase_if(columns_, [&](std::uint32_t j) { return !is_number(roles[j]) || counts[j] == 0; });
  std::ranges::stable_sort(columns_, std::greater(), [&](std::uint32_t j) { return counts[j]; });
  double largest = 0;
  for (const std::uint32_t j : columns_) {
    means_.push_back(means[j]);
    largest = std::max({largest, extremes.highest[j], -extremes.lowest[j]});
  }
  together(comm, [&] {
    if (is_too_large(extremes))
      throw InputError(
          fmt::format("the method 'iterative' takes values up to {} in size", kLargestChained));
  });
  if (columns_.size() < 2) return;

  const RowNumber first = first_unnumbered(train, comm);
  std::vector<LocalRow> rows = numbers_below(train.cells.rows);
  // A trial on hidden cells learns from a sample, so it takes little time and memory.
  constexpr double kTrialCells = 1 << 21;
  const double share = kTrialCells / static_cast<double>(comm.sum(train.cells.cells().size()));
  std::erase_if(rows, [&](LocalRow row) {
    const RowNumber number = first + train.number_of(row);
    return !left_out.empty() &&
           (Random(1, number).uniform() >= share || std::ranges::binary_search(left_out, number));
  });
  Fitting fitting(*this, train.cells, rows, extremes, comm);
  constexpr double kSettled = 1e-3;
  for (std::size_t round = 0; round < kChainedRounds; ++round) {
    if (fitting.run_round(tick) < kSettled * largest) break;
  }
}

ChainedRegressions::ChainedRegressions(std::span<const Role> roles, MessageReader& reader)
    : columns_(reader.get_vector<std::uint32_t>()),
      means_(reader.get_vector<double>()),
      steps_(reader.get_vector<double>()) {
  const std::size_t size = columns_.size();
  const auto is_sound = [&](std::uint32_t j) { return j < roles.size() && is_number(roles[j]); };
  if (size > kMostChained || means_.size() != size || !std::ranges::all_of(columns_, is_sound) ||
      (!steps_.empty() && (size == 0 || steps_.size() % (size * (size + 1)) != 0)))
    throw std::out_of_range("not a chain of regressions");
}

void ChainedRegressions::save(MessageWriter& writer) const {
  writer.put_array(columns_);
  writer.put_array(means_);
  writer.put_array(steps_);
}

void ChainedRegressions::complete(std::span<double> row) const {
  const std::size_t size = columns_.size();
  std::vector<double> offsets(size + 1, 1);
  std::vector<std::size_t> gaps;
  for (std::size_t a = 0; a < size; ++a) {
    if (is_gap(row[columns_[a]])) gaps.push_back(a);
    offsets[a] = is_gap(row[columns_[a]]) ? 0 : row[columns_[a]] - means_[a];
  }
  const TableView steps{steps_.data(), steps_.size() / offsets.size(), offsets.size()};
  for (std::size_t first = 0; first < steps.rows; first += size) {
    for (const std::size_t a : gaps) offsets[a] = dot(steps[first + a], offsets);
  }
  for (const std::size_t a : gaps) row[columns_[a]] = means_[a] + offsets[a];
}

}  // namespace kinfill
