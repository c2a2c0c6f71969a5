#include "schema/times.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "kinfill/error.hpp"
#include "kinfill/options.hpp"
#include "schema/dates.hpp"
#include "schema/names.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::schema {
namespace {

/// A way to read a row's cells: twice a spelling's number, plus 1 if the date is in the second.
using Reading = std::size_t;
using Readings = bits::Word;
constexpr std::size_t kReadings = 2 * kTimeSpellings;
static_assert(kReadings <= bits::kPerWord);

Readings readings_for(std::size_t columns) {
  constexpr Readings kAll = (Readings{1} << kReadings) - 1;
  return columns == 1 ? kAll / 3 : kAll;
}

/// NaN if the cells cannot be read so.
double time_in(std::span<const std::string> cells, Reading reading) {
  if (cells.size() == 1) return parse_time(cells[0], reading / 2).value_or(kGap);
  const std::string& date = cells[reading % 2];
  const std::string& clock = cells[1 - reading % 2];
  if (date.empty() || clock.empty() || reading < 4) return kGap;
  return parse_time(date + " " + clock, reading / 2).value_or(kGap);
}

[[noreturn]] void refuse_time(const io::Sheet& sheet, io::ColumnNumbers columns, RowNumber row) {
  std::string text;
  for (const std::string& cell : sheet.read_text({row, row + 1}, columns, io::Wording::as_is))
    text += (text.empty() ? "" : " ") + cell;
  throw InputError(fmt::format(
      "{}: {}: {} in {} is not a time; every row needs a number, or a date such as 2004-03-10 "
      "18:00, and all must be written alike",
      sheet.label(), sheet.place_of(row), io::cite(text), mention(names_of(sheet), columns)));
}

/// What the rows so far show of the ways to read them.
struct Survey {
  Readings failed = 0;
  /// For each reading, the latest time and the earliest, inverted, as ordinals; and a checksum.
  std::array<std::array<std::uint64_t, 2>, kReadings> extremes{};
  std::array<std::uint64_t, kReadings> checksums{};

  static std::uint64_t checksum_of(double time) { return Random(to_ordinal(time), 0).next(); }
  void add(Reading reading, double time) {
    extremes[reading] = {std::max(extremes[reading][0], to_ordinal(time)),
                         std::max(extremes[reading][1], ~to_ordinal(time))};
    checksums[reading] += checksum_of(time);
  }
  void merge(const Survey& other) {
    failed |= other.failed;
    for (Reading r = 0; r < kReadings; ++r) {
      for (const std::size_t end : {0, 1})
        extremes[r][end] = std::max(extremes[r][end], other.extremes[r][end]);
      checksums[r] += other.checksums[r];
    }
  }
  [[nodiscard]] double span_of(Reading r) const {
    return from_ordinal(extremes[r][0]) - from_ordinal(~extremes[r][1]);
  }
};

/// Tries each of `readings` on the rows, until it fails. `times` get the last one that each allows.
Survey survey_texts(const io::Sheet& sheet, io::ColumnNumbers columns, Range rows,
                    Readings readings, std::span<double> times, const io::Tick& tick) {
  Survey all{.failed = ~readings};
  for (Range rest = rows; !rest.empty();) {
    tick();
    const Range some = sheet.take_text_rows(rest, columns.size());
    const std::vector<std::string> texts = sheet.read_text(some, columns, io::Wording::as_is);
    const auto survey_part = [&](Range part, Survey& survey) {
      for (std::size_t i = part.begin; i < part.end; ++i) {
        const Readings open = ~survey.failed;
        for (const Reading reading : bits::Members({&open, 1})) {
          const double time =
              time_in(std::span(texts).subspan(i * columns.size(), columns.size()), reading);
          if (std::isfinite(time)) {
            survey.add(reading, times[some.begin - rows.begin + i] = time);
          } else {
            survey.failed |= Readings{1} << reading;
          }
        }
        if (~survey.failed == 0) return i;
      }
      return part.end;
    };
    const Readings failed_before = all.failed;
    std::mutex merging;
    parallel_pieces(some.size(), 4096, [&](Range part) {
      Survey survey{.failed = failed_before};
      survey_part(part, survey);
      const std::scoped_lock lock(merging);
      all.merge(survey);
    });
    if (~all.failed != 0) continue;
    Survey in_order{.failed = failed_before};
    refuse_time(sheet, columns, some.begin + survey_part({0, some.size()}, in_order));
  }
  return all;
}

/// Throws InputError unless the readings that fit every row agree, or one is clearly meant.
Reading choose_reading(const Survey& survey, const std::string& subject,
                       std::optional<TimeStyle> of_training) {
  const Readings open = ~survey.failed;
  std::vector<Reading> readings;
  for (const Reading reading : bits::Members({&open, 1})) {
    if (of_training && reading / 2 == of_training->spelling) return reading;
    readings.push_back(reading);
  }
  if (readings.empty()) throw InputError(subject + " are not all written in the same way");
  // Any date such as 10/03/04 can be read from the wrong end, but the days then become years. Few
  // files put such a year first, so that needs more evidence.
  const auto has_year_first = [](Reading reading) {
    return time_format(reading / 2).starts_with("%y");
  };
  const auto is_far_fetched = [&, all = readings](Reading reading) {
    return std::ranges::any_of(all, [&](Reading other) {
      return has_year_first(other) != has_year_first(reading) &&
             (has_year_first(other) ? 8 : 2) * survey.span_of(other) < survey.span_of(reading);
    });
  };
  std::erase_if(readings, is_far_fetched);
  constexpr std::string_view kRemedy = "; write them as in 2004-03-10";
  for (const Reading reading : readings) {
    if (survey.checksums[reading] != survey.checksums[readings.front()])
      throw InputError(
          fmt::format("{} do not show which is the day and which the month{}", subject, kRemedy));
  }
  // 68 is read as 2068, and 69 as 1969.
  constexpr double kNinetyYears = 90 * 365.25 * 86400;
  if (time_format(readings.front() / 2).find("%y") != std::string_view::npos &&
      survey.span_of(readings.front()) > kNinetyYears)
    throw InputError(fmt::format("{} do not show their century{}", subject, kRemedy));
  return readings.front();
}

/// Collective on `comm`.
TimeStyle read_texts(const Collectives& comm, const io::Sheet& sheet, io::ColumnNumbers columns,
                     Range rows, std::optional<TimeStyle> of_training, std::span<double> times,
                     const io::Tick& tick) {
  const Survey own = together(comm, [&] {
    return survey_texts(sheet, columns, rows, readings_for(columns.size()), times, tick);
  });
  Survey all;
  for (const Survey& each : comm.concatenate(std::span(&own, 1))) all.merge(each);
  return together(comm, [&] {
    const Reading chosen = choose_reading(
        all, fmt::format("{}: the dates in {}", sheet.label(), mention(names_of(sheet), columns)),
        of_training);
    std::uint64_t checksum = 0;
    for (const double time : times) checksum += Survey::checksum_of(time);
    if (checksum != own.checksums[chosen])
      static_cast<void>(survey_texts(sheet, columns, rows, Readings{1} << chosen, times, tick));
    return TimeStyle{chosen >= 2 ? 1U : 0U, static_cast<std::uint32_t>(chosen / 2)};
  });
}

void read_numbers(const io::Sheet& sheet, io::ColumnNumbers column, Range rows,
                  std::span<double> times) {
  sheet.check_readable(column[0]);
  if (sheet.columns()[column[0]].mixed) throw InputError(sheet.objection_to(column[0]).finding);
  sheet.read(rows.begin, column, {times.data(), times.size(), 1});
  const auto bad =
      std::ranges::find_if_not(times, [](double time) { return std::abs(time) <= kMaxMagnitude; });
  if (bad != times.end())
    refuse_time(sheet, column, rows.begin + static_cast<RowNumber>(bad - times.begin()));
}

}  // namespace

Times read_times(const Collectives& comm, const io::Sheet& sheet, io::ColumnNumbers columns,
                 Range rows, std::optional<TimeStyle> of_training, const io::Tick& tick) {
  const io::Column& first = sheet.columns()[columns[0]];
  Times times = together(comm, [&] {
    for (const std::uint32_t j : columns) {
      const io::Column& column = sheet.columns()[j];
      if (column.kind != io::Kind::other || (column.holds_times && columns.size() == 1)) continue;
      throw InputError(
          fmt::format("{}: column {} {}", sheet.label(), io::cite(sheet.name_of(j)),
                      column.holds_times
                          ? "holds whole dates and times, so it must give the time alone"
                          : "holds neither numbers, text nor dates, so it cannot give the time"));
    }
    return Times{Buffer<double>(rows.size()), {first.holds_times ? 1U : 0U}};
  });
  const std::span values = times.values.span();
  const bool has_numbers = first.kind == io::Kind::number || first.holds_times;
  if (comm.min(columns.size() == 1 && has_numbers ? 1 : 0) == 1) {
    together(comm, [&] { read_numbers(sheet, columns, rows, values); });
  } else {
    times.style = read_texts(comm, sheet, columns, rows, of_training, values, tick);
  }

  const auto is_date = [](double time) { return date_in_digits(time).has_value(); };
  const bool may_be_digits =
      times.style.are_dates == 0 && (!of_training || of_training->are_dates != 0);
  if (comm.min(may_be_digits && std::ranges::all_of(values, is_date) ? 1 : 0) == 1) {
    for (double& time : values) time = date_in_digits(time).value_or(time);
    times.style.are_dates = 1;
  }
  together(comm, [&] {
    if (!of_training || rows.empty() || of_training->are_dates == times.style.are_dates) return;
    constexpr std::array kKinds{"plain numbers", "dates"};
    throw InputError(fmt::format("{}: the times are {}, but the training table's are {}",
                                 sheet.label(), kKinds.at(times.style.are_dates),
                                 kKinds.at(1 - times.style.are_dates)));
  });
  return times;
}

std::vector<std::uint32_t> find_time_columns(const io::Sheet& sheet) {
  constexpr std::uint32_t kMostLookedAt = 64;
  constexpr auto kNames =
      std::to_array<std::string_view>({"date", "time", "datetime", "timestamp", "day"});
  const auto is_time = [&](io::ColumnNumbers columns) {
    const auto is_other = [&](std::uint32_t j) {
      return sheet.columns()[j].kind == io::Kind::other;
    };
    if (sheet.rows() == 0 || std::ranges::any_of(columns, is_other)) return false;
    const std::vector<std::string> cells = sheet.read_text({0, 1}, columns, io::Wording::as_is);
    for (Reading reading = 4; reading < kReadings; ++reading) {
      if (!is_gap(time_in(cells, reading))) return true;
    }
    return false;
  };
  const std::size_t count = std::min<std::size_t>(sheet.columns().size(), kMostLookedAt);
  for (std::uint32_t j = 0; j < count; ++j) {
    const io::Column& column = sheet.columns()[j];
    const bool is_text = column.kind == io::Kind::text || column.kind == io::Kind::label;
    if (is_text && j + 1 < count && sheet.columns()[j + 1].kind == io::Kind::text &&
        is_time(std::array{j, j + 1}))
      return {j, j + 1};
    if (is_text ? is_time({&j, 1})
                : column.holds_times || std::ranges::count(kNames, lowered(column.name)) > 0)
      return {j};
  }
  return {};
}

}  // namespace kinfill::schema
