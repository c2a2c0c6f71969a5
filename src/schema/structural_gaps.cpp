#include "schema/structural_gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "io/number.hpp"
#include "schema/inferred_roles.hpp"
#include "stats/order_statistics.hpp"

namespace kinfill::schema {
namespace {

/// The rows whose cell in `column` is below, equal to or above `value`.
struct Region {
  std::uint32_t column = 0;
  char sign = '=';
  double value = 0;

  [[nodiscard]] bool holds(std::span<const double> row) const {
    const double cell = row[column];
    return sign == '<' ? cell < value : sign == '>' ? cell > value : cell == value;
  }
  bool operator<(const Region& other) const {
    return std::tie(column, sign, value) < std::tie(other.column, other.sign, other.value);
  }
};

/// Covers one column's gaps in a sample, largest region first.
class RegionSearch {
 public:
  RegionSearch(TableView sample, const Roles& roles)
      : sample_(sample), roles_(roles), levels_(roles.size()) {
    constexpr std::size_t kMostCodes = 128;
    constexpr std::size_t kMostNumbers = 12;
    parallel_for(roles.size(), sample.rows, [&](std::size_t j) {
      std::vector<double>& levels = levels_[j];
      for (std::size_t row = 0; row < sample.rows; ++row) {
        if (!is_gap(sample[row][j])) levels.push_back(sample[row][j]);
      }
      std::ranges::sort(levels);
      levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
      if (levels.size() > (is_number(roles[j]) ? kMostNumbers : kMostCodes)) levels = {};
    });
  }

  [[nodiscard]] std::vector<Region> regions_lacking(std::uint32_t target) const {
    constexpr std::size_t kMostRegions = 4;
    std::vector<std::uint32_t> observed = numbers_below(sample_.rows);
    std::vector<std::uint32_t> open = observed;
    std::erase_if(observed, [&](auto row) { return is_gap(sample_[row][target]); });
    std::erase_if(open, [&](auto row) { return !is_gap(sample_[row][target]); });
    std::vector<Region> regions;
    while (regions.size() < kMostRegions && !observed.empty() && !open.empty()) {
      Best best;
      for (std::uint32_t j = 0; j < roles_.size(); ++j) try_column(j, observed, open, best);
      if (best.rows == 0) break;
      regions.push_back(best.region);
      std::erase_if(open, [&](auto row) { return best.region.holds(sample_[row]); });
    }
    return regions;
  }

 private:
  struct Best {
    Region region;
    std::size_t rows = 0;
  };
  using RowList = std::span<const std::uint32_t>;

  void try_column(std::uint32_t j, RowList observed, RowList open, Best& best) const {
    const std::vector<double>& levels = levels_[j];
    const auto level_of = [&](double cell) {
      return std::ranges::lower_bound(levels, cell) - levels.begin();
    };
    std::vector<char> is_seen(levels.size() + 1);
    double lowest = kInfinity;
    double highest = -kInfinity;
    double seen = 0;
    for (const std::uint32_t row : observed) {
      const double cell = sample_[row][j];
      if (is_gap(cell)) continue;
      ++seen;
      lowest = std::min(lowest, cell);
      highest = std::max(highest, cell);
      is_seen.begin()[level_of(cell)] = 1;
    }
    std::vector<std::size_t> by_level(levels.size() + 1);
    std::array<std::size_t, 2> beyond{};
    double unseen = 0;
    for (const std::uint32_t row : open) {
      const double cell = sample_[row][j];
      if (is_gap(cell)) continue;
      ++unseen;
      beyond[0] += cell < lowest ? 1 : 0;
      beyond[1] += cell > highest ? 1 : 0;
      ++by_level.begin()[level_of(cell)];
    }
    const auto offer = [&](Region region, std::size_t rows) {
      // Were the gaps scattered, this many rows would all lack it once in ten million times.
      constexpr double kSurprise = 16;
      constexpr std::size_t kFewestRows = 10;
      if (rows > best.rows && rows >= kFewestRows && 20 * rows >= open.size() &&
          static_cast<double>(rows) * std::log1p(seen / unseen) >= kSurprise)
        best = {region, rows};
    };
    for (std::size_t level = 0; level < levels.size(); ++level) {
      if (is_seen[level] == 0) offer({j, '=', levels[level]}, by_level[level]);
    }
    if (!is_number(roles_[j])) return;
    // One subject's repeated rows can fill the far end of a measurement, so more must lie there.
    for (const auto& [region, rows] : {std::pair{Region{j, '<', lowest}, beyond[0]},
                                       std::pair{Region{j, '>', highest}, beyond[1]}}) {
      if (region.value == std::floor(region.value) || 2 * rows >= open.size()) offer(region, rows);
    }
  }

  TableView sample_;
  const Roles& roles_;
  std::vector<std::vector<double>> levels_;  ///< The values of each column that has few.
};

using RegionsByColumn = std::vector<std::vector<Region>>;

/// Collective on `comm`. Rows from all over the table, on every rank.
std::vector<double> draw_sample(const Collectives& comm, const Source& source, Range own,
                                const io::Tick& tick) {
  const RowNumber rows = comm.sum(own.size());
  const std::size_t count =
      std::min({rows, RowNumber{20'000}, fit_count(1 << 19, source.columns())});
  RowNumber above = own.size();
  comm.sum_below({&above, 1});
  std::vector<double> cells;
  together(comm, [&] {
    std::size_t next = 0;
    while (next < count && sample_place(next, count, rows) < above) ++next;
    source.read_blocks(own, [&](RowNumber first, TableView block) {
      tick();
      for (; next < count; ++next) {
        const RowNumber row = sample_place(next, count, rows) - above + own.begin - first;
        if (row >= block.rows) break;
        std::ranges::copy(block[row], std::back_inserter(cells));
      }
    });
  });
  return comm.concatenate(std::span<const double>(cells));
}

/// Collective on `comm`. Shrinks each range until it holds for every row, and drops each level that
/// does not.
void verify(const Collectives& comm, const Source& source, Range own, RegionsByColumn& regions,
            const io::Tick& tick) {
  together(comm, [&] {
    source.read_blocks(own, [&](RowNumber /*first*/, TableView block) {
      tick();
      parallel_for(regions.size(), block.rows, [&](std::size_t target) {
        for (Region& region : regions[target]) {
          for (std::size_t row = 0; row < block.rows; ++row) {
            if (!is_gap(block[row][target]) && region.holds(block[row]))
              region.value = region.sign == '=' ? kInfinity : block[row][region.column];
          }
        }
      });
    });
  });
  // The narrowest of the ranks' regions has the highest word.
  const auto signed_value = [](const Region& region, double value) {
    return region.sign == '<' ? -value : value;
  };
  Collectives::Words words;
  for (const auto& some : regions) {
    for (const Region& region : some)
      words.push_back(to_ordinal(signed_value(region, region.value)));
  }
  comm.max_words(words);
  auto word = words.begin();
  for (auto& some : regions) {
    for (Region& region : some) region.value = signed_value(region, from_ordinal(*word++)) + 0.0;
    std::erase_if(some, [](const Region& region) { return std::isinf(region.value); });
  }
}

/// Choices that pick the columns of `source` with their roles, and leave any text open.
Choices choices_for(const Source& source) {
  std::vector<std::uint32_t> listed(source.sheet_columns().begin(), source.sheet_columns().end());
  std::vector<std::uint32_t> coded;
  for (const auto& [feature, levels] : source.features().levels)
    coded.push_back(source.feature_places()[feature]);
  for (std::uint32_t j = 0; j < source.sheet().columns().size() && !source.is_transposed(); ++j) {
    if (source.sheet().columns()[j].kind == io::Kind::text) listed.push_back(j);
  }
  Choices choices;
  choices.transpose = source.is_transposed();
  choices.as_is = true;
  choices.columns = {list_of(names_of(source.sheet()), listed)};
  if (!coded.empty()) choices.categorical = {list_of(source.place_names(), coded)};
  return choices;
}

std::string spell(const Region& region, const Source& source, const Names& names) {
  const Role role = source.features().roles[region.column];
  std::string value = io::format_number(region.value);
  if (!is_number(role)) {
    const std::vector<std::string>& levels = source.features().levels.at(region.column).all();
    const std::size_t code = role == Role::category ? category_level(region.value)
                                                    : static_cast<std::size_t>(region.value);
    value = code < levels.size() ? levels[code] : "";
  }
  return list_of(names, {&source.feature_places()[region.column], 1}) + region.sign + value;
}

}  // namespace

std::vector<io::Hint> find_structural_gaps(const Collectives& comm, const Tables& in_use,
                                           const GapChoices& given, Tables::Reading reading,
                                           const io::Tick& tick) {
  constexpr std::size_t kMostColumns = 256;
  if (in_use.input().columns() > kMostColumns || in_use.input().columns() == 0) return {};
  const Tables::SharedSheet& sheet = in_use.input_sheet();
  Tables tables(comm, sheet, nullptr,
                with_inferred_roles(comm, *sheet, *sheet, choices_for(in_use.input()),
                                    Strategy::learned, reading, tick));
  const Source& source = tables.input();
  if (source.columns() > kMostColumns || source.columns() < 2) return {};
  tables.find_levels(comm, tick, reading);
  const Range own = own_rows(comm, source.rows(), reading);
  const std::vector<double> cells = draw_sample(comm, source, own, tick);
  const RegionSearch search({cells.data(), cells.size() / source.columns(), source.columns()},
                            source.features().roles);
  RegionsByColumn regions(source.columns());
  parallel_pieces(regions.size(), 1, [&](Range one) {
    regions[one.begin] = search.regions_lacking(static_cast<std::uint32_t>(one.begin));
  });
  verify(comm, source, own, regions, tick);

  std::map<Region, std::vector<std::uint32_t>> lacking;
  for (std::size_t j = 0; j < regions.size(); ++j) {
    for (const Region& region : regions[j]) lacking[region].push_back(source.feature_places()[j]);
  }
  const Names names = source.place_names();
  std::vector<io::Hint> hints;
  for (const auto& [region, places] : lacking) {
    const std::string condition = spell(region, source, names);
    const std::string rule = fmt::format("{} if {}", list_of(names, places), condition);
    if (std::ranges::count(given.leave, rule) > 0) continue;
    const bool is_one = places.size() == 1;
    hints.push_back({fmt::format("{} {} never observed where {}; if {} not apply there,",
                                 mention(names, places), is_one ? "is" : "are", condition,
                                 is_one ? "it does" : "they do"),
                     "--leave " + io::shell_word(rule)});
  }
  return hints;
}

}  // namespace kinfill::schema
