// The parts of the learned method, each against its definition in double precision.

#include <gtest/gtest.h>
#include <omp.h>

#include <cmath>
#include <numeric>

#include "core/random.hpp"
#include "impute/fitted_imputer.hpp"
#include "learn/mixture_fit.hpp"
#include "learn/record.hpp"
#include "method/cholesky.hpp"
#include "support/reference.hpp"

namespace kinfill::learn {
namespace {

const Kernels kKernels = kernels_for(usable_kernels().front().isa);

TEST(Warp, RisesAndIsUndoneAtAnyScale) {
  for (const double scale : {1e-200, 1.0, 1e140}) {
    Random random(1, 0);
    std::vector<double> cells(2000);
    for (double& cell : cells) cell = scale * std::exp(2 * random.bell());
    const auto [lowest, highest] = std::ranges::minmax(cells);
    const Warp warp(cells, 1, lowest, highest, 128);
    std::ranges::sort(cells);
    double squares = 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      EXPECT_LE(warp.score(cells[i == 0 ? 0 : i - 1]), warp.score(cells[i]));
      EXPECT_NEAR(warp.value(record::number(warp.score(cells[i]))) / cells[i], 1, 1e-10);
      squares += warp.score(cells[i]) * warp.score(cells[i]);
    }
    EXPECT_NEAR(squares / 2000, 1, 0.02);
  }
}

TEST(Warp, LeavesOutStraysButNotALongTail) {
  std::vector<double> cells(500);
  std::iota(cells.begin(), cells.end(), 0);
  EXPECT_EQ(Warp(cells, 1, -1e20, 9000, 128).lowest(), 0);
  EXPECT_EQ(Warp(cells, 1, -1e20, 9000, 128).highest(), 9000);
  EXPECT_EQ(Warp(cells, 1, 0, 1e5, 128).highest(), 499);
  cells.insert(cells.end(), {1e5 - 2, 1e5 - 1});
  EXPECT_EQ(Warp(cells, 1, 0, 1e5, 128).highest(), 1e5);
}

TEST(Record, KeepsLevelsAndDoubts) {
  for (const record::Doubt doubt : {0U, 1U, record::kDoubts - 1}) {
    for (const std::uint32_t level : {0U, 1U, 1'000'001U}) {
      EXPECT_EQ(record::level_in(record::category(level, doubt)), level);
      EXPECT_EQ(record::doubt_in(record::category(level, doubt), Role::category), doubt);
    }
    for (const double score : {0.0, -3.25, 1e-9}) {
      EXPECT_NEAR(record::number(score, doubt), score, 1e-12);
      EXPECT_EQ(record::doubt_in(record::number(score, doubt), Role::number), doubt);
    }
  }
}

TEST(Mixture, FindsTwoLinesThatCross) {
  // The third input says which line a row is on, and a fifth of all cells are gaps.
  Random random(2, 0);
  std::vector<float> cells;
  for (std::size_t row = 0; row < 3000; ++row) {
    const double x = random.bell();
    const double side = row % 2 == 0 ? 1 : -1;
    for (const double cell : {x, side * x + 0.05 * random.bell(), side + 0.1 * random.bell()})
      cells.push_back(static_cast<float>(random.uniform() < 0.2 ? kGap : cell));
  }
  const std::array floors{1e-5F, 1e-5F, 1e-5F};
  const MixtureTask task{
      {cells.data(), 3000, 3}, shuffled(3000, random), {1, 3000, 3000, {1, 0, floors}}};
  const Mixture mixture = fit_mixtures(kAlone, {&task, 1}, kKernels, [] {}).front();
  for (const float side : {-1.F, 1.F}) {
    Posterior posterior;
    kKernels.condition(mixture.parts(), std::array{0.8F, static_cast<float>(kGap), side},
                       posterior);
    double mean = 0;
    for (std::size_t k = 0; k < kLanes; ++k) {
      const Posterior::Part& part = posterior.parts[0];
      mean += part.weights[k] * (mixture.parts()[0].means[1][k] + part.offsets[1][k]);
    }
    EXPECT_NEAR(mean, 0.8 * side, 0.05);
  }
}

/// A pool of three numbers and a category, some of whose cells are guesses.
struct RandomPool {
  explicit RandomPool(std::size_t size) : values(size), eligible(size) {
    Random random(3, size);
    pool = {size, {{0, false}, {1, false}, {2, false}, {3, true}}, {}, {}};
    pool.offsets.resize(4 * pool.stride());
    pool.variances.resize(4 * pool.stride());
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t f = 0; f < 4; ++f) {
        lane(&pool.offsets[f * pool.stride()], i) = static_cast<float>(
            f < 3 ? random.bell() : 2.0 * static_cast<double>(random.next() % 3));
        lane(&pool.variances[f * pool.stride()], i) = random.uniform() < 0.2 ? 0.3F : 0;
      }
      values[i] = std::sin(offset(0, i)) + offset(1, i);
    }
    std::iota(eligible.begin(), eligible.end(), 0);
  }

  [[nodiscard]] double offset(std::size_t f, std::size_t i) const {
    return lane(&pool.offsets[f * pool.stride()], i);
  }

  /// The squared distance from `a` to `b`, or to the query.
  [[nodiscard]] double square(std::span<const double> metric, std::size_t a,
                              std::optional<std::size_t> b) const {
    double sum = 0;
    for (std::size_t f = 0; f < 4; ++f) {
      const double difference = offset(f, a) - (b ? offset(f, *b) : 0);
      const Lanes* variances = &pool.variances[f * pool.stride()];
      const double doubt = lane(variances, a) + (b ? lane(variances, *b) : 0);
      sum += metric[f] *
             ((f < 3 ? difference * difference : difference != 0) + metric[4 + kDoubt] * doubt);
    }
    return sum;
  }

  /// Ordinary kriging on `donors`.
  [[nodiscard]] double predict(std::span<const double> metric,
                               std::span<const std::uint8_t> donors) const {
    double mean = 0;
    for (const std::size_t a : donors)
      mean += square(metric, a, {}) / static_cast<double>(donors.size());
    const auto matern = [&](double squared) {
      const double r = std::sqrt(3 * metric[4 + kSteepness] * squared / mean);
      return (1 + r) * std::exp(-r);
    };
    Cholesky system;
    system.factor(donors.size(), [&](std::size_t a, std::size_t b) {
      return a == b ? 1.0001 + metric[4 + kNoise] : matern(square(metric, donors[a], donors[b]));
    });
    std::vector<double> weights;
    std::vector<double> ones(donors.size(), 1);
    for (const std::size_t a : donors) weights.push_back(matern(square(metric, a, {})));
    system.solve(weights);
    system.solve(ones);
    const double multiple =
        (1 - std::reduce(weights.begin(), weights.end())) / std::reduce(ones.begin(), ones.end());
    double prediction = 0;
    for (std::size_t a = 0; a < donors.size(); ++a)
      prediction += (weights[a] + multiple * ones[a]) * values[donors[a]];
    return prediction;
  }

  Pool pool;
  std::vector<double> values;
  std::vector<std::uint8_t> eligible;
};

TEST(Kriging, GivesThePredictionAndItsGradientOnTheNearestDonors) {
  const std::vector<double> metric{0.5, 0.25, 0.125, 0.125, 0.75, 0.0625, 1.5};
  const std::vector<float> floats(metric.begin(), metric.end());
  for (const std::size_t size : {std::size_t{1}, std::size_t{7}, kDonors + 1, kMostPooled}) {
    SCOPED_TRACE(size);
    RandomPool made(size);
    LocalFit fit;
    kKernels.krige(made.pool, floats, made.eligible, 0, fit);
    std::vector<std::uint8_t> nearest = made.eligible;
    std::ranges::sort(nearest, {}, [&](std::size_t a) { return made.square(metric, a, {}); });
    nearest.resize(std::min(size, kDonors));
    ASSERT_TRUE(std::ranges::equal(nearest, std::span(fit.chosen).first(fit.count)));

    DonorLanes pulls{};
    double prediction = 0;
    for (std::size_t a = 0; a < fit.count; ++a) {
      lane(pulls.data(), a) = static_cast<float>(made.values[nearest[a]]);
      prediction += lane(fit.weights.data(), a) * made.values[nearest[a]];
    }
    EXPECT_NEAR(prediction, made.predict(metric, nearest), 1e-4);

    std::vector<float> gradient(metric.size());
    kKernels.differentiate(made.pool, floats, fit, pulls, gradient);
    for (std::size_t i = 0; i < metric.size(); ++i) {
      std::vector<double> moved = metric;
      moved[i] *= 1 + 1e-6;
      EXPECT_NEAR(gradient[i],
                  (made.predict(moved, nearest) - made.predict(metric, nearest)) / 1e-6, 1e-4)
          << i;
    }
  }
}

Table fill(const testing::Problem& problem, const kinfill::Kernels& kernels, Tally& tally) {
  LocalIndex index(problem.train.view(), {.kernels = &kernels});
  Table filled = copy_of(problem.input.view());
  tally = FittedImputer(index, {.strategy = Strategy::learned}, problem.roles)
              .fill(filled.span())
              .tally;
  return filled;
}

TEST(Learned, GivesValidFillsAndTheSameBitsWithEveryKernel) {
  for (std::uint64_t seed = 0; seed < testing::seed_count(40); ++seed) {
    const testing::Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    if (problem.train.view().cells().size() > 8000 || problem.roles.size() > 40)
      continue;  // These take seconds.
    Tally tally;
    const Table filled = fill(problem, usable_kernels().front(), tally);
    const TableView input = problem.input.view();
    EXPECT_EQ(tally.gaps(), count_gaps(input.cells()));
    EXPECT_EQ(tally.left_missing, count_gaps(filled.view().cells()));
    for (std::size_t j = 0; j < input.columns; ++j) {
      std::vector<double> seen;
      for (std::size_t row = 0; row < problem.train.view().rows; ++row) {
        if (!is_gap(problem.train.view()[row][j])) seen.push_back(problem.train.view()[row][j]);
      }
      std::ranges::sort(seen);
      for (std::size_t row = 0; row < input.rows; ++row) {
        const double cell = filled.view()[row][j];
        if (!is_gap(input[row][j]) || seen.empty()) {
          ASSERT_EQ(std::bit_cast<std::uint64_t>(cell),
                    std::bit_cast<std::uint64_t>(input[row][j]));
        } else if (problem.roles[j] == Role::number) {
          ASSERT_TRUE(cell >= seen.front() && cell <= seen.back()) << cell;
        } else {
          ASSERT_TRUE(problem.roles[j] == Role::rounded ? cell == std::round(cell)
                                                        : std::ranges::binary_search(seen, cell));
        }
      }
    }
    if (seed % 4 != 0) continue;
    const kinfill::Kernels& other = usable_kernels()[seed / 4 % usable_kernels().size()];
    const int threads = omp_get_max_threads();
    omp_set_num_threads(3);
    EXPECT_TRUE(testing::same_bits(fill(problem, other, tally).view(), filled.view())) << other.isa;
    omp_set_num_threads(threads);
  }
}

}  // namespace
}  // namespace kinfill::learn
