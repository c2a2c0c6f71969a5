#include <gtest/gtest.h>

#include <algorithm>

#include "core/random.hpp"
#include "core/select.hpp"
#include "core/synthetic.hpp"
#include "impute/local_index.hpp"
#include "stats/order_statistics.hpp"
#include "support/reference.hpp"
#include "tune/baselines.hpp"
#include "tune/evaluate.hpp"

namespace kinfill::tune {
namespace {

Task task_for(TableView table, TunedOptions free = {true, true, true, true, true}) {
  return {.roles = Roles(table.columns),
          .train_rows = table.rows,
          .input_rows = table.rows,
          .gaps = std::vector<std::uint64_t>(table.columns, 1),
          .free = free};
}

Evaluation evaluate_on(TableView table, const Task& task) {
  LocalIndex index(table);
  return evaluate(index, task);
}

Table correlated() {
  Table table(600, 8);
  SyntheticTable(8, 0.1, 3).make(0, table.span());
  return table;
}

TEST(Tune, BeatsTheDefaultsAndLeavesTheTableAlone) {
  const Table table = correlated();
  const Evaluation evaluation = evaluate_on(table.view(), task_for(table.view()));
  EXPECT_LT(evaluation.chosen.error, evaluation.defaults.error);
  EXPECT_LT(evaluation.chosen.error, 0.7 * evaluation.baselines.front().error);
  EXPECT_TRUE(testing::same_bits(table.view(), correlated().view()));
}

TEST(Tune, KeepsTheSettingsThatAreGiven) {
  const Table table = correlated();
  Task task = task_for(table.view(), {.weights = true});
  task.given = {.neighbors = 6, .scale = Scale::minmax, .min_shared = 0.3};
  const Options chosen = evaluate_on(table.view(), task).chosen.options;
  task.given.weights = chosen.weights;
  EXPECT_EQ(chosen, task.given);
}

TEST(Tune, ClaimsNoGainOnNoise) {
  Table table(600, 8);
  Random random(5, 0);
  for (double& cell : table.span().cells()) cell = static_cast<double>(random.next() % 100'000);
  const Evaluation evaluation = evaluate_on(table.view(), task_for(table.view()));
  EXPECT_GT(evaluation.chosen.error, 0.98 * evaluation.baselines.front().error);
}

TEST(Tune, HidesACellFromItsOwnGroupsBaseline) {
  Table table(6, 2);
  std::ranges::copy(std::array<double, 12>{1000, 0, 1, 0, 2, 0, 9, 0, 50, 1, 70, 1},
                    table.span().data);
  Task task = task_for(table.view());
  task.roles[1] = Role::group;
  Trials trials{copy_of(table.view().slice(0, 1)), {0}, {true}, {{0, 0, 1000}}};
  trials.rows.span()[0][0] = kGap;
  const Collectives alone;
  const Scorer scorer(alone, trials, task.roles, {1, 1}, task.gaps);
  const std::array<Options, 3> baselines{{{.strategy = Strategy::mean},
                                          {.strategy = Strategy::median},
                                          {.strategy = Strategy::most_frequent}}};
  const Table fills = fill_by_baselines(LocalIndex(table.view()), task, scorer, baselines);
  EXPECT_TRUE(std::ranges::equal(fills.view().cells(), std::array{4, 2, 1}));
}

TEST(SelectWords, AgreesWithSorting) {
  for (const std::size_t count : {3, 5000}) {  // On either side of the change in digits.
    Random random(count, 0);
    std::vector<Collectives::Words> lists(count);
    Collectives::Words places;
    Collectives::Words expected;
    for (Collectives::Words& list : lists) {
      list.resize(1 + random.next() % 40);
      for (std::uint64_t& word : list)
        word = ~std::uint64_t{0} - (random.next() >> (places.size() * 31 % 64));
      Collectives::Words sorted = list;
      std::ranges::sort(sorted);
      expected.push_back(sorted[places.emplace_back(random.next() % list.size())]);
    }
    EXPECT_EQ(select_words(lists, places, {}), expected);
  }
}

}  // namespace
}  // namespace kinfill::tune
