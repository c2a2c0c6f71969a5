#include "series/trials.hpp"

#include <algorithm>

namespace kinfill::series {

Trials::Trials(const Sample& sample, const learn::ColumnGaps& gaps,
               std::span<const std::uint32_t> hideable, std::uint32_t column)
    : timeline_(sample.timeline()),
      gaps_(gaps),
      hideable_(hideable),
      column_(column),
      observing_(timeline_.rows_observing(column)) {
  for (LocalRow row = 0; row < timeline_.size(); ++row) {
    if (gaps.has(row, column) && !Neighbours(timeline_, observing_, {row, row + 1}).empty())
      lacking_.push_back(row);
  }
}

Range Trials::run_around(LocalRow row, std::size_t before, std::size_t after) const {
  const Range series = timeline_.series_of(row);
  return {row - std::min(before, row - series.begin), std::min(row + 1 + after, series.end)};
}

learn::Trial Trials::like_real(LocalRow row, Random& random) const {
  learn::Trial trial{.row = row, .hidden = {column_}, .scored = {column_}, .run = {row, row + 1}};
  if (lacking_.empty()) return trial;
  const LocalRow real = lacking_[random.next() % lacking_.size()];
  const auto [before, after] = Neighbours(timeline_, observing_, {real, real + 1});
  // A real gap with no value on one side has none however far one looks.
  trial.run = run_around(row, before.empty() ? timeline_.size() : real - before.back() - 1,
                         after.empty() ? timeline_.size() : after.front() - real - 1);
  // Where gaps are scattered, the row's own neighbours have their share of them, and must not be
  // left to make a short run longer.
  const Range series = timeline_.series_of(row);
  const bool grows = (trial.run.begin > series.begin && gaps_.has(trial.run.begin - 1, column_)) ||
                     (trial.run.end < series.end && gaps_.has(trial.run.end, column_));
  constexpr std::size_t kShortRun = 8;
  if (grows && trial.run.size() < kShortRun) return {};
  for (const std::uint32_t j : hideable_) {
    if (j != column_ && gaps_.has(real, j) && gaps_.goes_with(column_, j, random))
      trial.hidden.push_back(j);
  }
  std::ranges::sort(trial.hidden);
  return trial;
}

learn::Trial Trials::of_any_kind(LocalRow row, Random& random) const {
  const auto one_of = [&](const auto& choices) { return choices[random.next() % choices.size()]; };
  // In rows, to the nearer value and to the farther.
  constexpr auto kNear =
      std::to_array<Range>({{1, 2}, {1, 2}, {2, 4}, {4, 13}, {13, 73}, {73, 400}});
  constexpr auto kTimesAsFar = std::to_array<std::size_t>({0, 2, 2, 2, 12, 40});
  const Range band = one_of(kNear);
  const std::size_t near = band.at(random.uniform());
  const std::size_t most = near * one_of(kTimesAsFar);
  const std::size_t far = near + random.next() % (most + 1);
  const Range run = random.next() % 2 == 0 ? run_around(row, near - 1, far - 1)
                                           : run_around(row, far - 1, near - 1);
  learn::Trial trial{.row = row, .scored = {column_}, .run = run};
  constexpr std::array kSharesHidden{0.0, 0.0, 0.0, 0.2, 0.5, 1.0, 1.0};
  const double share = one_of(kSharesHidden);
  for (const std::uint32_t j : hideable_) {
    if (j == column_ || (share > 0 && random.uniform() < share)) trial.hidden.push_back(j);
  }
  return trial;
}

}  // namespace kinfill::series
