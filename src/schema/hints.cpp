#include "schema/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/wording.hpp"
#include "schema/name_words.hpp"
#include "schema/spelling.hpp"

namespace kinfill::schema {
namespace {

using Columns = std::vector<std::uint32_t>;
using Column = Profile::Column;

/// Fewer rows than this show no pattern.
constexpr std::uint64_t kEnoughRows = 20;

bool is_likely_id(const Column& column, std::string_view name, std::uint64_t rows) {
  if (!column.is_whole || column.observed != rows) return false;
  // Shuffled row numbers have just as many values as rows, evenly spread.
  const auto count = static_cast<double>(rows);
  const bool shuffled = column.highest - column.lowest + 1 == count &&
                        std::abs(12 * column.variance / (count * count - 1) - 1) < 1e-6;
  return is_called_id(name) || (rows >= kEnoughRows && (column.rises || shuffled));
}

/// Two levels that may be spellings of one, if there are any.
std::optional<Levels::Variant> alike_levels(const Levels& levels) {
  if (levels.all().size() > Levels::kMostRespelled) return {};
  std::map<std::string, const std::string*> seen;
  for (const std::string& level : levels.all()) {
    const std::string plain = plain_spelling(level);
    const auto [first, is_new] = seen.emplace(plain, &level);
    if (!is_new) return std::pair(*first->second, level);
  }
  return {};
}

}  // namespace

std::vector<io::Hint> find_hints(const Source& source, const Profile& profile, HintTopics topics) {
  const Features& features = source.features();
  const Names names = source.is_transposed() ? features.row_names : names_of(source.sheet());
  const char* noun = source.is_transposed() ? "row" : "column";
  Columns ids;
  double total_weight = 0;
  std::pair<double, std::uint32_t> heaviest{0, 0};
  std::size_t varying = 0;
  for (std::size_t j = 0; j < profile.columns(); ++j) {
    if (!is_number(features.roles[j])) continue;
    const Column column = profile[j];
    const auto place =
        static_cast<std::uint32_t>(source.is_transposed() ? j : source.sheet_columns()[j]);
    if (topics.identifiers && !source.is_transposed() &&
        is_likely_id(column, names[place], profile.rows())) {
      ids.push_back(place);
    } else {
      const double weight = column.variance * static_cast<double>(column.observed);
      total_weight += weight;
      heaviest = std::max(heaviest, {weight, place});
      varying += weight > 0 ? 1 : 0;
    }
  }

  std::vector<io::Hint> hints = source.sheet().hints();
  const auto subject = [&](const Columns& columns) {
    return fmt::format("{}{} {}", noun, columns.size() == 1 ? "" : "s", mention(names, columns));
  };
  constexpr std::size_t kMostIds = 8;  // More are surely counts that happen to rise.
  if (!ids.empty() && ids.size() <= kMostIds) {
    hints.push_back({fmt::format("the distance counts {}, which may only identify the rows; if so,",
                                 subject(ids)),
                     "--ignore " + io::shell_word(list_of(names, ids))});
  }
  for (const auto& [feature, levels] : features.levels) {
    const auto alike = alike_levels(levels);
    if (!alike) continue;
    hints.push_back({fmt::format("in {}, {} and {} are taken for different levels; if they are "
                                 "one, spell them alike",
                                 subject({source.feature_places()[feature]}),
                                 io::cite(alike->first), io::cite(alike->second)),
                     ""});
  }
  constexpr double kNearlyAll = 0.9;
  if (topics.scale && features.logged.empty() && varying > 1 && profile.rows() >= kEnoughRows &&
      heaviest.first >= kNearlyAll * total_weight) {
    hints.push_back({fmt::format("{} makes up {:.0f}% of the distance, as its values are the most "
                                 "spread; to give each {} a say,",
                                 subject({heaviest.second}),
                                 std::floor(100 * heaviest.first / total_weight), noun),
                     "--scale standard"});
  }
  return hints;
}

std::string out_of_range_text(std::uint64_t cells) {
  return fmt::format("its valid range turns {} into gaps", counted(cells, "cell"));
}

}  // namespace kinfill::schema
