#include "support/random_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

#include "core/select.hpp"
#include "core/synthetic.hpp"
#include "support/reference.hpp"

namespace kinfill::testing {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  double uniform() { return std::uniform_real_distribution<>()(engine_); }
  double normal() { return std::normal_distribution<>()(engine_); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

/// A cell, from a well-behaved one and a number in [0, 1) that is fixed for its column.
struct Kind {
  std::string_view name;
  double (*make)(double plain, double column, Dice& dice);
};

constexpr auto kKinds = std::to_array<Kind>({
    {"clustered", [](double x, double, Dice&) { return x; }},
    {"noise", [](double, double, Dice& dice) { return dice.normal(); }},
    {"few levels", [](double x, double, Dice&) { return std::round(x / 15); }},
    {"binary", [](double, double c, Dice& dice) { return dice.uniform() < c ? 1.0 : 0.0; }},
    {"thirds", [](double, double, Dice& dice) { return static_cast<double>(dice.below(4)) / 3; }},
    {"constant",
     [](double, double c, Dice& dice) {
       return c < 0.5 ? c : dice.pick({0.0, -0.0});
     }},
    {"timestamps", [](double x, double, Dice&) { return 1.76e9 + x; }},
    {"last bits", [](double x, double, Dice&) { return 0x1p52 + std::round(x / 4); }},
    {"scales", [](double x, double c, Dice&) { return x * std::pow(10, 24 * c - 12); }},
    {"extreme scales", [](double x, double c, Dice&) { return x * std::pow(10, 450 * c - 305); }},
    {"huge", [](double, double, Dice& dice) { return (2 * dice.uniform() - 1) * kMaxMagnitude; }},
    {"squares underflow", [](double x, double, Dice&) { return x * 1e-163; }},
    {"tiny", [](double x, double, Dice&) { return x * 1e-148; }},
    {"outliers", [](double x, double, Dice& dice) { return dice.below(50) == 0 ? x * 1e7 : x; }},
    {"sentinels", [](double x, double, Dice& dice) { return dice.below(5) == 0 ? -1e30 : x; }},
    {"heavy tails", [](double, double, Dice& dice) { return std::exp(6 * dice.normal()); }},
    {"sparse", [](double x, double, Dice& dice) { return dice.below(10) == 0 ? x : 0.0; }},
});

void punch_gaps(TableSpan table, double rate, std::string_view pattern, Dice& dice) {
  std::vector<double> rates(table.columns, rate);
  if (pattern == "uneven") {
    for (double& each : rates) each = dice.pick({0.0, rate, rate, 0.99, 1.0});
  }
  const std::size_t panel = pattern == "panels" ? 1 + table.columns / 4 : 1;
  for (std::size_t row = 0; row < table.rows; ++row) {
    bool missing = false;
    for (std::size_t j = 0; j < table.columns; ++j) {
      if (j % panel == 0) missing = dice.uniform() < rates[j];
      if (missing) table[row][j] = kGap;
    }
  }
}

void repeat_rows(TableSpan table, Dice& dice) {
  const std::size_t distinct = 1 + dice.below(1 + table.rows / 8);
  for (std::size_t row = distinct; row < table.rows; ++row) {
    std::ranges::copy(table[dice.below(distinct)], table[row].begin());
  }
}

/// Gives some columns another role, and cells to suit it.
Roles cast_roles(TableSpan table, Dice& dice) {
  Roles roles(table.columns);
  for (const Role role : {Role::rounded, Role::category}) {
    const double share = dice.pick({0.0, 0.0, 0.3, 0.9, 1.0});
    for (Role& each : roles) each = dice.uniform() < share ? role : each;
  }
  if (dice.below(3) == 0) roles[dice.below(roles.size())] = Role::group;
  for (std::size_t j = 0; j < table.columns; ++j) {
    const auto levels = dice.pick<std::size_t>({1, 2, 3, 7, 600});
    for (std::size_t row = 0; row < table.rows && !is_number(roles[j]); ++row) {
      const auto level = static_cast<std::uint32_t>(dice.below(1 + dice.below(levels)));
      double& cell = table[row][j];
      cell = roles[j] == Role::group ? level : is_gap(cell) ? cell : category_cell(level);
    }
  }
  return roles;
}

}  // namespace

Problem random_problem(std::uint64_t seed) {
  Dice dice(seed);
  const Kind& kind = kKinds[seed % kKinds.size()];
  const auto columns =
      dice.pick<std::size_t>({1, 2, 2, 3, 4, 5, 7, 8, 9, 16, 17, 24, 33, 63, 64, 65, 130, 300});
  const std::size_t train_rows =
      dice.below(6) == 0 ? dice.below(8) : 1 + dice.below(40000 / (columns + 8));
  const std::size_t input_rows = 1 + dice.below(120);
  const double rate = dice.pick({0.002, 0.02, 0.1, 0.1, 0.3, 0.6, 0.9});
  const std::string_view pattern = dice.pick({"scattered", "scattered", "panels", "uneven"});
  const bool single = dice.below(4) == 0;
  const bool repeats = dice.below(5) == 0;
  const bool own_rows = train_rows > 0 && dice.below(2) == 0;

  Table all(train_rows + input_rows, columns);
  SyntheticTable(columns, 0, seed).make(0, all.span());
  std::vector<double> by_column(columns);
  for (double& each : by_column) each = dice.uniform();
  for (std::size_t i = 0; i < all.span().cells().size(); ++i) {
    double& cell = all.span().cells()[i];
    cell = kind.make(cell, by_column[i % columns], dice);
    if (single && std::abs(cell) < 1e38) cell = static_cast<float>(cell);
  }
  punch_gaps(all.span().slice(0, train_rows), own_rows ? rate : dice.pick({0.0, rate}), pattern,
             dice);
  punch_gaps(all.span().slice(train_rows, input_rows), std::max(rate, 0.05), pattern, dice);
  const bool plain = dice.below(2) == 0;
  const Roles roles = plain ? Roles(columns) : cast_roles(all.span(), dice);
  if (repeats) repeat_rows(all.span(), dice);

  const TableView train = all.view().slice(0, train_rows);
  Options options{dice.pick<std::size_t>({1, 2, 3, 5, 5, 5, 20, 40, 150, 100000}),
                  dice.pick({Weights::uniform, Weights::distance})};
  if (!plain) {
    options.scale = dice.pick({Scale::none, Scale::standard, Scale::minmax, Scale::robust});
    options.min_shared = dice.pick({0.0, 0.0, 0.3, 0.7, 1.0});
    options.aggregate = dice.pick({Aggregate::mean, Aggregate::median});
    if (!group_column(roles)) options.regression = dice.pick({0.0, 0.0, 0.0, 0.0, 0.3, 1.0});
  }
  return {
      copy_of(train),
      own_rows ? sample_rows(train, input_rows) : copy_of(all.view().slice(train_rows, input_rows)),
      options, roles,
      fmt::format("seed {}: {}, {} x {}, {} gaps at {}, k = {}", seed, kind.name, train_rows,
                  columns, pattern, rate, options.neighbors)};
}

std::uint64_t seed_count(std::uint64_t usual) {
  const char* effort = std::getenv("KINFILL_TEST_EFFORT");  // NOLINT(concurrency-mt-unsafe)
  return static_cast<std::uint64_t>(static_cast<double>(usual) *
                                    (effort != nullptr ? std::stod(effort) : 1));
}

}  // namespace kinfill::testing
