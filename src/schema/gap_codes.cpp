#include "schema/gap_codes.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "schema/name_words.hpp"
#include "stats/elementary.hpp"

namespace kinfill::schema {
namespace {

struct Suspect {
  std::uint32_t feature;
  bool is_sure;
  std::uint64_t cells;
  ValueRange rest;
};

using Suspects = std::vector<Suspect>;

/// Cells of one value in a column.
constexpr std::uint64_t kTooManyForChance = 5;
/// Columns are of a like size if their highest values are within this factor.
constexpr double kLikeRatio = 10;

/// Whether a few cells lie apart only as some must, among so many columns that take such values.
bool is_chance(double code, const Profile& profile, const Suspects& suspects) {
  if (std::ranges::max(suspects, {}, &Suspect::cells).cells >= kTooManyForChance) return false;
  std::size_t within = 0;
  for (std::size_t j = 0; j < profile.columns(); ++j)
    within += profile[j].lowest < code && code < profile[j].highest ? 1 : 0;
  constexpr std::size_t kManyColumns = 30;
  return within > kManyColumns + 10 * suspects.size();
}

/// A code that is plain in one column, or hinted at in several, is one wherever it lies apart.
bool is_agreed(double code, const Suspects& suspects) {
  const bool is_digit = code > -7 && code < 10;
  const auto counts = [&](const Suspect& each) {
    return !is_digit || each.cells >= kTooManyForChance;
  };
  return std::ranges::any_of(suspects, &Suspect::is_sure) ||
         std::ranges::count_if(suspects, counts) >= 3;
}

template <class Figure>
double median_of(std::span<const Suspect> suspects, const Figure& figure) {
  std::vector<double> figures;
  for (const Suspect& suspect : suspects) figures.push_back(figure(suspect.rest));
  const auto middle = figures.begin() + std::ssize(figures) / 2;
  std::ranges::nth_element(figures, middle);
  return *middle;
}

/// Whether zero marks the gaps of some columns of a like size. Spending and wages have true zeros
/// too, but seldom come as many columns that are never small.
bool is_zero_a_code(std::span<const Suspect> alike) {
  if (std::ranges::max(alike, {}, &Suspect::cells).cells < 2) return false;  // As on a diagonal.
  const double lowest = median_of(alike, [](ValueRange rest) { return rest.lowest; });
  const double ratio = median_of(alike, [](ValueRange rest) { return rest.lowest / rest.highest; });
  return std::ranges::any_of(alike, &Suspect::is_sure) ||
         (alike.size() >= 3 && (lowest >= 1000 || ratio >= 1.0 / 3)) ||
         (alike.size() >= 6 && lowest >= 20);
}

/// The first letters of a name, which the channels of one instrument share.
std::string stem_of(const std::string& name) {
  constexpr std::size_t kLetters = 4;
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
  return std::string(name.begin(), std::ranges::find_if_not(name, is_letter)).substr(0, kLetters);
}

/// Columns of a like name and size share their meaning of zero. So one small value in a channel
/// does not make its zeros real; but if most have small values, nobody's zeros are codes.
/// `suspects` are in order of size.
void extend_to_namesakes(const Source& source, const Profile& profile,
                         std::span<const ValueRange> known, Suspects& suspects) {
  constexpr std::size_t kFewestToVouch = 3;
  std::map<std::string, std::size_t> stems;
  std::set<std::uint32_t> listed;
  for (const Suspect& each : suspects) {
    ++stems[stem_of(source.name_of(each.feature))];
    listed.insert(each.feature);
  }
  const ValueRange sizes{suspects.front().rest.highest / kLikeRatio,
                         suspects.back().rest.highest * kLikeRatio};
  std::size_t with_small_values = 0;
  for (std::uint32_t j = 0; j < profile.columns(); ++j) {
    const Profile::Column column = profile[j];
    if (!is_number(source.features().roles[j]) || column.lowest != 0 ||
        !sizes.holds(column.highest) || listed.contains(j))
      continue;
    const std::size_t namesakes = stems[stem_of(source.name_of(j))];
    with_small_values += namesakes > 0 && column.next_lowest < kLeastAboveZero ? 1 : 0;
    const bool may_be_count = column.next_lowest == 1 || column.highest < 100;
    if (namesakes >= kFewestToVouch && !may_be_count && (known.empty() || !known[j].holds(0)))
      suspects.push_back({j, false, 0, {column.next_lowest, column.highest}});
  }
  if (with_small_values > std::max(listed.size(), kFewestToVouch)) suspects.clear();
}

void agree_on_zero(const Source& source, const Profile& profile, std::span<const ValueRange> known,
                   Suspects& suspects) {
  std::erase_if(suspects,
                [&](const Suspect& each) { return names_amount(source.name_of(each.feature)); });
  std::ranges::stable_sort(suspects, {}, [](const Suspect& each) { return each.rest.highest; });
  const auto are_unlike = [](const Suspect& a, const Suspect& b) {
    return b.rest.highest > kLikeRatio * a.rest.highest;
  };
  Suspects agreed;
  for (auto first = suspects.begin(); first != suspects.end();) {
    const auto last = std::adjacent_find(first, suspects.end(), are_unlike);
    const std::span alike(first, last == suspects.end() ? last : last + 1);
    if (is_zero_a_code(alike)) {
      const double lowest = median_of(alike, [](ValueRange rest) { return rest.lowest; });
      std::ranges::copy_if(alike, std::back_inserter(agreed), [&](const Suspect& each) {
        return each.is_sure || each.rest.lowest * kLikeRatio >= lowest;
      });
    }
    first += std::ssize(alike);
  }
  suspects = agreed;
  if (!suspects.empty()) extend_to_namesakes(source, profile, known, suspects);
}

/// Collective on `comm`. For each number that may be a code, the columns that say so.
std::map<double, Suspects> find_suspects(const Collectives& comm, const Source& source,
                                         const Profile& profile, const ScanRows& scan,
                                         std::span<const ValueRange> known) {
  constexpr std::size_t kColumnsAtOnce = 1 << 14;
  const auto known_in = [&](std::size_t j) { return known.empty() ? ValueRange() : known[j]; };
  std::vector<std::uint32_t> doubtful;
  for (std::uint32_t j = 0; j < profile.columns(); ++j) {
    const Profile::Column column = profile[j];
    const bool is_known = known_in(j).holds(column.lowest) && known_in(j).holds(column.highest);
    if (is_number(source.features().roles[j]) && !is_known && may_have_codes(column))
      doubtful.push_back(j);
  }
  std::map<double, Suspects> suspects;
  for (Range rest{0, doubtful.size()}; !rest.empty();) {
    const Range some = rest.take(kColumnsAtOnce);
    const auto features = std::span(doubtful).subspan(some.begin, some.size());
    std::vector<Tail> tails(2 * features.size());
    together(comm, [&] { scan([&](TableView block) { add_to_tails(block, features, tails); }); });
    Tail::merge_all(tails, comm);
    for (std::size_t i = 0; i < features.size(); ++i) {
      const std::uint32_t j = features[i];
      const OutlyingCodes found =
          find_outlying_codes(profile[j], tails[2 * i], tails[2 * i + 1], known_in(j));
      for (const auto& [value, cells, is_sure] : found.codes)
        suspects[value].push_back({j, is_sure, cells, found.rest});
    }
  }
  return suspects;
}

}  // namespace

GapCodes find_gap_codes(const Collectives& comm, const Source& source, const Profile& profile,
                        const ScanRows& scan, std::span<ValueRange> real) {
  GapCodes codes;
  std::map<std::uint32_t, ValueRange> narrowed;
  for (auto& [code, suspects] : find_suspects(comm, source, profile, scan, real)) {
    if (code == 0) {
      agree_on_zero(source, profile, real, suspects);
    } else if (is_chance(code, profile, suspects)) {
      continue;
    } else if (!is_agreed(code, suspects)) {
      for (const Suspect& suspect : suspects) {
        if (suspect.cells >= kTooManyForChance && (code < 0 || code >= 99))
          codes.doubtful[code].push_back(suspect.feature);
      }
      continue;
    }
    std::ranges::sort(suspects, {}, &Suspect::feature);
    for (const Suspect& suspect : suspects) {
      codes.likely[code].push_back(suspect.feature);
      if (!real.empty()) narrowed[suspect.feature] = suspect.rest;
    }
  }
  widen(real, profile);
  for (const auto& [feature, rest] : narrowed) real[feature] = rest;
  return codes;
}

void widen(std::span<ValueRange> ranges, const Profile& profile,
           std::span<const std::uint32_t> logged) {
  for (std::size_t j = 0; j < ranges.size(); ++j) {
    ValueRange own{profile[j].lowest, profile[j].highest};
    if (std::ranges::binary_search(logged, j))
      own = {elementary::exp(own.lowest - 1e-12), elementary::exp(own.highest + 1e-12)};
    ranges[j] = {std::min(ranges[j].lowest, own.lowest), std::max(ranges[j].highest, own.highest)};
  }
}

}  // namespace kinfill::schema
