#include <gtest/gtest.h>
#include <omp.h>

#include "core/failure.hpp"
#include "core/synthetic.hpp"
#include "impute/fitted_imputer.hpp"
#include "impute/local_index.hpp"
#include "kinfill/imputer.hpp"
#include "kinfill/mpi.hpp"
#include "mpi/distributed_index.hpp"
#include "search/probes.hpp"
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
/// Shards may be larger than an even share, and so have several holders.
constexpr SearchBuffers kWithCopies{.wave_bytes = 16 * kMiB,
                                    .serving_bytes = 8 * kMiB,
                                    .message_bytes = kMiB,
                                    .spare_rows = 1 << 20};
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

  [[nodiscard]] std::unique_ptr<DistributedIndex> deal(TableView train,
                                                       const SearchBuffers& buffers) const {
    auto index =
        std::make_unique<DistributedIndex>(comm, copy_of(own_part(train)), Backend{}, buffers);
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
    const Tally tally = fill(problem, {.kernels = &kernels},
                             cramped         ? kCramped
                             : seed % 4 == 1 ? kRoomy
                                             : kWithCopies,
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
    fill(problem, {.kernels = &kernels}, seed % 3 == 0 ? kSmall : kWithCopies, filled.span(),
         [](RowNumber) {});
    EXPECT_TRUE(testing::same_bits(
        filled.view(), own_part({answer.data(), problem.input.view().rows, problem.roles.size()})));
  }
}

TEST_F(Ranks, CountEachRowOnceEvenOfEqualRows) {
  Table train(10000, 3);
  SyntheticTable(3, 0.1, 1).make(0, train.span().slice(0, 3000));
  for (const SearchBuffers& buffers : {kRoomy, kWithCopies}) {
    const auto index = deal(train.view(), buffers);
    const ShardView shard = index->shard();
    EXPECT_LE(shard.cells.rows, divide_up(10000, comm.size()) + buffers.spare_rows);
    EXPECT_TRUE(std::ranges::is_sorted(shard.numbers));
    Collectives::Words counts(10000);
    for (LocalRow row = 0; row < shard.cells.rows; ++row) {
      ++counts[shard.number_of(row)];
      EXPECT_TRUE(testing::same_bits(shard.cells.slice(row, 1),
                                     train.view().slice(shard.number_of(row), 1)));
    }
    comm.sum_words(counts);
    EXPECT_EQ(counts, Collectives::Words(10000, 1));
  }
}

TEST_F(Ranks, ShareTheWorkOfOnesQueries) {
  if (comm.size() == 1) GTEST_SKIP() << "it needs several ranks";
  Table train(12000, 6);
  SyntheticTable(6, 0.2, 5).make(0, train.span());
  Table expected = copy_of(train.view());
  LocalIndex alone(train.view());
  FittedImputer(alone, {}, Roles(6)).fill(expected.span());

  DistributedIndex index(comm, copy_of(own_part(train.view())), {}, kWithCopies, UINT32_MAX);
  Table filled = copy_of(train.view().slice(0, comm.is_root() ? 12000 : 0));
  SearchStats stats;
  // The root must hear that the others have finished, so it may need more than one try.
  const FittedImputer imputer(index, {}, Roles(6));
  for (int tries = 0; tries < 20 && comm.min(stats.visits) == 0; ++tries) {
    filled = copy_of(train.view().slice(0, filled.view().rows));
    stats = imputer.fill(filled.span()).stats;
  }
  EXPECT_EQ(stats.shards, 1U);
  EXPECT_GT(stats.visits, 0U);
  EXPECT_TRUE(testing::same_bits(filled.view(), expected.view().slice(0, filled.view().rows)));
}

TEST_F(Ranks, ShareTheSelfJoinOfAShard) {
  constexpr std::size_t kRows = 3000;
  Table train(kRows, 40);
  Random random(7, 0);
  for (double& cell : train.span().cells()) cell = random.uniform() < 0.1 ? kGap : random.uniform();
  Table expected = copy_of(train.view());
  LocalIndex alone(train.view());
  FittedImputer(alone, {}, Roles(40)).fill(expected.span());

  for (const RowNumber queries : {kRows, 100 * kRows}) {
    DistributedIndex index(comm, copy_of(own_part(train.view())), {.filter = FilterKind::product},
                           kWithCopies, queries);
    Table filled = copy_of(own_part(train.view()));
    const SearchStats stats =
        FittedImputer(index, {}, Roles(40))
            .fill_blocks(
                {}, [&](Filler& filler) { filler.fill(filled.span(), GapMask(filled.view())); },
                {.own_rows = {kRows}});
    EXPECT_TRUE(testing::same_bits(filled.view(), own_part(expected.view())));
    if (queries > kRows) {
      EXPECT_LT(comm.sum(stats.work.examined), kRows * kRows * 7 / 10);
    }
  }
}

TEST_F(Ranks, GetSafeLimitsFromTheirSparseRows) {
  Table train(40000, 6);
  SyntheticTable(6, 0.15, 6).make(0, train.span());
  const ColumnOrder order(train.view().slice(0, 2000), Metric(6));
  const Kernels& kernels = usable_kernels().front();
  SparseRows sparse(comm, own_part(train.view()));
  sparse.build(order, 3, kernels);
  const std::vector<LocalRow> rows = numbers_below(200);
  Queries limited = make_probes(train.view(), rows, order, 3);
  Queries plain = make_probes(train.view(), rows, order, 3);
  EXPECT_LE(sparse.set_limits(limited, {}).examined, 200U * 40);
  EXPECT_GT(
      std::ranges::count_if(limited.gaps(), [](Gap gap) { return gap.limit.key < kInfinity; }),
      100);

  const TreeIndex whole({train.view()}, order, 3, kernels, std::nullopt);
  whole.search_all(limited);
  whole.search_all(plain);
  for (std::size_t i = 0; i < plain.gaps().size(); ++i) {
    EXPECT_TRUE(std::ranges::equal(limited.donors(limited.gaps()[i]), plain.donors(plain.gaps()[i]),
                                   {}, &Donor::row, &Donor::row));
  }
}

TEST_F(Ranks, ShareTheSameSampleBeforeAndAfterTheDeal) {
  Table train(10000, 3);
  SyntheticTable(3, 0.1, 1).make(0, train.span());
  const auto index = deal(train.view(), kWithCopies);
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
  DistributedIndex roomy(comm, copy_of(own_part(train.view())), {}, kWithCopies);
  DistributedIndex cramped(comm, copy_of(own_part(train.view())), {}, kCramped);
  for (DonorIndex* index : std::array<DonorIndex*, 3>{&local, &roomy, &cramped}) {
    index->build(Metric(5), 5, Lends::addresses);
    index->search([](RowNumber) {}, {}, expect_rows);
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
  DistributedIndex index(comm, copy_of(own_part(table.view())), Backend{}, kWithCopies);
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
