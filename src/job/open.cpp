#include "job/open.hpp"

#include <algorithm>

#include "host/signals.hpp"
#include "io/same_input.hpp"
#include "schema/flags.hpp"
#include "schema/inferred_roles.hpp"
#include "schema/markers.hpp"

namespace kinfill::job {
namespace {

std::shared_ptr<io::Sheet> open_same(const Collectives& comm, const io::TableName& name,
                                     std::string_view dataset_flag, io::csv::DialectOptions dialect,
                                     const schema::Lists& missing) {
  std::ranges::transform(missing, std::back_inserter(dialect.gap_words), schema::value_in);
  io::Flags flags = schema::kFlags;
  flags.dataset = dataset_flag;
  std::shared_ptr sheet = together(comm, [&] { return io::open_sheet(name, flags, dialect); });
  io::check_same_on_all_ranks(comm, *sheet, host::obey_stop_request);
  return sheet;
}

}  // namespace

std::shared_ptr<io::Sheet> open_input(const Collectives& comm, const schema::Choices& choices,
                                      const model::ModelFile* model) {
  const schema::FittedColumns none;
  const schema::FittedColumns& fitted = model != nullptr ? model->description().columns : none;
  schema::Lists missing = fitted.missing;
  std::ranges::copy(choices.missing, std::back_inserter(missing));
  auto sheet = open_same(comm, choices.input, schema::kFlags.dataset, choices.text, missing);
  sheet->settle(comm, together(comm, [&] { return fitted.markers_for(*sheet, choices.missing); }),
                host::obey_stop_request);
  return sheet;
}

schema::Tables open_tables(const Collectives& comm, const Job& job) {
  const schema::Choices& choices = job.tables;
  if (job.model) io::check_same_on_all_ranks(comm, *job.model, host::obey_stop_request);
  const auto input = open_input(comm, choices, job.model.get());
  if (job.model) {
    return {comm,   input, job.model, job.model->description().columns, job.options.strategy,
            choices};
  }
  const auto choices_for = [&](const io::Sheet& train) {
    return schema::with_inferred_roles(comm, *input, train, choices, job.options.strategy,
                                       schema::Tables::Reading::shared_files,
                                       host::obey_stop_request);
  };
  if (!choices.train) return {comm, input, nullptr, choices_for(*input)};

  const auto train =
      open_same(comm, *choices.train, schema::kTrainDatasetFlag, choices.text, choices.missing);
  io::Markers markers;
  together(comm, [&] {
    // Transposed, the columns are samples, and the two tables have their own.
    schema::add_markers(markers, *train, choices.missing,
                        schema::names_of(choices.transpose ? *train : *input));
  });
  train->settle(comm, std::move(markers), host::obey_stop_request);
  return {comm, input, train, choices_for(*train)};
}

}  // namespace kinfill::job
