#include "tune/row_sampler.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "core/select.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::tune {

RowSampler::RowSampler(std::size_t winners, std::size_t columns, std::uint64_t seed)
    : winners_(winners), columns_(columns), seed_(seed) {}

/// No two rows get the same one.
std::uint64_t RowSampler::ticket_of(RowNumber row) const { return Random(seed_, row).next(); }

void RowSampler::offer(RowNumber row, std::span<const double> cells) {
  const std::uint64_t ticket = ticket_of(row);
  if (leading_.size() == winners_) {
    if (leading_.empty() || ticket > leading_.rbegin()->first) return;
    leading_.erase(std::prev(leading_.end()));
  }
  leading_.emplace(ticket, Entry{row, {cells.begin(), cells.end()}});
}

Sample RowSampler::draw(const Collectives& comm) && {
  Collectives::Words tickets;
  for (const auto& [ticket, entry] : leading_) tickets.push_back(ticket);
  const bool all_win = comm.sum(std::uint64_t{tickets.size()}) <= winners_;
  const std::uint64_t first_loser =
      all_win ? UINT64_MAX : select_words({&tickets, 1}, {winners_}, comm).front();

  std::vector<RowNumber> rows;
  std::vector<double> cells;
  for (; !leading_.empty() && leading_.begin()->first < first_loser;
       leading_.erase(leading_.begin())) {
    rows.push_back(leading_.begin()->second.row);
    std::ranges::copy(leading_.begin()->second.cells, std::back_inserter(cells));
  }
  rows = comm.concatenate(std::span<const RowNumber>(rows));
  cells = comm.concatenate(std::span<const double>(cells));

  std::vector<std::uint32_t> order = numbers_below(rows.size());
  std::ranges::sort(order, {}, [&](std::uint32_t i) { return ticket_of(rows[i]); });
  Sample sample{{rows.size(), columns_}, {}};
  for (const std::uint32_t i : order) {
    std::copy_n(cells.data() + i * columns_, columns_,
                sample.cells.span()[sample.numbers.size()].begin());
    sample.numbers.push_back(rows[i]);
  }
  return sample;
}

}  // namespace kinfill::tune
