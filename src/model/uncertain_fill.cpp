#include "model/uncertain_fill.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/select.hpp"
#include "draw/sampler.hpp"
#include "draw/tilt.hpp"
#include "kinfill/error.hpp"

namespace kinfill::model {
namespace {

/// Takes as many rows as there is room to keep forecasts for.
Range take_rows(Range& rest, const GapMask& gaps, const learn::Model& model) {
  bool has_donors = model.mixtures.empty();
  for (std::size_t j = 0; j < model.encoding.columns(); ++j)
    has_donors |= model.encoding[j].role == Role::category || model.encoding[j].warp.has_heaps();
  const std::size_t options = has_donors ? 2 * learn::kDonors : 0;
  const std::size_t per_gap = sizeof(learn::Forecast) + options * sizeof(learn::Forecast::Option);
  std::uint64_t bytes = 0;
  std::size_t count = 0;
  while (count < rest.size() && bytes < UncertainFill::kBytes)
    bytes += sizeof(learn::RowForecast) + per_gap * bits::count(gaps[rest.begin + count++]);
  return rest.take(count);
}

/// Some rows, with the forecasts of their gaps.
class ForecastRows {
 public:
  ForecastRows(const UncertainFill& job, RowNumber first, TableView rows, GapMask gaps)
      : job_(job),
        learned_(*job.imputer.learned()),
        model_(*learned_.model),
        first_(first),
        numbers_(numbers_in({first, first + rows.rows})),
        given_(copy_of(rows)),
        gaps_(std::move(gaps)),
        forecasts_(rows.rows) {}

  [[nodiscard]] const GapMask& gaps() const { return gaps_; }

  Tally fill(Filler& filler, TableSpan rows, const Audit& audit) {
    const Tally tally = job_.stages.fill(filler, job_.input, first_, rows, gaps_,
                                         {.audit = audit, .forecasts = forecasts_});
    parallel_for(job_.ensemble != nullptr ? rows.rows : 0, 64 * rows.columns, [&](std::size_t i) {
      std::ranges::for_each(forecasts_[i].gaps, draw::tilt_donors);
    });
    return tally;
  }

  [[nodiscard]] Table draw(std::size_t number) const {
    Table drawn = prepared({.seed = job_.ensemble->seeds[number] + 1});
    const TableSpan rows = drawn.span();
    const std::span<const std::uint32_t> places = learned_.places;
    parallel_pieces(rows.rows, fit_count(1 << 11, rows.columns), [&](Range some) {
      draw::Sampler sampler(model_, learned_.kernels, *job_.ensemble, number);
      std::vector<double> row(rows.columns);
      for (std::size_t i = some.begin; i < some.end; ++i) {
        if (!bits::any(gaps_[i])) continue;
        for (std::size_t j = 0; j < row.size(); ++j) row[j] = rows[i][places[j]];
        sampler.fill(row, job_.input.share.offset + numbers_[i], forecasts_[i]);
        for (std::size_t j = 0; j < row.size(); ++j) {
          if (bits::test(gaps_[i].data(), places[j])) rows[i][places[j]] = finished(row[j], j);
        }
      }
    });
    return drawn;
  }

  /// The low ends or the high ones.
  [[nodiscard]] Table bounds(TableView fills, bool is_high) const {
    Table table = prepared({.quantile = is_high ? 0.95 : 0.05});
    const TableSpan ends = table.span();
    parallel_for(ends.rows, 8 * ends.columns, [&](std::size_t i) {
      for (const learn::Forecast& gap : forecasts_[i].gaps) {
        const learn::Margin& margin = model_.encoding[gap.column];
        const std::uint32_t j = learned_.places[gap.column];
        ends[i][j] = is_number(margin.role) ? gap.interval(margin.warp)[is_high ? 1 : 0]
                                            : gap.chance_of(category_level(fills[i][j]));
      }
      for (const std::size_t j : bits::Members(gaps_[i])) {
        double& end = ends[i][j];
        if (is_number(job_.imputer.method().roles[j])) {
          end = job_.stages.in_own_units(end, static_cast<std::uint32_t>(j));
          end = (is_high ? std::fmax(end, fills[i][j]) : std::fmin(end, fills[i][j])) + 0.0;
        } else {
          end = is_high || is_gap(fills[i][j]) ? kGap : std::fmin(end, 1);
        }
      }
    });
    return table;
  }

 private:
  /// The rows as the method sees them.
  [[nodiscard]] Table prepared(const censoring::Pick& pick) const {
    return job_.stages.prepared(job_.input, numbers_, given_.view(), pick);
  }

  /// A column that does not vary has no forecasts, and no choice of values.
  [[nodiscard]] double finished(double value, std::size_t column) const {
    const learn::Margin& margin = model_.encoding[column];
    const Method& method = job_.imputer.method();
    const std::uint32_t place = learned_.places[column];
    if (is_gap(value)) value = method.fallback.at(SIZE_MAX, place);
    if (is_gap(value)) return value;
    return job_.stages.fitted() ? job_.stages.finished(value, place, true)
                                : learn::finished(value, margin, method.options);
  }

  const UncertainFill& job_;
  const Learned& learned_;
  const learn::Model& model_;
  RowNumber first_;
  std::vector<RowNumber> numbers_;  ///< In the input's source.
  Table given_;
  GapMask gaps_;
  std::vector<learn::RowForecast> forecasts_;
};

}  // namespace

void UncertainFill::check(Strategy method, const learn::Model* learned) {
  if (method != Strategy::learned) {
    throw InputError(fmt::format("only the learned method gives draws and intervals, and not '{}'",
                                 name_of(method)));
  }
  if (learned != nullptr && learned->calibration.empty())
    throw InputError(
        "this model's format has nothing to make draws or intervals from; fit it again");
}

Tally UncertainFill::operator()(Filler& filler, RowNumber first, TableSpan block,
                                const GapMask& gaps, const Audit& audit) const {
  Tally tally;
  for (Range rest{0, block.rows}; !rest.empty();) {
    const Range some = take_rows(rest, gaps, *imputer.learned()->model);
    const TableSpan fills = block.slice(some.begin, some.size());
    ForecastRows rows(*this, first + some.begin, fills, {gaps, some});
    tally += rows.fill(filler, fills, for_rows_from(some.begin, audit));
    if (take_intervals)
      take_intervals(first + some.begin, rows.gaps(),
                     {fills, rows.bounds(fills, false).view(), rows.bounds(fills, true).view()});
    for (std::size_t number = 0; ensemble != nullptr && number < ensemble->seeds.size(); ++number) {
      filler.attend();
      take_draw(number, first + some.begin, rows.gaps(), rows.draw(number).span());
    }
  }
  return tally;
}

}  // namespace kinfill::model
