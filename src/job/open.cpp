#include "job/open.hpp"

#include <algorithm>
#include <functional>

#include "core/failure.hpp"
#include "host/signals.hpp"
#include "io/same_input.hpp"
#include "schema/flags.hpp"
#include "schema/inferred_roles.hpp"
#include "schema/markers.hpp"

namespace kinfill::job {
namespace {

std::shared_ptr<io::Sheet> open_same(const Collectives& comm, const io::TableName& name,
                                     const io::Flags& flags, io::csv::DialectOptions dialect,
                                     const schema::Lists& missing,
                                     const schema::Names& known_names) {
  dialect.known_names.assign(known_names.begin(), known_names.end());
  std::ranges::transform(missing, std::back_inserter(dialect.gap_words), schema::value_in);
  std::shared_ptr sheet = together(comm, [&] { return io::open_sheet(name, flags, dialect); });
  io::check_same_on_all_ranks(comm, *sheet, host::obey_stop_request);
  return sheet;
}

/// Takes two collective steps. If both find bad input, one error tells of both, so that the user's
/// next try can put both right.
void do_both(const std::function<void()>& first, const std::function<void()>& second) {
  std::string faults;
  for (const auto* step : {&first, &second}) {
    try {
      (*step)();
    } catch (const AgreedFailure& failure) {
      if (failure.cause() != Cause::bad_input) throw;
      if (faults != failure.what())
        faults += (faults.empty() ? "" : "\n") + std::string(failure.what());
    }
  }
  if (!faults.empty()) throw AgreedFailure(Cause::bad_input, faults);
}

struct Sheets {
  std::shared_ptr<io::Sheet> input;
  std::shared_ptr<io::Sheet> train;
};

/// Collective on `comm`.
Sheets open_both(const Collectives& comm, const schema::Choices& choices) {
  std::shared_ptr<io::Sheet> input;
  std::shared_ptr<io::Sheet> train;
  const schema::Lists& missing = choices.missing;
  const auto open_input_with = [&](const schema::Names& names) {
    input = open_same(comm, choices.input, schema::kInputFlags, choices.input_text, missing, names);
  };
  const auto open_train_with = [&](const schema::Names& names) {
    train = open_same(comm, choices.train.value(), schema::kTrainFlags, choices.train_text, missing,
                      names);
  };
  do_both([&] { open_input_with({}); }, [&] { open_train_with({}); });
  // Names that are numbers may look like a row, until the other table shows what they are.
  if (input->has_names() && !train->has_names()) open_train_with(schema::names_of(*input));
  if (train->has_names() && !input->has_names()) open_input_with(schema::names_of(*train));
  io::Markers in_input;
  io::Markers in_train;
  together(comm, [&] {
    in_input = schema::FittedColumns().markers_for(*input, missing);
    // Transposed, the columns are samples, and the two tables have their own.
    schema::add_markers(in_train, *train, missing,
                        schema::names_of(choices.transpose ? *train : *input));
  });
  do_both([&] { input->settle(comm, std::move(in_input), host::obey_stop_request); },
          [&] { train->settle(comm, std::move(in_train), host::obey_stop_request); });
  together(comm, [&] {
    input->check_decimals_beside(*train);
    train->check_decimals_beside(*input);
  });
  return {input, train};
}

}  // namespace

std::shared_ptr<io::Sheet> open_input(const Collectives& comm, const schema::Choices& choices,
                                      const model::ModelFile* model) {
  const schema::FittedColumns none;
  const schema::FittedColumns& fitted = model != nullptr ? model->description().columns : none;
  schema::Lists missing = fitted.missing;
  std::ranges::copy(choices.missing, std::back_inserter(missing));
  auto sheet = open_same(comm, choices.input, schema::kFlags, choices.input_text, missing,
                         fitted.transposed ? schema::Names() : fitted.names);
  sheet->settle(comm, together(comm, [&] { return fitted.markers_for(*sheet, choices.missing); }),
                host::obey_stop_request);
  return sheet;
}

schema::Tables open_tables(const Collectives& comm, const Job& job) {
  const schema::Choices& choices = job.tables;
  if (job.model) {
    io::check_same_on_all_ranks(comm, *job.model, host::obey_stop_request);
    return {comm,
            open_input(comm, choices, job.model.get()),
            job.model,
            job.model->description().columns,
            job.options.strategy,
            choices};
  }
  const auto [input, train] =
      choices.train ? open_both(comm, choices) : Sheets{open_input(comm, choices), nullptr};
  return {comm, input, train,
          schema::with_inferred_roles(comm, *input, train ? *train : *input, choices,
                                      job.options.strategy, schema::Tables::Reading::shared_files,
                                      host::obey_stop_request)};
}

}  // namespace kinfill::job
