#include "model/stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "core/select.hpp"
#include "kinfill/error.hpp"
#include "model/logarithms.hpp"
#include "model/low_values.hpp"
#include "schema/flags.hpp"
#include "schema/times.hpp"

namespace kinfill::model {
void Stages::check(const schema::Source& input, Strategy method) {
  if (input.time_columns().empty()) return;
  if (method != Strategy::learned)
    throw InputError(
        "only the learned method can use the rows' times; name no other, and tune none");
  if (input.columns() > series::Model::kMostColumns) {
    throw InputError(fmt::format("{} takes up to {} columns, and there are {}", schema::kTimeFlag,
                                 series::Model::kMostColumns, input.columns()));
  }
}

bool Stages::are_needed(const schema::Source& input) {
  return !input.features().logged.empty() || !input.features().censored.empty() ||
         !input.time_columns().empty();
}

std::uint64_t Stages::bytes_for(const schema::Source& input) {
  // A sample of the series, with its anomalies, and the weights from each fold.
  const std::uint64_t cells = std::min(series::Sample::kMostCells, input.rows() * input.columns());
  return input.time_columns().empty()
             ? 0
             : 20 * cells +
                   input.columns() * (series::Sample::kFolds + 2) * sizeof(series::Weights);
}

Stages::Stages(const Collectives& comm, const schema::Features& features, const Options& options,
               std::shared_ptr<const FittedStages> saved,
               std::span<const std::uint32_t> train_places)
    : comm_(comm),
      features_(features),
      options_(options),
      logged_(features.logged),
      fitted_(std::move(saved)) {
  if (options.strategy == Strategy::constant) logged_.clear();  // It is in the columns' own units.
  if (fitted_) set_up(train_places);
}

void Stages::set_up(std::span<const std::uint32_t> train_places) {
  roles_ = features_.roles;
  std::ranges::replace(roles_, Role::rounded, Role::number);
  places_ = columns_ = numbers_below(roles_.size());
  if (!train_places.empty())
    std::ranges::sort(places_, {}, [&](std::uint32_t j) { return train_places[j]; });
  for (std::uint32_t j = 0; j < places_.size(); ++j) columns_[places_[j]] = j;
}

Stages::Input Stages::fit(const Share& train, Table& rows, const Profile& profile,
                          std::uint64_t seed, bool is_input) {
  Input input{train};
  if (fitted_ || !are_needed(train.source)) return input;
  set_up(train.source.feature_places());
  together(comm_, [&] { check_loggable(train.source, profile); });
  const auto fitted = std::make_shared<FittedStages>();
  fitted_ = fitted;
  for (const std::uint32_t j : places_) fitted->is_whole.push_back(profile[j].is_whole ? 1 : 0);
  take_logs(rows.span(), logged_);
  if (!features_.censored.empty())
    fitted->censoring = LowValues{logged_, places_}.fit(comm_, train, rows.view(), profile);
  input.checksum = comm_.sum(
      together(comm_, [&] { return fill_censored(train, train.rows.begin, rows.span()); }));
  if (!train.source.time_columns().empty()) {
    schema::Times times = read_times(train, {});
    fitted->time_style = times.style;
    series::TimedRows sorted = in_order_of_time(std::move(rows), std::move(times));
    Roles roles;
    for (const std::uint32_t j : places_) roles.push_back(features_.roles[j]);
    unfinished_ = std::make_unique<series::Fit>(
        comm_, sorted, fitted->series.emplace(series::Model{std::move(roles)}), places_, seed,
        train.tick);
    if (is_input) add_estimates(sorted, input);
    rows = std::move(sorted.cells);
  }
  return input;
}

std::optional<io::Hint> Stages::hint() const {
  if (!unfinished_ || !unfinished_->sample().repeats_times()) return {};
  return io::Hint{"many rows share a time; if the table has several series, such as stations,",
                  fmt::format("{} COLUMN", schema::kGroupByFlag)};
}

void Stages::prepare(const Share& train, Table& rows) const {
  if (!fitted_) return;
  take_logs(rows.span(), logged_);
  together(comm_, [&] { fill_censored(train, train.rows.begin, rows.span()); });
  if (fitted_->series)
    rows = in_order_of_time(std::move(rows), read_times(train, fitted_->time_style)).cells;
}

Stages::Input Stages::read_input(const Share& share) const {
  Input input{share};
  if (!fitted_ || !(fitted_->series || fitted_->censoring)) return input;
  Table rows;
  input.checksum = comm_.sum(together(comm_, [&] {
    if (fitted_->series) rows = Table(share.rows.size(), roles_.size());
    std::uint64_t checksum = 0;
    share.source.read_blocks(share.rows, [&](RowNumber first, TableSpan block) {
      take_logs(block, logged_);
      checksum += fill_censored(share, first, block);
      if (fitted_->series)
        std::ranges::copy(block.cells(), rows.span()[first - share.rows.begin].data());
    });
    return checksum;
  }));
  if (fitted_->series)
    add_estimates(in_order_of_time(std::move(rows), read_times(share, fitted_->time_style)), input);
  return input;
}

std::uint64_t Stages::fill_censored(const Share& share, RowNumber first, TableSpan rows) const {
  if (!fitted_->censoring) return 0;
  return LowValues{logged_, places_}.fill(fitted_->censoring.value(), share,
                                          numbers_in({first, first + rows.rows}), rows);
}

schema::Times Stages::read_times(const Share& share, std::optional<schema::TimeStyle> style) const {
  return schema::read_times(comm_, share.source.sheet(), share.source.time_columns(), share.rows,
                            style, share.tick);
}

series::TimedRows Stages::in_order_of_time(Table rows, schema::Times times) const {
  series::TimedRows sorted{std::move(rows), std::move(times.values)};
  series::sort_by_time(comm_, sorted, group_column(roles_));
  return sorted;
}

void Stages::add_estimates(const series::TimedRows& rows, Input& input) const {
  std::uint64_t checksum = 0;
  for (std::size_t i = 0; i < rows.times.size(); ++i)
    checksum += Random(std::bit_cast<std::uint64_t>(rows.times[i]), ~rows.numbers[i]).next();
  input.checksum += comm_.sum(checksum);
  input.estimates = fitted_->series.value().estimate(comm_, rows, places_, input.share.tick);
  input.estimates.move_to_fillers(comm_, input.share.offset + input.share.rows.begin);
}

void Stages::fit_method(std::optional<FittedImputer>& imputer, DonorIndex& index, Options options,
                        FitRequest request) {
  options.no_round |= fitted_ && options.strategy == Strategy::learned;
  if (unfinished_) {
    request.judge = [&](const learn::BlindModel& learned) {
      outage_ = unfinished_->finish(learned);
      unfinished_.reset();
    };
  }
  imputer.emplace(index, options, fitted_ ? roles_ : features_.roles, request);
  if (!outage_) return;
  outage_->column = places_[outage_->column];
  if (!std::ranges::binary_search(logged_, outage_->column)) return;
  for (auto& [time, truth, fill, line] : outage_->points) {
    for (double* value : {&truth, &fill, &line}) *value = is_gap(*value) ? kGap : from_log(*value);
  }
}

learn::ExpectedError Stages::expected_error(const Learned& learned,
                                            std::vector<std::uint64_t> gaps) const {
  for (const std::uint32_t j : features_.censored) gaps[j] = 0;
  learn::ExpectedError expected = learned.expected_error(gaps);
  if (fitted_ && fitted_->series) {
    std::vector<learn::ColumnError> errors = learned.model->errors;
    for (std::size_t j = 0; j < errors.size(); ++j)
      errors[j].of_fills = fitted_->series->errors_of_line[j];
    expected.error_of_interpolation = learned.expected_error(gaps, errors).error;
  }
  if (!features_.censored.empty() && std::ranges::max(gaps) == 0) expected.withhold();
  return expected;
}

double Stages::in_own_units(double value, std::uint32_t feature) const {
  return !is_gap(value) && std::ranges::binary_search(logged_, feature) ? from_log(value) : value;
}

double Stages::finished(double fill, std::uint32_t feature, bool is_draw) const {
  const Role role = features_.roles[feature];
  if (!is_number(role)) return fill;
  fill = in_own_units(fill, feature);
  const bool is_whole = options_.strategy == Strategy::learned && !options_.no_round &&
                        fitted_->is_whole[columns_[feature]] != 0;
  // To round such a fill to the nearest whole number could take it over its limit.
  if (std::ranges::binary_search(features_.censored, feature))
    return (role == Role::rounded || (is_whole && is_draw) ? std::floor(fill) : fill) + 0.0;
  return (role == Role::rounded || is_whole ? std::nearbyint(fill) : fill) + 0.0;
}

Tally Stages::fill(Filler& filler, const Input& input, RowNumber first, TableSpan block,
                   const GapMask& gaps, FillRequest request) const {
  if (fitted_)
    return fill_rows(filler, input, numbers_in({first, first + block.rows}), block, gaps,
                     std::move(request));
  request.number_of = [&](std::size_t row) { return input.share.offset + first + row; };
  return filler.fill(block, gaps, request);
}

Table Stages::prepared(const Input& input, std::span<const RowNumber> numbers, TableView rows,
                       const censoring::Pick& pick) const {
  Table copy = copy_of(rows);
  take_logs(copy.span(), logged_);
  if (fitted_ && fitted_->censoring)
    LowValues{logged_, places_}.fill(fitted_->censoring.value(), input.share, numbers, copy.span(),
                                     pick);
  return copy;
}

Tally Stages::fill_rows(Filler& filler, const Input& input, std::span<const RowNumber> numbers,
                        TableSpan block, const GapMask& gaps, FillRequest request) const {
  Table table = prepared(input, numbers, block);
  const TableSpan rows = table.span();
  const GapMask open(rows);
  GapMask for_method(gaps, {0, rows.rows});
  Tally tally;
  for (std::size_t i = 0; i < rows.rows && fitted_->censoring; ++i) {
    std::ranges::transform(gaps[i], open[i], for_method.edit(i).begin(), std::bit_and());
    tally.from_mean += bits::count(gaps[i]) - bits::count(for_method[i]);
  }
  request.number_of = [&](std::size_t row) { return input.share.offset + numbers[row]; };
  tally += filler.fill(rows, for_method, request);

  parallel_for(rows.rows, 8 * rows.columns, [&](std::size_t i) {
    if (fitted_->series && filler.model() != nullptr && bits::any(for_method[i])) {
      blend_with_series(input.estimates.of(request.number_of(i)), open[i], *filler.model(), rows[i],
                        request.forecasts.empty() ? nullptr : &request.forecasts[i]);
    }
    for (const std::size_t j : bits::Members(gaps[i])) {
      if (!is_gap(rows[i][j])) block[i][j] = finished(rows[i][j], static_cast<std::uint32_t>(j));
    }
  });
  return tally;
}

void Stages::blend_with_series(series::Estimates::Row estimates, std::span<const bits::Word> open,
                               const learn::Model& learned, std::span<double> row,
                               learn::RowForecast* forecast) const {
  const series::Model& model = fitted_->series.value();
  const bool is_empty = estimates.gaps() == row.size() - (group_column(roles_) ? 1 : 0);
  if (forecast != nullptr) forecast->time = estimates.time() / model.step;
  std::size_t place = 0;
  for (const std::size_t j : bits::Members(open)) {
    const std::uint32_t column = columns_[j];
    const series::Estimate estimate = estimates[place++];
    const double by_row = is_empty && !is_gap(estimate.value) ? kGap : row[j];
    row[j] = model.fill(column, estimate, by_row);
    if (learn::Forecast* gap = forecast != nullptr ? forecast->find(column) : nullptr) {
      model.uncertainty[column].revise(*gap, learned.encoding[column], estimate, by_row,
                                       model.blends[column][estimate.kind], row[j]);
    }
  }
}

Tally Stages::fill(const FittedImputer& imputer, const Input& input, TableSpan rows,
                   const GapMask& gaps, const OnProgress& on_progress,
                   const FillBlock& fill_block) const {
  if (!fitted_ && !fill_block) return imputer.fill(rows, gaps, on_progress).tally;
  Tally tally;
  const auto work = [&](Filler& filler) {
    for (Range rest{0, rows.rows}; !rest.empty();) {
      const Range some = rest.take(fit_count(64 * kMiB, (rows.columns + 1) * sizeof(double)));
      const RowNumber first = input.share.rows.begin + some.begin;
      const TableSpan block = rows.slice(some.begin, some.size());
      tally += fill_block ? fill_block(filler, first, block, {gaps, some})
                          : fill(filler, input, first, block, {gaps, some});
    }
  };
  imputer.fill_blocks(on_progress, work, {.most_gaps = count_gaps(rows.cells())});
  return tally;
}

Table Stages::fill_sample(const FittedImputer& imputer, const Input& input, TableView rows,
                          std::span<const RowNumber> numbers) const {
  std::vector<std::uint32_t> order = numbers_below(rows.rows);
  std::ranges::sort(order, {}, [&](std::uint32_t i) { return numbers[i]; });
  const Share& share = input.share;
  std::vector<RowNumber> own;
  std::vector<double> cells;
  for (const std::uint32_t i : order) {
    if (!share.rows.holds(numbers[i] - share.offset)) continue;
    own.push_back(numbers[i] - share.offset);
    std::ranges::copy(rows[i], std::back_inserter(cells));
  }
  const TableSpan part{cells.data(), own.size(), rows.columns};
  imputer.fill_blocks([&](RowNumber /*done*/) { share.tick(); },
                      [&](Filler& filler) { fill_rows(filler, input, own, part, GapMask(part)); },
                      {.most_gaps = count_gaps(cells)});
  cells = comm_.concatenate(std::span<const double>(cells));
  Table filled(rows.rows, rows.columns);
  for (std::size_t i = 0; i < order.size(); ++i)
    std::copy_n(&cells[i * rows.columns], rows.columns, filled.span()[order[i]].begin());
  return filled;
}

void Stages::adapt(tune::Task& task, const Input& input) const {
  if (!fitted_) return;
  task.roles = roles_;
  task.prefilled = features_.censored;
  task.read_input = [&input](const tune::VisitBlock& visit) {
    input.share.source.read_blocks(input.share.rows, [&](RowNumber first, TableView block) {
      visit(input.share.offset + first, block);
    });
  };
  task.fill_sample = [this, &input](const FittedImputer& imputer, const tune::Sample& sample) {
    return fill_sample(imputer, input, sample.cells.view(), sample.numbers);
  };
}

void Stages::annotate(tune::Evaluation& evaluation, const Learned* learned) const {
  evaluation.is_withheld = !features_.censored.empty();
  if (learned != nullptr)
    evaluation.error_of_interpolation =
        expected_error(*learned, evaluation.gaps).error_of_interpolation;
}

}  // namespace kinfill::model
