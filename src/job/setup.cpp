#include "job/setup.hpp"

#include <fmt/format.h>

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "host/signals.hpp"
#include "host/threads.hpp"
#include "impute/block.hpp"
#include "impute/check.hpp"
#include "impute/learned/learner.hpp"
#include "job/destination.hpp"
#include "job/open.hpp"
#include "kinfill/error.hpp"
#include "method/chained_regressions.hpp"
#include "method/regression.hpp"
#include "model/uncertain_fill.hpp"
#include "schema/flags.hpp"
#include "schema/structural_gaps.hpp"
#include "tune/evaluate.hpp"

namespace kinfill::job {
namespace {

void check_destinations(const Job& job, std::vector<io::Path> keep) {
  const std::size_t inputs = keep.size();
  std::error_code ignored;
  const bool has_folder = std::filesystem::is_directory(job.tables.input.file, ignored);
  for (std::size_t place = 0; place < job.output_count() && !job.output.empty(); ++place) {
    check_output(job.output_at(place), job.force, std::span(keep).first(inputs), has_folder);
    keep.push_back(job.output_at(place));
  }
  for (const auto& file : {job.indicator, job.donors, job.intervals}) {
    if (!file || file->empty()) continue;
    check_output(*file, job.force, keep);
    keep.push_back(*file);
  }
  if (job.report) {
    check_side_output(*job.report, job.force, keep, R"(<meta name="generator" content="kinfill">)");
    keep.push_back(*job.report);
  }
  if (job.summary) {
    check_side_output(*job.summary, job.force, keep, "{\n  \"version\": ");
    keep.push_back(*job.summary);
  }
  // A file written within a table's folder would be part of that table in the next run.
  for (const io::Path& table :
       {job.tables.input.file, job.tables.train.value_or(job.tables.input).file}) {
    if (!std::filesystem::is_directory(table, ignored)) continue;
    for (const io::Path& file : std::span(keep).subspan(inputs)) check_outside(file, table);
  }
}

/// What can be refused or settled before any file is read, which may take long.
Backend prepare(const mpi::Communicator& comm, std::span<const Rank> mates, const Job& job,
                Observer& observer) {
  Backend backend;
  together(comm, [&] {
    if (!job.isa.empty()) backend.kernels = &find_kernels(job.isa);
    if (job.wants_uncertainty())
      model::UncertainFill::check(
          job.options.strategy, job.model ? job.model->description().parts.learned.get() : nullptr);
  });
  on_root(comm, [&] {
    check_destinations(job,
                       {job.tables.input.file, job.tables.train.value_or(job.tables.input).file});
  });
  std::error_code ignored;
  if (job.draws > 0 && std::filesystem::exists(job.output_at(job.draws), ignored) &&
      job.output_at(job.draws) != job.output)
    observer.warn(fmt::format("{} is not one of these draws, and stays as it is",
                              job.output_at(job.draws).string()));
  host::set_threads(comm, mates, job.threads, std::bind_front(&Observer::warn, &observer));
  return backend;
}

void warn_of_new_levels(const schema::Tables& tables, const schema::FittedColumns& fitted,
                        Observer& observer) {
  for (const auto& [feature, levels] : tables.features().levels) {
    const schema::Levels& known =
        fitted.features.levels.at(tables.train().sheet_columns()[feature]);
    if (levels.all().size() == known.all().size()) continue;
    std::set<std::string> unseen(levels.all().begin(), levels.all().end());
    for (const std::string& level : known.all()) unseen.erase(level);
    observer.warn(schema::new_levels_text(tables.input().name_of(feature), unseen));
  }
}

}  // namespace

Setup::Setup(const mpi::Communicator& comm, const Job& job, Observer& observer)
    : mates(comm.node_mates()),
      backend(prepare(comm, mates, job, observer)),
      tables(open_tables(comm, job)) {
  on_root(comm, [&] { check_destinations(job, tables.files()); });
  const schema::Source& input = tables.input();
  const Roles& roles = tables.features().roles;
  together(comm, [&] {
    check_options(job.options, roles);
    model::Stages::check(input, job.options.strategy);
    if (job.donors && model::Stages::are_needed(input))
      throw InputError(fmt::format(
          "donors cannot be listed under {}, {} or {}, as a fill is then more than what they lend",
          schema::kTimeFlag, schema::kBelowLimitFlag, schema::kLogFlag));
    static_cast<void>(list_length(job.options, tables.train().rows()));
  });
  shape = {input.rows(),          tables.train().rows(),
           input.columns(),       comm.size(),
           thread_count(),        backend.kernels->isa,
           input.sheet().label(), group_column(roles).has_value()};

  limit_ = host::tightest_memory_limit(comm, mates);
  const bool may_regress =
      (job.options.regression > 0 || job.free.regression) && Regression::objection(roles).empty();
  const std::uint64_t regression = may_regress ? Regression::bytes_for(shape.columns) : 0;
  const std::uint64_t tuning =
      job.evaluates() ? tune::bytes_for(std::max(shape.rows, shape.train_rows), shape.columns) : 0;
  const bool learns = job.options.strategy == Strategy::learned;
  const std::uint64_t learning = learns ? learning_bytes(shape.train_rows, shape.columns) +
                                              PoolSearch::bytes_for(shape.columns, shape.threads)
                                        : 0;
  indexed_columns_ = shape.columns + (learns ? learn::PoolPlan::most_anchors(shape.columns) : 0);
  fitting_bytes_ = regression + tuning + learning + model::Stages::bytes_for(tables.input());
  if (job.options.strategy == Strategy::iterative)
    fitting_bytes_ +=
        ChainedRegressions::bytes_for(divide_up(shape.train_rows, shape.ranks), shape.columns);
  if (job.options.strategy == Strategy::random_sample) fitting_bytes_ += ObservedValues::kBytes;
  if (job.wants_uncertainty()) fitting_bytes_ += model::UncertainFill::kBytes;
  if (job.draws > 0)
    fitting_bytes_ += draw::Ensemble::bytes_for(shape.train_rows, shape.columns, job.draws);
  // The stages work on a copy of each block, and draws and intervals on up to three more.
  block_halves_ =
      2 + (model::Stages::are_needed(input) ? 3 : 0) + (job.wants_uncertainty() ? 6 : 0);
  budget = plan(comm, 0);  // A table that cannot fit is not worth reading for its levels.
  together(comm, [&] { input.sheet().check_is_stored(); });
  tables.find_levels(comm, host::obey_stop_request);
  if (job.model) warn_of_new_levels(tables, job.model->description().columns, observer);
  budget = plan(comm, 0);
  together(comm, [&] {
    gap_rules.emplace(input, job.options.strategy, job.tables.gaps,
                      job.model ? &job.model->description().columns : nullptr);
  });
  if (job.report) {
    structural_gaps = schema::find_structural_gaps(comm, tables, job.tables.gaps,
                                                   schema::Tables::Reading::shared_files,
                                                   host::obey_stop_request);
  }
  seconds = started.seconds();
}

Budget Setup::plan(const Collectives& comm, std::uint64_t more_bytes) const {
  const std::uint64_t decoded =
      std::max(tables.input().sheet().decoded_bytes(), tables.train().sheet().decoded_bytes());
  Budget planned = together(comm, [&] {
    return plan_budget(shape, indexed_columns_,
                       3 * decoded + tables.resident_bytes() + fitting_bytes_ + more_bytes, limit_);
  });
  planned.block_rows = divide_up(2 * planned.block_rows, block_halves_);
  return planned;
}

schema::Review Setup::begin_review(const Job& job) const {
  schema::Review review(tables.input(), job.model == nullptr);
  review.add_mixed_columns(tables.input());
  if (tables.has_separate_train()) review.add_mixed_columns(tables.train());
  return review;
}

void Setup::announce(Observer& observer) const {
  observer.started(shape);
  for (const std::string& line : tables.describe()) observer.note(line);
}

}  // namespace kinfill::job
