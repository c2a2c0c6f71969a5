#include "series/sample.hpp"

#include <algorithm>

#include "core/select.hpp"

namespace kinfill::series {

Sample::Sample(const Collectives& comm, const TimedRows& own, std::span<const std::uint32_t> places,
               std::optional<std::uint32_t> group) {
  constexpr std::size_t kMostRows = 1 << 17;
  constexpr std::size_t kLongest = 2048;
  const TableView rows = own.cells.view();
  const RowNumber total = comm.sum(RowNumber{rows.rows});
  RowNumber first = rows.rows;
  comm.sum_below({&first, 1});
  const std::size_t room = std::min(kMostRows, fit_count(kMostCells, rows.columns));
  length_ = total <= room ? total : std::min(kLongest, room / 4);
  const std::size_t stretches = total <= room ? 1 : room / length_;

  std::vector<double> cells;
  std::vector<double> times;
  std::vector<LocalRow> starts;
  for (std::size_t s = 0; s < stretches; ++s) {
    const Range part = Range{0, total}.part(s, stretches);
    const RowNumber begin = part.begin + Random(0, s).next() % (part.size() - length_ + 1);
    firsts_.push_back(begin);
    starts.push_back(static_cast<LocalRow>(s * length_));
    const RowNumber end = std::min(begin + length_, first + rows.rows);
    for (RowNumber row = std::max(begin, first); row < end; ++row) {
      for (const std::uint32_t place : places) cells.push_back(rows[row - first][place]);
      times.push_back(own.times[row - first]);
    }
  }
  times_ = comm.concatenate(std::span<const double>(times));
  cells = comm.concatenate(std::span<const double>(cells));
  cells_ = copy_of({cells.data(), times_.size(), rows.columns});
  timeline_.emplace(cells_.view(), times_, starts, group);
  step_ = median_step();
}

bool Sample::repeats_times() const {
  std::size_t repeats = 0;
  for (std::size_t row = 1; row < times_.size(); ++row)
    repeats += times_[row] == times_[row - 1] ? 1 : 0;
  return 5 * repeats > 2 * times_.size();
}

double Sample::median_step() const {
  std::vector<double> steps;
  for (std::size_t row = 1; row < times_.size(); ++row) {
    if (times_[row] > times_[row - 1] && timeline().series_of(row).begin != row)
      steps.push_back(times_[row] - times_[row - 1]);
  }
  if (steps.empty()) return 1;
  std::nth_element(steps.data(), &steps[steps.size() / 2], steps.data() + steps.size());
  return steps[steps.size() / 2];
}

}  // namespace kinfill::series
