#include "learn/trials.hpp"

#include <algorithm>
#include <cmath>

#include "core/select.hpp"

namespace kinfill::learn {

Trials::Trials(const Encoding& encoding, TableView sample, const ColumnGaps& gaps,
               std::span<const std::uint32_t> rows, Turns turns, bool hides_runs, Random random)
    : encoding_(encoding),
      sample_(sample),
      gaps_(gaps),
      turns_(turns),
      hides_runs_(hides_runs),
      seed_(random.next()) {
  for (const std::uint32_t j : shuffled(encoding.columns(), random)) {
    if (!encoding[j].varies()) continue;
    std::vector<std::uint16_t> observing;
    for (const std::uint32_t row : rows) {
      if (!gaps.has(row, j)) observing.push_back(static_cast<std::uint16_t>(row));
    }
    if (observing.empty()) continue;
    std::rotate(observing.begin(),
                observing.begin() + static_cast<std::ptrdiff_t>(random.next() % observing.size()),
                observing.end());
    columns_.push_back(j);
    rows_.push_back(std::move(observing));
  }

  constexpr std::size_t kProbes = 64;
  double cells = 0;
  double trials = 0;
  for (std::size_t number = 0; number < kProbes && !columns_.empty(); ++number) {
    const std::size_t scored = (*this)(number).scored.size();
    cells += static_cast<double>(scored);
    trials += scored > 0 ? 1 : 0;
  }
  if (trials > 0) cells_per_trial_ = cells / trials;
}

std::size_t Trials::count_for(std::size_t cells) const {
  return static_cast<std::size_t>(
      std::ceil(static_cast<double>(cells * columns_.size()) / cells_per_trial_));
}

Trial Trials::operator()(std::size_t number) const {
  constexpr std::size_t kColumnsPerExtraCell = 24;
  const std::uint32_t column = columns_[number % columns_.size()];
  const std::span<const std::uint16_t> rows = rows_[number % columns_.size()];
  const std::size_t turn = number / columns_.size();
  if (turns_ == Turns::once && turn >= rows.size()) return {};

  Random random(seed_, number);
  Trial trial{rows[turn % rows.size()], {column}, {column}, turn};
  add_companions(column, random, trial);
  while (trial.hidden.size() <= columns_.size() / kColumnsPerExtraCell) {
    const std::uint32_t extra = columns_[random.next() % columns_.size()];
    trial.hidden.push_back(trial.scored.emplace_back(extra));
    if (!encoding_.is_wide()) add_companions(extra, random, trial);
  }
  std::erase_if(trial.scored, [&](std::uint32_t j) { return is_gap(sample_[trial.row][j]); });
  std::ranges::sort(trial.scored);
  trial.scored.erase(std::unique(trial.scored.begin(), trial.scored.end()), trial.scored.end());
  return trial;
}

void Trials::add_companions(std::uint32_t column, Random& random, Trial& trial) const {
  const std::size_t lacking = gaps_.in(column);
  if (lacking == 0) return;
  const std::size_t real = gaps_.nth_row_lacking(column, random.next() % lacking);
  if (hides_runs_ && trial.run.empty()) {
    const Range run = gaps_.run_at(real, column);
    trial.run = {trial.row - std::min<std::size_t>(trial.row, real - run.begin),
                 std::min(sample_.rows, trial.row + run.end - real)};
  }
  for (std::uint32_t j = 0; j < sample_.columns; ++j) {
    if (!gaps_.has(real, j) || j == column || !encoding_[j].varies()) continue;
    if (!gaps_.goes_with(column, j, random)) continue;
    trial.hidden.push_back(j);
    // This is a fair test of `j` only if its own gaps are mostly like these. But a wide table's
    // searches are too dear to be spent on so few cells.
    if (5 * gaps_.in_both(column, j) >= 4 * gaps_.in(j) || encoding_.is_wide())
      trial.scored.push_back(j);
  }
}

}  // namespace kinfill::learn
