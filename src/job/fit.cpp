#include "job/fit.hpp"

#include "host/signals.hpp"
#include "job/load.hpp"
#include "job/workspace.hpp"

namespace kinfill::job {

void fit(const mpi::Communicator& comm, const Setup& setup, const Job& job, Observer& observer,
         const AddFindings& add_findings) {
  const schema::Source& train = setup.tables.input();
  together(comm,
           [&] { model::check_fittable(train.rows(), train.columns(), train.sheet().label()); });
  Workspace workspace(comm, job.output, job.force, setup.tables.files());
  LoadedTables loaded(comm, setup, job, observer, tune::kMostTrials);
  together(comm, [&] { train.sheet().check_unchanged(); });
  const std::vector<std::uint64_t> gaps = loaded.gaps_to_fill();
  std::optional<tune::Evaluation> evaluation;
  if (job.evaluates()) evaluation = loaded.evaluate(setup, job, observer);

  const Options options = evaluation ? evaluation->chosen.options : job.options;
  model::Description description{options, schema::FittedColumns::of(train, job.tables),
                                 train.rows(), job.seed};
  ShardView shard = loaded.index.value().shard();
  std::optional<learn::ExpectedError> expected_error;
  Table rows;
  if (options.strategy == Strategy::learned) {
    const FittedImputer& imputer = loaded.fit(setup, job, options, observer);
    description.parts = imputer.parts();
    expected_error = loaded.expected_error(gaps, observer);
    // Learning has replaced the rows, and there may be no room for both.
    loaded.imputer.reset();
    loaded.index.reset();
    const model::Share share = loaded.staged_input.value().share;
    const Range own = share.rows;
    loaded.staged_input.reset();
    together(comm, [&] {
      rows = Table(own.size(), train.columns());
      train.read_blocks(own, [&](RowNumber first, TableView block) {
        host::obey_stop_request();
        std::ranges::copy(block.cells(), rows.span()[first - own.begin].data());
      });
      train.sheet().check_unchanged();
    });
    loaded.stages.prepare(share, rows);
    shard = {rows.view()};
  } else {
    description.parts.predictor =
        fit_predictor(options, shard, train.features().roles, comm, host::obey_stop_request);
  }
  description.stages = loaded.stages.fitted();

  std::optional<io::File> draft;
  on_root(comm, [&] { draft.emplace(workspace.draft_file(), io::File::Mode::create_new); });
  model::write_model(comm, description, shard,
                     [&](std::uint64_t offset, std::span<const std::byte> bytes) {
                       host::obey_stop_request();
                       draft.value().write(offset, bytes);
                     });
  on_root(comm, [&] {
    draft.value().sync();
    io::Publication publication(setup.tables.files());
    add_findings(evaluation, expected_error, loaded.stages.outage(), publication);
    workspace.hand_over(workspace.draft_file(), publication);
    publication.commit();
    workspace.forget_checkpoint();
  });
}

}  // namespace kinfill::job
