#include "job/forecast.hpp"

#include <cmath>

#include "core/collectives.hpp"
#include "core/select.hpp"
#include "core/stopwatch.hpp"
#include "host/signals.hpp"
#include "impute/fitted_imputer.hpp"
#include "impute/local_index.hpp"
#include "job/output_plan.hpp"

namespace kinfill::job {
namespace {

constexpr std::uint64_t kStretches = 16;
constexpr std::uint64_t kTrainBytes = 32 * kMiB;
constexpr std::uint64_t kMostQueries = 16384;
constexpr std::size_t kSmallerBy = 4;

/// Up to `count` rows, in a few stretches spread over the file.
Table read_sample(const schema::Source& file, std::uint64_t count) {
  Table sample(std::min(count, file.rows()), file.columns());
  for (std::uint64_t i = 0; i < kStretches; ++i) {
    const Range part = Range{0, sample.view().rows}.part(i, kStretches);
    const RowNumber first = Range{0, file.rows()}.part(i, kStretches).begin;
    const TableSpan block = sample.span().slice(part.begin, part.size());
    host::obey_stop_request();
    file.read(first, block);
    file.check_cells(first, block);
  }
  return sample;
}

struct Trial {
  double fit_seconds;
  double fill_seconds;
  double pairs;
};

Trial try_on(TableView train, TableView queries, const Job& job, const Setup& setup) {
  Table filled = copy_of(queries);
  Stopwatch watch;
  LocalIndex index(train, setup.backend);
  const FittedImputer imputer(index, job.options, setup.tables.features().roles,
                              {.seed = job.seed, .tick = host::obey_stop_request});
  const double fit_seconds = watch.lap();
  const Work work = imputer.fill(filled.span()).stats.work;
  return {fit_seconds, watch.lap(), static_cast<double>(work.examined + 1)};
}

/// Pairs examined grow as some power of the training rows. Two sizes of sample give that power.
void estimate(const Job& job, const Setup& setup, Forecast& forecast) {
  const Shape& shape = setup.shape;
  const std::uint64_t rows = fit_count(kTrainBytes, shape.columns * sizeof(double));
  const Stopwatch reading;
  const Table train = read_sample(setup.tables.train(), rows);
  const double read_seconds = reading.seconds();
  const Table queries =
      read_sample(setup.tables.input(), std::min(kMostQueries, divide_up(rows, 8)));
  const Table fewer = sample_rows(train.view(), train.view().rows / kSmallerBy);
  const Trial small = try_on(fewer.view(), queries.view(), job, setup);
  const Trial large = try_on(train.view(), queries.view(), job, setup);

  const auto ratio = [](RowNumber whole, const Table& part) {
    return static_cast<double>(whole) / std::max(1.0, static_cast<double>(part.view().rows));
  };
  // Learning is bounded, and much of a learned fill's time is not the search's.
  const bool learns = job.options.strategy == Strategy::learned;
  const double growth =
      learns ? large.fill_seconds / small.fill_seconds : large.pairs / small.pairs;
  const double power = std::clamp(std::log(growth) / std::log(kSmallerBy), 0.0, 1.0);
  const double learning = learns ? std::min(small.fit_seconds, large.fit_seconds) : 0;
  const double loading =
      (read_seconds + large.fit_seconds - learning) * ratio(shape.train_rows, train);
  const double searching = large.fill_seconds * ratio(shape.rows, queries) *
                           std::pow(ratio(shape.train_rows, train), power);
  const double streaming = 3 * read_seconds * ratio(shape.rows, train);
  forecast.seconds = (job.model ? 0 : learning) +
                     (loading + searching + streaming) / static_cast<double>(shape.ranks);
  forecast.sampled_rows = train.view().rows;
}

}  // namespace

Forecast forecast(const mpi::Communicator& comm, const Setup& setup, const Job& job) {
  Forecast result{setup.shape, setup.budget};
  on_root(comm, [&] {
    setup.begin_review(job).check(job.command);
    static_cast<void>(OutputPlan(job, setup.tables));
    estimate(job, setup, result);
  });
  return result;
}

}  // namespace kinfill::job
