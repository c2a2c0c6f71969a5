#include "stats/order_statistics.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace kinfill {
namespace {

using Words = Collectives::Words;

/// `lists` hold ordinals.
std::vector<double> quantile_of_each(std::span<Words> lists, double fraction,
                                     const Collectives& comm) {
  Words counts;
  for (const Words& list : lists) counts.push_back(list.size());
  comm.sum_words(counts);
  const auto position = [&](std::uint64_t count) {
    return fraction * static_cast<double>(std::max<std::uint64_t>(count, 1) - 1);
  };
  const auto at = [&](double (*whole)(double)) {
    Words places;
    for (const std::uint64_t count : counts)
      places.push_back(static_cast<std::uint64_t>(whole(position(count))));
    std::vector<double> values;
    std::ranges::transform(select_words(lists, places, comm), std::back_inserter(values),
                           from_ordinal);
    return values;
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

/// Collective on `comm`. As ordinals: the highest cells, and then the highest of their negatives.
Words extreme_ordinals(TableView table, const Collectives& comm) {
  const std::size_t width = table.columns;
  Words extremes(2 * width);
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
  return extremes;
}

}  // namespace

Words select_words(std::span<Words> lists, Words places, const Collectives& comm) {
  // A radix selection: each round settles one digit of every answer, from the top, by a histogram
  // of the words that have the digits so far. Longer digits take fewer rounds, but more counts.
  const unsigned digit_bits = lists.size() <= 4096 ? 8 : 4;
  const std::size_t digits = std::size_t{1} << digit_bits;
  std::vector<std::span<std::uint64_t>> open(lists.begin(), lists.end());
  Words found(lists.size());
  for (unsigned shift = 64; shift > 0 && !lists.empty();) {
    shift -= digit_bits;
    Words counts(lists.size() * digits);
    parallel_for(open.size(), digits + open.front().size(), [&](std::size_t j) {
      for (const std::uint64_t word : open[j]) ++counts[j * digits + (word >> shift) % digits];
    });
    comm.sum_words(counts);
    parallel_for(open.size(), digits + open.front().size(), [&](std::size_t j) {
      std::uint64_t digit = 0;
      for (; digit + 1 < digits && places[j] >= counts[j * digits + digit]; ++digit)
        places[j] -= counts[j * digits + digit];
      found[j] |= digit << shift;
      std::size_t kept = 0;
      for (std::uint64_t& word : open[j]) {
        const bool matches = (word >> shift) % digits == digit;
        std::swap(word, open[j][kept]);
        kept += matches ? 1 : 0;
      }
      open[j] = open[j].first(kept);
    });
  }
  return found;
}

Extremes column_extremes(TableView table, const Collectives& comm) {
  const Words extremes = extreme_ordinals(table, comm);
  Extremes found{std::vector(table.columns, kGap), std::vector(table.columns, kGap)};
  for (std::size_t j = 0; j < table.columns; ++j) {
    const double highest = from_ordinal(extremes[j]);
    const double lowest = 0 - from_ordinal(extremes[table.columns + j]);
    if (lowest <= highest) std::tie(found.lowest[j], found.highest[j]) = std::pair(lowest, highest);
  }
  return found;
}

std::vector<double> column_ranges(TableView table, const Collectives& comm) {
  const Words extremes = extreme_ordinals(table, comm);
  std::vector<double> ranges(table.columns);
  for (std::size_t j = 0; j < table.columns; ++j) {
    const double range = from_ordinal(extremes[j]) + from_ordinal(extremes[table.columns + j]);
    ranges[j] = range >= 0 ? range : kGap;
  }
  return ranges;
}

std::size_t columns_to_copy(TableView table, const Collectives& comm) {
  return std::max(divide_up(table.columns, 4),
                  fit_count(16 * kMiB, comm.max(table.rows) * sizeof(double)));
}

Table column_quantiles(TableView table, std::span<const double> fractions, const Collectives& comm,
                       const Groups& groups) {
  const std::size_t columns_at_once = columns_to_copy(table, comm);
  constexpr std::size_t kMostLists = 1 << 16;
  Table quantiles(groups.count * fractions.size(), table.columns);
  for (Range rest{0, groups.count == 0 ? 0 : table.columns}; !rest.empty();) {
    const Range part = rest.take(std::min(columns_at_once, fit_count(kMostLists, groups.count)));
    std::vector<Words> lists(part.size() * groups.count);
    parallel_for(part.size(), table.rows, [&](std::size_t j) {
      if (groups.count == 1) lists[j].reserve(table.rows);
      for (std::size_t row = 0; row < table.rows; ++row) {
        const double cell = table[row][part.begin + j];
        if (!is_gap(cell))
          lists[groups.of(table[row]) * part.size() + j].push_back(to_ordinal(cell));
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
