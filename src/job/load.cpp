#include "job/load.hpp"

#include <set>

#include "core/collectives.hpp"
#include "host/signals.hpp"
#include "io/fingerprint.hpp"
#include "model/logarithms.hpp"
#include "schema/hints.hpp"

namespace kinfill::job {
namespace {

/// Reads `rows`, into `keep` if that is given, and returns their fingerprint.
std::uint64_t scan(const schema::Source& source, Range rows, std::uint64_t at_once,
                   Profile& profile, schema::UnusableCells& unusable, Table* keep,
                   const std::function<void(RowNumber, TableView)>& visit) {
  Table scratch(keep != nullptr ? 0 : std::min(at_once, rows.size()), source.columns());
  std::uint64_t sum = 0;
  for (Range rest = rows; !rest.empty();) {
    host::obey_stop_request();
    const Range part = source.take_rows(rest, at_once);
    const TableSpan block = keep != nullptr
                                ? keep->span().slice(part.begin - rows.begin, part.size())
                                : scratch.span().slice(0, part.size());
    source.read(part.begin, block);
    unusable.take_from(part.begin, block);
    profile.add(block);
    if (visit) visit(part.begin, block);
    sum +=
        io::fingerprint(std::as_bytes(block.cells()), block.columns * sizeof(double), part.begin);
  }
  return sum;
}

}  // namespace

LoadedTables::LoadedTables(const mpi::Communicator& comm, const Setup& setup, const Job& job,
                           Observer& observer, RowNumber most_queries)
    : stages(comm, setup.tables.features(), job.options,
             job.model ? job.model->description().stages : nullptr,
             setup.tables.train().feature_places()) {
  const schema::Tables& tables = setup.tables;
  const std::size_t columns = setup.shape.columns;
  const auto share_of = [&](const schema::Source& source) {
    return Range{0, columns == 0 ? 0 : source.rows()}.part(comm.rank(), comm.size());
  };
  const bool as_is = job.tables.as_is || (job.model && job.model->description().columns.as_is);
  schema::Review review = together(comm, [&] { return setup.begin_review(job); });
  std::vector<schema::ValueRange> real(tables.has_separate_train() && !as_is ? columns : 0);
  std::vector<std::pair<std::string, io::Hint>> hints;

  const auto read = [&](const schema::Source& source, std::uint64_t at_once, Table* keep,
                        const std::function<void(RowNumber, TableView)>& visit) {
    const io::Sheet& sheet = source.sheet();
    const std::uint64_t before = sheet.cells_out_of_range();
    schema::UnusableCells unusable;
    const std::uint64_t sum = together(comm, [&] {
      profile = Profile();  // So that two are never held at once.
      profile = Profile(columns);
      return scan(source, share_of(source), at_once, profile, unusable, keep, visit);
    });
    profile.merge_all(comm);
    unusable.merge_all(comm);
    together(comm, [&] { review.add_unusable(source, unusable); });
    cells_out_of_range = comm.sum(sheet.cells_out_of_range() - before);
    if (cells_out_of_range > 0)
      observer.warn(sheet.label() + ": " + schema::out_of_range_text(cells_out_of_range));
    return sum;
  };
  const auto examine = [&](const schema::Source& source, const schema::ScanRows& scan_rows) {
    auto topics = schema::HintTopics::left_by(job.options, job.free, as_is);
    topics.scale &= &source == &tables.train();
    for (io::Hint& hint : schema::find_hints(source, profile, topics))
      hints.emplace_back(source.sheet().label(), std::move(hint));
    if (job.model && &source == &tables.train())
      return schema::widen(real, profile, tables.features().logged);
    if (!as_is)
      review.add_codes(source, schema::find_gap_codes(comm, source, profile, scan_rows, real),
                       profile);
  };
  const schema::GapRules& rules = setup.gap_rules.value();
  const auto count_left = [&](RowNumber first, TableView rows) {
    rules.count(first, rows, evidence.value(), left);
  };

  const schema::Source& train = tables.train();
  Table slice = together(comm, [&] { return Table(share_of(train).size(), columns); });
  contents[0] = read(train, fit_count(1024 * kMiB, columns * sizeof(double)), &slice, {});
  examine(train, [&](const auto& visit) { visit(slice.view()); });
  evidence.emplace(comm, slice.view(), tables.features(), profile);
  const schema::Source& input = tables.input();
  Profile train_profile;
  if (tables.has_separate_train()) {
    if (model::Stages::are_needed(input)) train_profile = std::move(profile);
    contents[1] = read(input, setup.budget.block_rows, nullptr, count_left);
    examine(input, [&](const auto& visit) {
      input.read_blocks(share_of(input), [&](RowNumber /*first*/, TableSpan block) {
        host::obey_stop_request();
        schema::blank_unusable(block);
        visit(block);
      });
    });
  } else {
    together(comm, [&] { count_left(share_of(train).begin, slice.view()); });
  }
  together(comm, [&] { review.check(job.command); });
  rules.settle(comm, left);
  for (const io::Hint& hint : review.hints()) observer.warn(hint.text());
  std::set<std::string> told;
  for (const auto& [label, hint] : hints) {
    if (told.insert(hint.option.empty() ? hint.finding : hint.option).second)
      observer.warn(label + ": " + hint.text());
  }
  comm.sum_words(contents);

  const model::Share own(comm, train, share_of(train), host::obey_stop_request);
  if (tables.has_separate_train()) {
    together(comm, [&] { model::check_loggable(input, profile); });
    static_cast<void>(stages.fit(own, slice, train_profile, job.seed, false));
    staged_input.emplace(
        stages.read_input({comm, input, share_of(input), host::obey_stop_request}));
  } else {
    if (const auto hint = model::find_low_gaps(comm, train, slice.view(), profile)) {
      observer.warn(train.sheet().label() + ": " + hint->text());
      has_low_gaps_ = true;
    }
    if (job.options.strategy == Strategy::learned) series_signs_.emplace(comm, train, slice.view());
    staged_input.emplace(stages.fit(own, slice, profile, job.seed, true));
  }
  if (const auto hint = stages.hint()) observer.warn(train.sheet().label() + ": " + hint->text());
  budget = setup.plan(comm, comm.max(staged_input->estimates.bytes()));
  index.emplace(comm, std::move(slice), setup.backend, budget.buffers,
                std::min({most_queries, setup.shape.rows, profile.gaps() - left.total()}));
}

std::vector<std::uint64_t> LoadedTables::gaps_to_fill() const {
  std::vector<std::uint64_t> gaps = left.taken_from(profile.gaps_by_column());
  for (std::size_t j = 0; j < gaps.size() && left.by_reason[schema::kEmptyColumn] > 0; ++j) {
    if (!bits::test(evidence.value().in_table(), j)) gaps[j] = 0;
  }
  return gaps;
}

learn::ExpectedError LoadedTables::expected_error(const std::vector<std::uint64_t>& gaps,
                                                  Observer& observer) const {
  const Learned& learned = *imputer.value().learned();
  learn::ExpectedError expected = stages.expected_error(learned, gaps);
  if (has_low_gaps_) expected.withhold();
  if (const auto hint = series_signs_ && !expected.is_withheld ? series_signs_->hint(learned, gaps)
                                                               : std::nullopt)
    observer.note("Note: " + hint->text());
  return expected;
}

tune::Evaluation LoadedTables::evaluate(const Setup& setup, const Job& job, Observer& observer) {
  tune::Task task{.roles = setup.tables.features().roles,
                  .train_rows = setup.shape.train_rows,
                  .input_rows = setup.shape.rows,
                  .gaps = profile.gaps_by_column(),
                  .given = job.options,
                  .free = job.free,
                  .seed = job.seed,
                  .wants_overview = job.report.has_value(),
                  .tick = host::obey_stop_request};
  profile = Profile();
  if (setup.tables.has_separate_train()) {
    task.read_input = [&, &comm = index.value().comm()](const tune::VisitBlock& visit) {
      setup.tables.input().read_blocks(Range{0, setup.shape.rows}.part(comm.rank(), comm.size()),
                                       visit);
    };
  }
  task.has_separate_input = setup.tables.has_separate_train();
  stages.adapt(task, staged_input.value());
  const auto learn = [&]() -> const FittedImputer& {
    return fit(setup, job, job.options, observer);
  };
  tune::Evaluation evaluation = job.options.strategy == Strategy::learned
                                    ? tune::evaluate_learned(index.value(), task, learn)
                                    : tune::evaluate(index.value(), task);
  stages.annotate(evaluation, imputer ? imputer->learned() : nullptr);
  evaluation.is_withheld |= has_low_gaps_;
  observer.evaluated(job, evaluation);
  return evaluation;
}

const FittedImputer& LoadedTables::fit(const Setup& setup, const Job& job, const Options& options,
                                       Observer& observer) {
  if (imputer) return *imputer;
  const schema::Source& train = setup.tables.train();
  FitRequest request{
      .train_places = train.feature_places(), .seed = job.seed, .tick = host::obey_stop_request};
  if (job.model) request.saved = job.model->description().parts;
  if (options.strategy == Strategy::learned && !job.model)
    observer.note("Learning which columns inform which");
  const Collectives& comm = index.value().comm();
  const Table sample =
      job.draws > 0 ? draw::Ensemble::sample_of(index.value().shard(), comm) : Table();
  stages.fit_method(imputer, index.value(), options, request);
  if (const Learned* learned = imputer.value().learned(); learned != nullptr && job.draws > 0) {
    ensemble.emplace(comm, *learned->model, sample.view(), learned->places, job.draws, job.seed,
                     learned->kernels, request.tick);
  }
  return imputer.value();
}

}  // namespace kinfill::job
