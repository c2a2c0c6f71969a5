#include "stats/order_statistics.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace kinfill {
namespace {

using Words = Collectives::Words;

/// Finds the cell at one place in a column's order, by halving the range of ordinals. Only the
/// cells that are still in that range are looked at again.
struct Bisection {
  std::span<double> open;
  std::uint64_t place = 0;  ///< Among the open cells of all ranks.
  std::uint64_t ordinal = 0;

  /// Moves the cells in the lower half to the front, and counts them.
  [[nodiscard]] std::size_t divide(std::uint64_t bit) const {
    std::size_t below = 0;
    for (double& cell : open) {
      const bool lower = to_ordinal(cell) < (ordinal | bit);
      std::swap(cell, open[below]);
      below += lower ? 1 : 0;
    }
    return below;
  }
};

/// The value at `places[j]` in the order of `columns[j]`, taken over all ranks.
std::vector<double> select(std::vector<std::vector<double>>& columns, const Words& places,
                           const Collectives& comm) {
  std::vector<Bisection> searches;
  for (std::size_t j = 0; j < columns.size(); ++j) searches.push_back({columns[j], places[j]});
  Words own(columns.size());
  for (std::uint64_t bit = std::uint64_t{1} << 63; bit != 0; bit >>= 1) {
    parallel_for(searches.size(), searches.front().open.size(),
                 [&](std::size_t j) { own[j] = searches[j].divide(bit); });
    Words all = own;
    comm.sum_words(all);
    for (std::size_t j = 0; j < searches.size(); ++j) {
      Bisection& search = searches[j];
      search =
          search.place < all[j]
              ? Bisection{search.open.first(own[j]), search.place, search.ordinal}
              : Bisection{search.open.subspan(own[j]), search.place - all[j], search.ordinal | bit};
    }
  }
  std::vector<double> values;
  values.reserve(searches.size());
  for (const Bisection& search : searches) values.push_back(from_ordinal(search.ordinal));
  return values;
}

std::vector<double> quantile_of_each(std::vector<std::vector<double>>& lists, double fraction,
                                     const Collectives& comm) {
  Words counts;
  for (const std::vector<double>& list : lists) counts.push_back(list.size());
  comm.sum_words(counts);
  const auto position = [&](std::uint64_t count) {
    return fraction * static_cast<double>(std::max<std::uint64_t>(count, 1) - 1);
  };
  const auto at = [&](double (*whole)(double)) {
    Words places;
    for (const std::uint64_t count : counts)
      places.push_back(static_cast<std::uint64_t>(whole(position(count))));
    return select(lists, places, comm);
  };
  std::vector<double> values = at(std::floor);
  const std::vector<double> next = at(std::ceil);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double beyond = position(counts[i]) - std::floor(position(counts[i]));
    values[i] = counts[i] == 0 ? kGap : values[i] + beyond * (next[i] - values[i]);
  }
  return values;
}

/// Sorts votes, and adds up those for the same choice in the same group.
void gather_votes(std::vector<Vote>& votes) {
  const auto key = [](const Vote& vote) { return std::tie(vote.group, vote.choice); };
  parallel_sort(std::span(votes), [&](const Vote& a, const Vote& b) { return key(a) < key(b); });
  std::size_t kept = 0;
  for (const Vote vote : votes) {
    if (kept > 0 && key(votes[kept - 1]) == key(vote)) {
      votes[kept - 1].count += vote.count;
    } else {
      votes[kept++] = vote;
    }
  }
  votes.resize(kept);
}

/// Brings all the votes for one choice to one rank.
void pool_votes(std::vector<Vote>& votes, const Collectives& comm) {
  std::vector<Words> parcels(comm.size());
  for (const Vote& vote : votes) {
    Words& parcel = parcels[Random(vote.group, vote.choice).next() % parcels.size()];
    parcel.insert(parcel.end(), {vote.group, vote.choice, vote.count});
  }
  votes.clear();
  const Words received = comm.trade(std::move(parcels));
  for (std::size_t i = 0; i < received.size(); i += 3) {
    votes.push_back({received[i], received[i + 1], received[i + 2]});
  }
  gather_votes(votes);
}

}  // namespace

std::vector<double> column_ranges(TableView table, const Collectives& comm) {
  const std::size_t width = table.columns;
  Words extremes(2 * width);  // The highest cells, and the highest of their negatives.
  std::mutex merging;
  parallel_pieces(table.rows, 64 + fit_count(1 << 17, width), [&](Range rows) {
    std::vector<double> own(2 * width, -kInfinity);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t j = 0; j < width; ++j) {
        own[j] = std::max(own[j], table[row][j]);
        own[width + j] = std::max(own[width + j], -table[row][j]);
      }
    }
    const std::scoped_lock lock(merging);
    for (std::size_t j = 0; j < own.size(); ++j) {
      extremes[j] = std::max(extremes[j], to_ordinal(own[j]));
    }
  });
  comm.max_words(extremes);
  std::vector<double> ranges(width);
  for (std::size_t j = 0; j < width; ++j) {
    const double range = from_ordinal(extremes[j]) + from_ordinal(extremes[width + j]);
    ranges[j] = range >= 0 ? range : kGap;
  }
  return ranges;
}

Table column_quantiles(TableView table, std::span<const double> fractions, const Collectives& comm,
                       const Groups& groups) {
  constexpr std::size_t kParts = 4;  // So the copy of the cells takes a quarter of their memory.
  constexpr std::size_t kMostLists = 1 << 16;
  Table quantiles(groups.count * fractions.size(), table.columns);
  for (Range rest{0, groups.count == 0 ? 0 : table.columns}; !rest.empty();) {
    const Range part =
        rest.take(std::min(divide_up(table.columns, kParts), fit_count(kMostLists, groups.count)));
    std::vector<std::vector<double>> lists(part.size() * groups.count);
    parallel_for(part.size(), table.rows, [&](std::size_t j) {
      if (groups.count == 1) lists[j].reserve(table.rows);
      for (std::size_t row = 0; row < table.rows; ++row) {
        const double cell = table[row][part.begin + j];
        if (!is_gap(cell)) lists[groups.of(table[row]) * part.size() + j].push_back(cell);
      }
    });
    for (std::size_t f = 0; f < fractions.size(); ++f) {
      const std::vector<double> values = quantile_of_each(lists, fractions[f], comm);
      for (std::size_t i = 0; i < values.size(); ++i) {
        quantiles.span()[i / part.size() * fractions.size() + f][part.begin + i % part.size()] =
            values[i];
      }
    }
  }
  return quantiles;
}

Words most_frequent(std::vector<Vote> votes, std::size_t groups, const Collectives& comm) {
  gather_votes(votes);
  if (comm.size() > 1) pool_votes(votes, comm);

  Words counts(groups);
  for (const Vote& vote : votes) counts[vote.group] = std::max(counts[vote.group], vote.count);
  comm.max_words(counts);
  Words winners(groups);  // Negated, so that the maximum is the lowest choice.
  for (const Vote& vote : votes) {
    if (vote.count != counts[vote.group]) continue;
    winners[vote.group] = std::max(winners[vote.group], 0 - vote.choice);
  }
  comm.max_words(winners);
  for (std::uint64_t& winner : winners) winner = 0 - winner;
  return winners;
}

}  // namespace kinfill
