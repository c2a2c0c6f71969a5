#include "kinfill/model.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "core/random.hpp"
#include "core/synthetic.hpp"
#include "io/file.hpp"
#include "kinfill/mpi.hpp"
#include "model/model_file.hpp"
#include "mpi/communicator.hpp"
#include "support/reference.hpp"

namespace kinfill {
namespace {

class Models : public ::testing::Test {
 protected:
  void SetUp() override {
    SyntheticTable(columns.size(), 0.1, 3).make(0, table.span());
    for (std::size_t row = 0; row < table.view().rows; ++row) {
      const auto cells = table.span()[row];
      cells[0] = row % 9 == 0 ? kGap : static_cast<double>(row % 4);
      cells[1] = row % 7 == 0                    ? kGap
                 : cells[3] > table.view()[1][3] ? 0
                                                 : static_cast<double>(row % 3);
    }
    on_root(comm, [&] { std::filesystem::create_directory(folder); });
  }
  void TearDown() override {
    together(comm, [] {});
    on_root(comm, [&] { std::filesystem::remove_all(folder); });
  }

  /// The first rank has no rows, unless it is alone.
  [[nodiscard]] TableView own_part(TableView whole) const {
    const std::size_t idle = comm.size() > 1 ? 1 : 0;
    if (comm.rank() < idle) return whole.slice(0, 0);
    const Range rows = Range{0, whole.rows}.part(comm.rank() - idle, comm.size() - idle);
    return whole.slice(rows.begin, rows.size());
  }

  mpi::Communicator comm{MPI_COMM_WORLD};
  io::Path folder = std::filesystem::temp_directory_path() /
                    ("kinfill-models-" + std::to_string(comm.max(getpid())));
  std::vector<Column> columns{{"ward", Role::group},
                              {"site", Role::category, {"south", "north", "east"}},
                              {"age", Role::rounded},
                              {"x"},
                              {"y"}};
  Table table{900, columns.size()};
};

TEST_F(Models, GiveOneFileAndTheSameBitsOnOneRankOrManyTuningIncluded) {
  const Fitting fitting{.tuned = TunedOptions::all()};
  const Model alone(table.view(), columns, fitting);
  Table expected = copy_of(table.view());
  const Tally tally = alone.transform(expected.span(), columns);
  EXPECT_EQ(count_gaps(expected.view().cells()), 100U);  // Only the groups' own.
  EXPECT_NE(alone.options(), Options{});

  const DistributedModel spread(MPI_COMM_WORLD, own_part(table.view()), columns, fitting);
  EXPECT_EQ(spread.options(), alone.options());
  spread.save(folder / "spread");
  on_root(comm, [&] { alone.save(folder / "alone"); });
  EXPECT_TRUE(io::read_text(folder / "spread") == io::read_text(folder / "alone"));

  for (const DistributedModel& model :
       {spread, DistributedModel(MPI_COMM_WORLD, folder / "alone")}) {
    Table filled = copy_of(own_part(table.view()));
    EXPECT_EQ(model.transform(filled.span(), columns), tally);
    EXPECT_TRUE(testing::same_bits(filled.view(), own_part(expected.view())));
  }
  Table filled = copy_of(table.view());
  Model(folder / "spread").transform(filled.span(), columns);
  EXPECT_TRUE(testing::same_bits(filled.view(), expected.view()));
}

TEST_F(Models, MatchLevelsByNameAndAddThoseThatATableLacks) {
  const std::vector train{0.0, 0.0, 1.0, 1.0};
  const std::vector<Column> known{{"x"}, {"kind", Role::category, {"b", "a"}}};
  const Model model({train.data(), 2, 2}, known, {.options = {.neighbors = 1}});
  std::vector cells{0.0, kGap, kGap, 0.1, 1.0, kGap};
  std::vector<Column> own{{"kind", {}, {"a", "unseen"}}, {"x"}};
  model.transform({cells.data(), 3, 2}, own);
  EXPECT_EQ(cells, (std::vector{0.0, 1.0, 2.0, 0.1, 1.0, 0.0}));
  EXPECT_EQ(own[0].levels, (std::vector<std::string>{"a", "unseen", "b"}));
  cells[0] = 3;
  EXPECT_THROW(model.transform({cells.data(), 3, 2}, own), InputError);
}

// The checksum stops accidents. A file that passes it may still hold anything.
TEST_F(Models, RefuseOrOpenAnyWordsUnderARightChecksum) {
  columns[0].role = Role::category;
  for (const Options& options : {Options{.regression = 0.5}, Fitting().options}) {
    const Model whole(table.view().slice(0, 6), columns, {.options = options});
    on_root(comm, [&] { whole.save(folder / "model"); });
    const std::string text = io::read_text(folder / "model");
    std::size_t refused = 0;
    for (std::size_t at = 2; at + 1 < text.size() / 8; ++at) {
      for (const std::uint64_t word : {0UL, 1UL, 7UL, 1UL << 32, 1UL << 61, ~0UL}) {
        std::vector<std::uint64_t> words(text.size() / 8);
        std::memcpy(words.data(), text.data(), text.size());
        words.back() += Random(word, at).next() - Random(words[at], at).next();
        words[at] = word;
        try {
          const model::ModelFile file(kAlone, std::as_bytes(std::span(words)));
          EXPECT_EQ(file.read_text({0, 6}, numbers_below(5), io::Wording::levels).size(), 30U);
        } catch (const InputError&) {
          ++refused;
        }
      }
    }
    EXPECT_GT(refused, 100U);
    comm.agree({});  // All have read the file.
  }
}

}  // namespace
}  // namespace kinfill
