#include "support/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <vector>

#include "impute/fitted_imputer.hpp"
#include "method/predictor.hpp"
#include "stats/exact_sum.hpp"

namespace kinfill::testing {
namespace {

struct Lent {
  double value;
  double weight;
};

std::vector<Lent> weigh(const Problem& problem, std::span<const double> keys,
                        std::span<const std::size_t> donors, std::size_t column) {
  const auto width =
      static_cast<double>(problem.roles.size() - std::ranges::count(problem.roles, Role::group));
  const auto distance = [&](std::size_t row) { return std::sqrt(width * keys[row]); };
  const bool weighted = problem.options.weights == Weights::distance;
  std::vector<Lent> lent;
  for (const std::size_t row : donors) {
    if (weighted && keys[donors[0]] == 0 && keys[row] > 0) break;
    const double weight = weighted && keys[row] > 0 ? distance(donors[0]) / distance(row) : 1;
    lent.push_back({problem.train.view()[row][column], weight});
  }
  return lent;
}

double average(std::span<const Lent> lent) {
  double sum = 0;
  double total = 0;
  for (const auto [value, weight] : lent) {
    sum += weight * value;
    total += weight;
  }
  return sum / total;
}

/// The first value at which the weight up to it reaches the weight beyond it.
double median(std::vector<Lent> lent) {
  std::erase_if(lent, [](Lent each) { return each.weight == 0; });
  std::stable_sort(lent.begin(), lent.end(), [](Lent a, Lent b) { return a.value < b.value; });
  std::vector<double> beyond(lent.size());
  for (std::size_t i = lent.size(); i-- > 1;) beyond[i - 1] = beyond[i] + lent[i].weight;
  double reached = 0;
  for (std::size_t i = 0;; ++i) {
    reached += lent[i].weight;
    if (reached > beyond[i]) return lent[i].value;
    if (reached == beyond[i]) return (lent[i].value + lent[i + 1].value) / 2;
  }
}

double vote(std::span<const Lent> lent) {
  std::map<double, double> votes;
  for (const auto [value, weight] : lent) votes[value] += weight;
  return std::ranges::max_element(lent, {}, [&](Lent each) { return votes[each.value]; })->value;
}

double mean_of(std::span<const double> values) {
  ExactSum sum;
  for (const double value : values) sum.add(value);
  return sum.mean();
}

double mode_of(std::span<const double> cells) {
  std::map<std::uint32_t, int> counts;
  for (const double cell : cells) ++counts[category_level(cell)];
  return category_cell(
      std::ranges::max_element(counts, {}, [](auto entry) { return entry.second; })->first);
}

template <class Wanted>
std::vector<double> observed_in(TableView table, std::size_t column, const Wanted& wanted) {
  std::vector<double> values;
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (!is_gap(table[row][column]) && wanted(table[row])) values.push_back(table[row][column]);
  }
  return values;
}

double factor_of(std::vector<double> values, Scale scale, bool is_centred = false) {
  std::ranges::sort(values);
  if (scale == Scale::none || values.empty() || values.front() == values.back()) return 1;
  const double range = values.back() - values.front();
  const auto quantile = [&](double fraction) {
    const double at = fraction * static_cast<double>(values.size() - 1);
    const double low = values[static_cast<std::size_t>(at)];
    return low + (at - std::floor(at)) * (values[static_cast<std::size_t>(std::ceil(at))] - low);
  };
  double unit = scale == Scale::robust ? quantile(0.75) - quantile(0.25) : range;
  const double centre = scale == Scale::standard ? mean_of(values) : quantile(0.25);
  for (double& value : values) value -= centre;
  if (scale == Scale::standard) {
    std::vector<double> squares = values;
    for (double& value : squares) value = (value / range) * (value / range);
    unit = std::sqrt(mean_of(squares)) * range;
  }
  if (scale != Scale::minmax && !is_centred && std::abs(centre) > 0x1p26 * unit)
    return factor_of(values, scale, true);
  return 1 / std::max({unit > 0 ? unit : 1, 1 / 1e150, range * 1e-140});
}

bool same_group(const Roles& roles, std::span<const double> a, std::span<const double> b) {
  const auto column = group_column(roles);
  return !column || a[*column] == b[*column];
}

void fill_row(const Problem& problem, const Reference& reference, std::span<const double> query,
              std::span<const double> predicted, std::span<double> filled, Tally& tally) {
  const TableView train = problem.train.view();
  std::vector<double> keys(train.rows);
  std::vector<std::size_t> nearest_first;
  for (std::size_t row = 0; row < train.rows; ++row) {
    keys[row] = reference.key(query, train[row]);
    if (!is_gap(keys[row])) nearest_first.push_back(row);
  }
  std::stable_sort(nearest_first.begin(), nearest_first.end(),
                   [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });

  for (std::size_t column = 0; column < query.size(); ++column) {
    if (!is_gap(query[column])) continue;
    std::vector<std::size_t> donors;
    for (const std::size_t row : nearest_first) {
      if (donors.size() == problem.options.neighbors) break;
      if (!is_gap(train[row][column])) donors.push_back(row);
    }
    const std::vector<Lent> lent = weigh(problem, keys, donors, column);
    double fill = donors.empty()                            ? reference.fallback(query, column)
                  : problem.roles[column] == Role::category ? vote(lent)
                  : problem.options.aggregate == Aggregate::median ? median(lent)
                                                                   : average(lent);
    ++(is_gap(fill) ? tally.left_missing : donors.empty() ? tally.from_mean : tally.from_donors);
    if (is_gap(fill)) continue;
    const double share = problem.options.regression;
    if (!is_gap(predicted[column])) fill = (1 - share) * fill + share * predicted[column];
    filled[column] = problem.roles[column] == Role::rounded ? std::rint(fill) + 0.0 : fill;
  }
}

}  // namespace

Reference::Reference(const Problem& problem) : problem_(problem) {
  for (std::size_t j = 0; j < problem.roles.size(); ++j) {
    factors_.push_back(factor_of(observed_in(problem.train.view(), j, [](auto) { return true; }),
                                 problem.options.scale));
  }
}

double Reference::key(std::span<const double> query, std::span<const double> donor) const {
  const std::size_t grouped = query.size() / 8 * 8;
  double observed = 0;
  double shared = 0;
  const auto add = [&](double& sum, std::size_t j) {
    if (is_gap(query[j]) || problem_.roles[j] == Role::group) return;
    ++observed;
    if (is_gap(donor[j])) return;
    ++shared;
    const double difference = (query[j] - donor[j]) * factors_[j];
    sum += problem_.roles[j] == Role::category
               ? query[j] != donor[j]
               : std::min(difference * difference, 4 * 1e150 * 1e150);
  };
  std::array<double, 8> sums{};
  for (std::size_t j = 0; j < grouped; ++j) add(sums[j % 8], j);
  for (std::size_t half = 4; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  for (std::size_t j = grouped; j < query.size(); ++j) add(sums[0], j);
  const bool may_lend = shared > 0 && shared / observed >= problem_.options.min_shared &&
                        same_group(problem_.roles, query, donor);
  return may_lend ? sums[0] / shared : kGap;
}

double Reference::fallback(std::span<const double> query, std::size_t column) const {
  const TableView train = problem_.train.view();
  std::vector<double> values =
      observed_in(train, column, [&](auto row) { return same_group(problem_.roles, query, row); });
  if (values.empty()) values = observed_in(train, column, [](auto) { return true; });
  if (values.empty()) return kGap;
  return problem_.roles[column] == Role::category ? mode_of(values) : mean_of(values);
}

Answer reference_answer(const Problem& problem, TableView input) {
  const Reference reference(problem);
  // This has tests of its own. Here it is fitted in one process, to the whole table.
  const SharedPredictor predictor =
      fit_predictor(problem.options, {problem.train.view()}, problem.roles, kAlone, [] {});
  Answer answer{copy_of(input), {}};
  for (std::size_t row = 0; row < input.rows; ++row) {
    if (count_gaps(input[row]) == 0) continue;
    std::vector<double> predicted(input[row].begin(), input[row].end());
    if (predictor) predictor->complete(predicted);
    fill_row(problem, reference, input[row], predicted, answer.filled.span()[row], answer.tally);
  }
  return answer;
}

::testing::AssertionResult same_bits(TableView actual, TableView expected) {
  if (actual.rows != expected.rows || actual.columns != expected.columns) {
    return ::testing::AssertionFailure() << "the shapes differ";
  }
  for (std::size_t i = 0; i < actual.cells().size(); ++i) {
    const double got = actual.cells()[i];
    const double wanted = expected.cells()[i];
    if (std::bit_cast<std::uint64_t>(got) == std::bit_cast<std::uint64_t>(wanted)) continue;
    return ::testing::AssertionFailure()
           << fmt::format("row {}, column {} is {}, not {}", i / actual.columns, i % actual.columns,
                          got, wanted);
  }
  return ::testing::AssertionSuccess();
}

Work expect_answer(const Problem& problem, const Answer& answer, const Backend& backend,
                   std::size_t wave_bytes) {
  LocalIndex index(problem.train.view(), backend, wave_bytes);
  Table filled = copy_of(problem.input.view());
  const auto result = FittedImputer(index, problem.options, problem.roles).fill(filled.span());
  EXPECT_TRUE(same_bits(filled.view(), answer.filled.view()));
  EXPECT_EQ(result.tally, answer.tally);
  return result.stats.work;
}

}  // namespace kinfill::testing
