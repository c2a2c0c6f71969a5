#include <gtest/gtest.h>
#include <omp.h>

#include "core/failure.hpp"
#include "core/synthetic.hpp"
#include "impute/fitted_imputer.hpp"
#include "impute/local_index.hpp"
#include "kinfill/imputer.hpp"
#include "kinfill/mpi.hpp"
#include "mpi/distributed_index.hpp"
#include "stats/shared_sample.hpp"
#include "support/random_tables.hpp"
#include "support/reference.hpp"
#include "tune/evaluate.hpp"

namespace {
std::size_t reductions = 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): MPI's profiling interface.
extern "C" int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type,
                             MPI_Op operation, MPI_Comm comm) {
  ++reductions;
  return PMPI_Allreduce(from, to, count, type, operation, comm);
}

namespace kinfill::mpi {
namespace {

constexpr SearchBuffers kRoomy{
    .wave_bytes = 8 * kMiB, .serving_bytes = 8 * kMiB, .message_bytes = kMiB};
/// Rows are split among waves, and every message waits for the one before.
constexpr SearchBuffers kCramped{.wave_bytes = 30000, .serving_bytes = 6000, .message_bytes = 1};

class Ranks : public ::testing::Test {
 protected:
  void SetUp() override { omp_set_num_threads(comm.size() <= 2 ? 2 : 1); }

  [[nodiscard]] Range own_rows(TableView table) const {
    return Range{0, table.rows}.part(comm.rank(), comm.size());
  }
  [[nodiscard]] TableView own_part(TableView table) const {
    return table.slice(own_rows(table).begin, own_rows(table).size());
  }

  [[nodiscard]] std::unique_ptr<DistributedIndex> deal(TableView train) const {
    auto index =
        std::make_unique<DistributedIndex>(comm, copy_of(own_part(train)), Backend{}, kRoomy);
    index->build(Metric(train.columns), 5, Lends::cells);
    return index;
  }

  Tally fill(const testing::Problem& problem, const Backend& backend, const SearchBuffers& buffers,
             TableSpan rows, const OnProgress& on_progress) const {
    DistributedIndex index(comm, copy_of(own_part(problem.train.view())), backend, buffers);
    return FittedImputer(index, problem.options, problem.roles).fill(rows, on_progress).tally;
  }

  mpi::Communicator comm{MPI_COMM_WORLD};
};

TEST_F(Ranks, GiveTheReferenceBits) {
  for (std::uint64_t seed = 1000; seed < 1000 + testing::seed_count(170); ++seed) {
    const testing::Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    const TableView input = own_part(problem.input.view());
    const auto answer = testing::reference_answer(problem, input);
    // Each rank has another instruction set, as on a mixed cluster.
    const Kernels& kernels = usable_kernels()[(seed + comm.rank()) % usable_kernels().size()];
    const bool cramped = seed % 4 == 0 && problem.options.neighbors <= 20;

    Table filled = copy_of(input);
    const Tally tally = fill(problem, {.kernels = &kernels}, cramped ? kCramped : kRoomy,
                             filled.span(), [](RowNumber) {});
    EXPECT_TRUE(testing::same_bits(filled.view(), answer.filled.view()));
    EXPECT_EQ(tally, answer.tally);
  }
}

TEST_F(Ranks, LearnTheBitsOfOneProcess) {
  for (std::uint64_t seed = 2000; seed < 2000 + testing::seed_count(5); ++seed) {
    testing::Problem problem = testing::random_problem(seed);
    SCOPED_TRACE(problem.description);
    problem.options = {.strategy = Strategy::learned};
    // The root alone finds the answer, as there may be fewer cores than ranks.
    const std::vector<double> answer = on_root(comm, [&] {
      std::vector cells(problem.input.view().cells().begin(), problem.input.view().cells().end());
      LocalIndex alone(problem.train.view());
      FittedImputer(alone, problem.options, problem.roles)
          .fill({cells.data(), problem.input.view().rows, problem.roles.size()});
      return cells;
    });
    const Kernels& kernels =
        usable_kernels()[comm.rank() % std::min<std::size_t>(2, usable_kernels().size())];
    constexpr SearchBuffers kSmall{
        .wave_bytes = 200'000, .serving_bytes = 100'000, .message_bytes = 20'000};
    Table filled = copy_of(own_part(problem.input.view()));
    fill(problem, {.kernels = &kernels}, seed % 3 == 0 ? kSmall : kRoomy, filled.span(),
         [](RowNumber) {});
    EXPECT_TRUE(testing::same_bits(
        filled.view(), own_part({answer.data(), problem.input.view().rows, problem.roles.size()})));
  }
}

TEST_F(Ranks, HoldEqualShardsEvenOfEqualRows) {
  Table train(10000, 3);
  SyntheticTable(3, 0.1, 1).make(0, train.span().slice(0, 3000));
  const auto index = deal(train.view());
  const ShardView shard = index->shard();
  EXPECT_LE(shard.cells.rows, 10000 / comm.size() + 3);  // Each of three lines rounds up.
  EXPECT_EQ(comm.sum(std::uint64_t{shard.cells.rows}), 10000U);
  EXPECT_TRUE(std::ranges::is_sorted(shard.numbers));
  for (LocalRow row = 0; row < shard.cells.rows; ++row) {
    EXPECT_TRUE(
        testing::same_bits(shard.cells.slice(row, 1), train.view().slice(shard.number_of(row), 1)));
  }
}

TEST_F(Ranks, ShareTheSameSampleBeforeAndAfterTheDeal) {
  Table train(10000, 3);
  SyntheticTable(3, 0.1, 1).make(0, train.span());
  const auto index = deal(train.view());
  for (const ShardView own : {ShardView{own_part(train.view())}, index->shard()}) {
    EXPECT_TRUE(testing::same_bits(SharedSample(own, 700, {}, comm).gather(numbers_below(3)).view(),
                                   sample_rows(train.view(), 700).view()));
  }
}

TEST_F(Ranks, FetchTheRowsOfTheirDonors) {
  Table train(2000, 5);
  SyntheticTable(5, 0.2, 1).make(0, train.span());
  const auto expect_rows = [&](DonorSearch& search) {
    Queries wave = search.make_wave(UINT64_MAX);
    for (std::size_t row = 0; row < 10 * comm.rank() + 1; ++row) {
      wave.add_query(train.view()[row].data());
      wave.add_gap(0);
    }
    search.find_donors(wave, {});
    std::vector<RowNumber> numbers;
    std::vector<Address> addresses;
    for (Gap& gap : wave.gaps()) {
      for (const Donor& donor : wave.donors(gap)) {
        numbers.push_back(donor.row);
        addresses.push_back(donor.value);
      }
    }
    addresses.push_back(kGap);
    std::vector<const double*> rows(addresses.size());
    search.fetch_rows(addresses, rows);
    EXPECT_FALSE(numbers.empty());
    EXPECT_EQ(rows.back(), nullptr);
    for (std::size_t i = 0; i < numbers.size(); ++i)
      EXPECT_TRUE(testing::same_bits({rows[i], 1, 5}, train.view().slice(numbers[i], 1)));
  };
  LocalIndex local(train.view());
  DistributedIndex roomy(comm, copy_of(own_part(train.view())), {}, kRoomy);
  DistributedIndex cramped(comm, copy_of(own_part(train.view())), {}, kCramped);
  for (DonorIndex* index : std::array<DonorIndex*, 3>{&local, &roomy, &cramped}) {
    index->build(Metric(5), 5, Lends::addresses);
    index->search([](RowNumber) {}, expect_rows);
  }
}

TEST_F(Ranks, AllEndWhenOneFailsAtAnyMoment) {
  Table table(3000, 8);
  SyntheticTable(8, 0.2, 2).make(0, table.span());
  const testing::Problem problem{copy_of(table.view()), copy_of(table.view()), {}, Roles(8), {}};
  omp_set_num_threads(1);  // Then each of a rank's 30 or so waves ticks at least once.
  for (std::size_t moment = 0; moment < 24; ++moment) {
    Table rows = copy_of(table.view());
    std::size_t ticks = 0;
    try {
      fill(problem, Backend{}, kCramped, rows.span(), [&](RowNumber) {
        if (comm.rank() == moment % comm.size() && ticks++ == moment) throw InputError("the cause");
      });
      ADD_FAILURE() << "no failure at moment " << moment;
    } catch (const AgreedFailure& failure) {
      EXPECT_STREQ(failure.what(), "the cause");
      EXPECT_EQ(failure.cause(), Cause::bad_input);
    }
  }
}

TEST_F(Ranks, GiveTheLibrarysBitsFromUnevenParts) {
  Table table(3000, 9);
  SyntheticTable(9, 0.2, 3).make(0, table.span());
  // The first of several ranks has no rows.
  const auto edge = [&](std::size_t rank) {
    return rank == comm.size() ? 3000 : rank * (rank - 1) * 40;
  };
  const std::size_t first = edge(comm.rank());
  const std::size_t count = edge(comm.rank() + 1) - first;
  for (const Options& options :
       {Options{}, {.scale = Scale::robust}, {.strategy = Strategy::median}}) {
    Table whole = copy_of(table.view());
    const Tally tally = Imputer(table.view(), options).transform(whole.span());
    Table own = copy_of(table.view().slice(first, count));
    EXPECT_EQ(DistributedImputer(MPI_COMM_WORLD, own.view(), options).transform(own.span()), tally);
    EXPECT_TRUE(testing::same_bits(own.view(), whole.view().slice(first, count)));
  }

  EXPECT_THROW(Imputer(table.view()).transform(table.span().slice(5, 1)), InputError);
  const DistributedImputer imputer(MPI_COMM_WORLD, own_part(table.view()));
  table.span()[2999][0] = kInfinity;
  EXPECT_THROW(imputer.transform(table.span().slice(first, count)), InputError);
}

TEST_F(Ranks, TuneAsOneProcessDoesInFewReductions) {
  const std::size_t rows = std::clamp<std::size_t>(testing::seed_count(1000), 200, 1000);
  Table table(rows, 70);
  SyntheticTable(70, 0.1, 4).make(0, table.span());
  const tune::Task task{.roles = Roles(70),
                        .train_rows = rows,
                        .input_rows = rows,
                        .gaps = std::vector<std::uint64_t>(70, rows / 10),
                        .free = {true, true, true, true, true}};
  DistributedIndex index(comm, copy_of(own_part(table.view())), Backend{}, kRoomy);
  const std::size_t before = reductions;
  const tune::Evaluation found = tune::evaluate(index, task);
  EXPECT_GT(reductions, before);
  EXPECT_LT(reductions - before, 400U);
  EXPECT_TRUE(comm.all_equal(std::bit_cast<std::uint64_t>(found.chosen.error)));
  if (!comm.is_root()) return;

  LocalIndex local(table.view());
  const tune::Evaluation expected = tune::evaluate(local, task);
  EXPECT_EQ(found.chosen.options, expected.chosen.options);
  EXPECT_EQ(found.chosen.error, expected.chosen.error);
  for (std::size_t b = 0; b < expected.baselines.size(); ++b)
    EXPECT_EQ(found.baselines[b].error, expected.baselines[b].error);
}

TEST_F(Ranks, RefuseANullCommunicator) {
  EXPECT_THROW(DistributedImputer(MPI_COMM_NULL, Table(2, 2).view()), InputError);
}

TEST_F(Ranks, AgreeOnTheGravestFailure) {
  try {
    together(comm, [&] {
      if (comm.rank() + 1 == comm.size()) throw std::runtime_error("broken");
      throw Stopped("signalled");
    });
    ADD_FAILURE();
  } catch (const AgreedFailure& failure) {
    EXPECT_STREQ(failure.what(), "broken");
  }
}

}  // namespace
}  // namespace kinfill::mpi
