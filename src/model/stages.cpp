#include "model/stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/select.hpp"
#include "kinfill/error.hpp"
#include "method/option_table.hpp"
#include "model/logarithms.hpp"
#include "schema/times.hpp"
#include "stats/elementary.hpp"

namespace kinfill::model {
namespace {

std::vector<RowNumber> numbers_in(Range rows) {
  std::vector<RowNumber> numbers(rows.size());
  std::iota(numbers.begin(), numbers.end(), rows.begin);
  return numbers;
}

std::uint64_t checksum_at(double value, std::uint64_t place) {
  return is_gap(value) ? 0 : Random(std::bit_cast<std::uint64_t>(value), place).next();
}

std::uint64_t rows_at_once(std::size_t columns) {
  return fit_count(8 * kMiB, (columns + 1) * sizeof(double));
}

}  // namespace

Share::Share(const Collectives& comm, const schema::Source& table, Range own_rows, io::Tick on_tick)
    : source(table), rows(own_rows), offset(own_rows.size()), tick(std::move(on_tick)) {
  comm.sum_below({&offset, 1});
  offset -= rows.begin;
}

void Stages::check(const schema::Source& input, Strategy method) {
  if (input.time_columns().empty()) return;
  if (method != Strategy::learned)
    throw InputError(fmt::format("--time does not go with the method '{}'", name_of(method)));
  if (input.columns() > series::Model::kMostColumns) {
    throw InputError(fmt::format("--time takes up to {} columns, and there are {}",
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
      roles_(features.roles),
      fitted_(std::move(saved)) {
  if (options.strategy == Strategy::constant) logged_.clear();  // It is in the columns' own units.
  if (fitted_) set_up(train_places);
}

void Stages::set_up(std::span<const std::uint32_t> train_places) {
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
  if (!features_.censored.empty()) fitted->censoring = fit_censoring(train, rows.view(), profile);
  input.checksum =
      comm_.sum(together(comm_, [&] { return fill_censored(train, train.rows, rows.span()); }));
  if (!train.source.time_columns().empty()) {
    series::TimedRows sorted = in_order_of_time(train, std::move(rows));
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

void Stages::prepare(const Share& train, Table& rows) const {
  if (!fitted_) return;
  take_logs(rows.span(), logged_);
  together(comm_, [&] { fill_censored(train, train.rows, rows.span()); });
  if (fitted_->series) rows = in_order_of_time(train, std::move(rows)).cells;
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
      checksum += fill_censored(share, {first, first + block.rows}, block);
      if (fitted_->series)
        std::ranges::copy(block.cells(), rows.span()[first - share.rows.begin].data());
    });
    return checksum;
  }));
  if (fitted_->series) add_estimates(in_order_of_time(share, std::move(rows)), input);
  return input;
}

Table Stages::read_limits(const Share& share, std::span<const RowNumber> numbers) const {
  const schema::Source& source = share.source;
  const std::span<const std::uint32_t> censored = features_.censored;
  std::vector<std::uint32_t> columns;
  for (const std::uint32_t j : censored) columns.push_back(source.sheet_columns()[j]);
  Table limits(numbers.size(), roles_.size());
  std::ranges::fill(limits.span().cells(), kGap);
  for (std::size_t i = 0; i < numbers.size();) {
    share.tick();
    const RowNumber first = numbers[i];
    const auto past = std::ranges::lower_bound(numbers, first + rows_at_once(columns.size()));
    Table block(*std::prev(past) + 1 - first, columns.size());
    source.sheet().read_limits(first, columns, block.span());
    for (; i < static_cast<std::size_t>(past - numbers.begin()); ++i) {
      for (std::size_t c = 0; c < censored.size(); ++c)
        limits.span()[i][censored[c]] = block.view()[numbers[i] - first][c];
    }
  }
  take_logs(limits.span(), logged_);
  return limits;
}

censoring::Model Stages::fit_censoring(const Share& train, TableView rows,
                                       const Profile& profile) const {
  const std::size_t count = std::min(profile.rows(), censoring::Model::sample_rows(rows.columns));
  std::vector<RowNumber> numbers;
  for (std::size_t i = 0; i < count; ++i) {
    const RowNumber number = sample_place(i, count, profile.rows()) - train.offset;
    if (train.rows.holds(number)) numbers.push_back(number);
  }
  const Table limits = together(comm_, [&] { return read_limits(train, numbers); });
  std::array<std::vector<double>, 2> sample;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    for (const std::uint32_t j : places_) {
      sample[0].push_back(rows[numbers[i] - train.rows.begin][j]);
      sample[1].push_back(limits.view()[i][j]);
    }
  }
  for (std::vector<double>& cells : sample)
    cells = comm_.concatenate(std::span<const double>(cells));

  std::vector<std::uint32_t> usable;
  std::vector<censoring::Column> columns;
  for (const std::uint32_t j : places_) {
    if (is_number(roles_[j]) && profile[j].observed > 0) usable.push_back(columns_[j]);
    const bool is_logged = std::ranges::binary_search(logged_, j);
    const double lowest = profile[j].lowest;
    columns.push_back({std::ranges::binary_search(features_.censored, j), !is_logged && lowest > 0,
                       is_logged && profile[j].observed > 0 ? elementary::log(lowest) : lowest});
  }
  return {comm_,
          {sample[0].data(), count, rows.columns},
          {sample[1].data(), count, rows.columns},
          usable,
          columns};
}

std::uint64_t Stages::fill_censored(const Share& share, Range numbers, TableSpan rows) const {
  std::uint64_t checksum = 0;
  for (Range rest = numbers; fitted_->censoring && !rest.empty();) {
    const Range some = rest.take(rows_at_once(rows.columns));
    const Table limits = read_limits(share, numbers_in(some));
    fitted_->censoring->fill(rows.slice(some.begin - numbers.begin, some.size()), limits.view(),
                             places_);
    std::uint64_t place = (share.offset + some.begin) * rows.columns;
    for (const double limit : limits.view().cells()) checksum += checksum_at(limit, place++);
  }
  return checksum;
}

series::TimedRows Stages::in_order_of_time(const Share& share, Table rows) const {
  series::TimedRows sorted{
      std::move(rows), schema::read_times(comm_, share.source.sheet(), share.source.time_columns(),
                                          share.rows, share.tick)};
  series::sort_by_time(comm_, sorted, group_column(roles_));
  return sorted;
}

void Stages::add_estimates(const series::TimedRows& rows, Input& input) const {
  std::uint64_t checksum = 0;
  for (std::size_t i = 0; i < rows.times.size(); ++i)
    checksum += checksum_at(rows.times[i], ~rows.numbers[i]);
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
  imputer.emplace(index, options, roles_, request);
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
    std::vector<std::uint64_t> in_order;
    for (std::size_t j = 0; j < errors.size(); ++j) {
      errors[j].of_fills = fitted_->series->errors_of_line[j];
      in_order.push_back(gaps[places_[j]]);
    }
    expected.error_of_interpolation =
        learn::ExpectedError(learned.model->encoding, errors, in_order).error;
  }
  if (!features_.censored.empty() && std::ranges::max(gaps) == 0) expected.withhold();
  return expected;
}

double Stages::finished(double fill, std::uint32_t feature) const {
  const Role role = features_.roles[feature];
  if (!is_number(role)) return fill;
  if (std::ranges::binary_search(logged_, feature)) fill = from_log(fill);
  // A whole number below the lowest that can be measured may well be no value at all.
  const bool rounds_whole = options_.strategy == Strategy::learned && !options_.no_round &&
                            !std::ranges::binary_search(features_.censored, feature);
  const bool rounds =
      role == Role::rounded || (rounds_whole && fitted_->is_whole[columns_[feature]] != 0);
  return (rounds ? std::nearbyint(fill) : fill) + 0.0;
}

Tally Stages::fill(Filler& filler, const Input& input, RowNumber first, TableSpan block,
                   const GapMask& gaps) const {
  return fill_rows(filler, input, numbers_in({first, first + block.rows}), block, gaps);
}

Tally Stages::fill_rows(Filler& filler, const Input& input, std::span<const RowNumber> numbers,
                        TableSpan block, const GapMask& gaps) const {
  Table prepared = copy_of(block);
  const TableSpan rows = prepared.span();
  take_logs(rows, logged_);
  for (Range rest{0, fitted_->censoring ? rows.rows : 0}; !rest.empty();) {
    const Range some = rest.take(rows_at_once(rows.columns));
    const Table limits = read_limits(input.share, numbers.subspan(some.begin, some.size()));
    fitted_->censoring.value().fill(rows.slice(some.begin, some.size()), limits.view(), places_);
  }
  const GapMask open(rows);
  GapMask for_method(gaps, {0, rows.rows});
  Tally tally;
  for (std::size_t i = 0; i < rows.rows && fitted_->censoring; ++i) {
    std::ranges::transform(gaps[i], open[i], for_method.edit(i).begin(), std::bit_and());
    tally.from_mean += bits::count(gaps[i]) - bits::count(for_method[i]);
  }
  tally += filler.fill(rows, for_method);

  const std::size_t compared = rows.columns - (group_column(roles_) ? 1 : 0);
  const series::Model* in_time =
      fitted_->series && filler.is_learned() ? &*fitted_->series : nullptr;
  parallel_for(rows.rows, 8 * rows.columns, [&](std::size_t i) {
    if (in_time != nullptr && bits::any(for_method[i])) {
      const series::Estimates::Row estimates = input.estimates.of(input.share.offset + numbers[i]);
      const bool is_empty = estimates.gaps() == compared;
      std::size_t place = 0;
      for (const std::size_t j : bits::Members(open[i])) {
        const series::Estimate estimate = estimates[place++];
        rows[i][j] = in_time->fill(columns_[j], estimate,
                                   is_empty && !is_gap(estimate.value) ? kGap : rows[i][j]);
      }
    }
    for (const std::size_t j : bits::Members(gaps[i])) {
      if (!is_gap(rows[i][j])) block[i][j] = finished(rows[i][j], static_cast<std::uint32_t>(j));
    }
  });
  return tally;
}

Tally Stages::fill(const FittedImputer& imputer, const Input& input, TableSpan rows,
                   const GapMask& gaps, const OnProgress& on_progress) const {
  if (!fitted_) return imputer.fill(rows, gaps, on_progress).tally;
  Tally tally;
  const auto work = [&](Filler& filler) {
    for (Range rest{0, rows.rows}; !rest.empty();) {
      const Range some = rest.take(8 * rows_at_once(rows.columns));
      tally += fill(filler, input, input.share.rows.begin + some.begin,
                    rows.slice(some.begin, some.size()), {gaps, some});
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
