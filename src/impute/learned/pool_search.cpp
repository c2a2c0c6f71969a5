#include "impute/learned/pool_search.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "method/sort_donors.hpp"
#include "search/tree/tree.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kQueryBytes = 16 * kMiB;
constexpr std::size_t kFetchedBytes = 8 * kMiB;
constexpr std::size_t kRunRows = 256;

/// How many rows' pools are fetched at once: enough to keep the threads busy.
std::size_t rows_at_once(std::size_t bytes_per_row, std::size_t threads) {
  return std::max(fit_count(kFetchedBytes, bytes_per_row), threads);
}

}  // namespace

std::size_t PoolSearch::bytes_for(std::size_t columns, std::size_t threads) {
  // Each thread has a row's records in hand, and again as two sets of floats and a part of one.
  constexpr std::size_t kPerColumn = (learn::kDonors + learn::kLanes) * (8 + 4 + 4 + 4);
  return 2 * kQueryBytes + 2 * kFetchedBytes + threads * columns * kPerColumn;
}

std::size_t PoolSearch::most_requests() const {
  return fit_count(kQueryBytes, space_.width() * sizeof(double) + sizeof(PoolRequest));
}

/// Similar queries share their way through the tree and their donors, so they are searched in runs.
/// But a wave takes runs from all over, or all its work would fall to one rank.
std::vector<LocalRow> PoolSearch::order_for(TableView queries) const {
  if (queries.rows <= 4 * kRunRows || queries.columns > ColumnOrder::kMaxLeading)
    return numbers_below(queries.rows);
  const ColumnOrder columns(sample_rows(queries, ColumnOrder::sample_size(queries.columns)).view(),
                            space_.metric());
  const Tree tree(queries, numbers_below(queries.rows), columns, kRunRows / 4);
  std::vector<LocalRow> sorted;
  for (NodeId id = 0; id < tree.nodes().size(); ++id) {
    if (tree.nodes()[id].is_leaf()) std::ranges::copy(tree.members(id), std::back_inserter(sorted));
  }
  std::vector<LocalRow> order;
  Random random(0, 0);
  for (const std::uint32_t run : shuffled(divide_up(sorted.size(), kRunRows), random)) {
    const Range places = Range{run * kRunRows, sorted.size()}.take(kRunRows);
    std::ranges::copy(std::span(sorted).subspan(places.begin, places.size()),
                      std::back_inserter(order));
  }
  return order;
}

void PoolSearch::run(std::span<const PoolRequest> requests, Range progress, const Visit& visit) {
  Table queries(requests.size(), space_.width());
  parallel_for(requests.size(), 8 * space_.width(), [&](std::size_t i) {
    space_.write_query(requests[i].row, requests[i].focus, queries.span()[i]);
  });
  std::vector<LocalRow> order = order_for(queries.view());
  // The search takes only queries that want something.
  std::erase_if(order, [&](LocalRow i) { return requests[i].pools == 0; });
  parallel_for(requests.size(), 64 * space_.width(), [&](std::size_t i) {
    if (requests[i].pools == 0) visit(i, {});
  });
  search_.report(progress.begin);
  const auto done_by = [&](std::size_t count) {
    return progress.at(static_cast<double>(count) / static_cast<double>(order.size()));
  };
  for (std::size_t begin = 0, end = 0; begin < order.size(); begin = end) {
    wave_.clear();
    for (; end < order.size(); ++end) {
      const std::array pools{bits::Word{requests[order[end]].pools}};
      if (bits::count(pools) > wave_.room_in_query()) break;
      const std::span<const double> query = queries.view()[order[end]];
      wave_.add_query(query.data());
      for (const std::size_t pool : bits::Members(pools))
        wave_.add_gap(space_.column_for(pool, query));
    }
    if (end == begin) throw std::length_error("there is too little memory for one row's donors");
    search_.find_donors(wave_, {done_by(begin), done_by(end)});
    visit_wave(requests, std::span(order).subspan(begin, end - begin), done_by(end), visit);
  }
}

void PoolSearch::visit_wave(std::span<const PoolRequest> requests, std::span<const LocalRow> places,
                            RowNumber rows_done, const Visit& visit) {
  const std::size_t slots = space_.pool_size();
  const std::size_t pools_per_row = divide_up(wave_.gaps().size(), places.size());
  const std::size_t at_once =
      rows_at_once(pools_per_row * slots * (space_.width() + 2) * sizeof(double), thread_count());
  std::vector<Address> addresses;
  std::vector<const double*> records;
  for (Range rest{0, places.size()}; !rest.empty();) {
    const Range some = rest.take(at_once);
    const auto gaps_of = [&](std::size_t i) {
      return wave_.gaps(static_cast<QueryId>(some.begin + i));
    };
    const std::span<Gap> gaps(gaps_of(0).data(),
                              gaps_of(some.size() - 1).data() + gaps_of(some.size() - 1).size());
    addresses.assign(gaps.size() * slots, kGap);
    parallel_for(gaps.size(), 16 * slots, [&](std::size_t g) {
      const std::span<Donor> donors = wave_.donors(gaps[g]);
      sort_donors(donors);
      std::ranges::transform(donors, &addresses[g * slots], &Donor::value);
    });
    records.resize(addresses.size());
    search_.fetch_rows(addresses, records);

    parallel_pieces(some.size(), fit_count(256, space_.width()), [&](Range piece) {
      if (thread_number() == 0) search_.share_rows();
      std::vector<learn::Candidates> found;
      for (std::size_t i = piece.begin; i < piece.end; ++i) {
        const std::array pools{bits::Word{requests[places[some.begin + i]].pools}};
        Gap* gap = gaps_of(i).data();
        found.clear();
        for (const std::size_t pool : bits::Members(pools)) {
          const auto first = static_cast<std::size_t>(gap - gaps.data()) * slots;
          found.push_back({pool, wave_.donors(*gap), std::span(records).subspan(first, gap->held)});
          ++gap;
        }
        visit(places[some.begin + i], found);
      }
    });
    search_.report(rows_done);
  }
}

}  // namespace kinfill
