#include "schema/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>

#include "io/number.hpp"

#include "core/wording.hpp"

namespace kinfill::schema {
namespace {

using Columns = std::vector<std::uint32_t>;
using Column = Profile::Column;

/// Fewer rows than this show no pattern.
constexpr std::uint64_t kEnoughRows = 20;

/// "ID", "patient_id" or "PassengerId", but not "acid".
bool is_called_id(std::string_view name) {
  if (name.size() < 2 || !io::equal_but_for_case(name.substr(name.size() - 2), "id")) return false;
  if (name.size() == 2) return true;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return std::isalpha(before) == 0 || (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

bool is_likely_id(const Column& column, std::string_view name, std::uint64_t rows) {
  if (!column.is_whole || column.observed != rows) return false;
  // Shuffled row numbers have just as many values as rows, evenly spread.
  const auto count = static_cast<double>(rows);
  const bool shuffled = column.highest - column.lowest + 1 == count &&
                        std::abs(12 * column.variance / (count * count - 1) - 1) < 1e-6;
  return is_called_id(name) || (rows >= kEnoughRows && (column.rises || shuffled));
}

bool is_customary_marker(double value) {
  constexpr std::array kOthers{-1.0,     -200.0,   -777.0,  -888.0,  -999.25,
                               -32768.0, -32767.0, 32767.0, 65535.0, -2147483648.0};
  const std::string digits = fmt::format("{:.7g}", std::abs(value));
  const bool nines =
      digits.find_first_not_of("9.") == std::string::npos && (digits.size() > 1 || value < 0);
  return nines || std::abs(value) >= 1e20 || std::ranges::count(kOthers, value) > 0;
}

/// Those of the column's two extremes that stand apart from the rest, and are usual for the
/// purpose.
std::vector<double> likely_markers(const Column& column) {
  if (!(column.next_lowest < column.highest)) return {};  // It has under three values.
  std::vector<double> markers;
  const double rest_above = column.highest - column.next_lowest;
  const double rest_below = column.next_highest - column.lowest;
  const bool only_negative =
      column.lowest < 0 && column.next_lowest >= 0 && (column.lowest < -1 || column.highest >= 5);
  const bool apart = column.next_lowest - column.lowest > rest_above / 3 && column.lowest < -10;
  if (is_customary_marker(column.lowest) && column.lowest < 0 && (only_negative || apart))
    markers.push_back(column.lowest);
  if (column.lowest == 0 && column.zeros >= 3 && column.observed - column.zeros >= kEnoughRows &&
      column.next_lowest >= std::clamp(column.highest / 7, 10.0, 1000.0)) {
    markers.push_back(0);
  }
  if (is_customary_marker(column.highest) && column.highest > 0 &&
      column.highest - column.next_highest > rest_below / 2) {
    markers.push_back(column.highest);
  }
  return markers;
}

}  // namespace

std::vector<io::Hint> find_hints(const Source& source, const Profile& profile, bool scaled) {
  const Features& features = source.features();
  const Names names = source.is_transposed() ? features.row_names : names_of(source.sheet());
  const char* noun = source.is_transposed() ? "row" : "column";
  Columns ids;
  std::map<double, Columns> marked;
  double total_weight = 0;
  std::pair<double, std::uint32_t> heaviest{0, 0};
  std::size_t varying = 0;
  for (std::size_t j = 0; j < profile.columns(); ++j) {
    if (!is_number(features.roles[j])) continue;
    const Column column = profile[j];
    const auto place =
        static_cast<std::uint32_t>(source.is_transposed() ? j : source.sheet_columns()[j]);
    const std::vector<double> markers = likely_markers(column);
    for (const double marker : markers) marked[marker].push_back(place);
    if (!source.is_transposed() && is_likely_id(column, names[place], profile.rows())) {
      ids.push_back(place);
    } else if (markers.empty() || markers.front() == 0) {  // Other hints deal with those.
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
  constexpr std::size_t kMostMarkers = 4;
  for (const auto& [marker, columns] : marked) {
    if (hints.size() >= kMostMarkers + source.sheet().hints().size()) break;
    // Zero, and small numbers, are real values in many a column.
    const bool anywhere = source.is_transposed() || std::abs(marker) >= 200;
    hints.push_back({fmt::format("in {}, {} stands apart from the other values; if it marks a gap,",
                                 subject(columns), marker),
                     anywhere ? fmt::format("--missing={}", marker)
                              : "--missing " + io::shell_word(fmt::format(
                                                   "{}={}", list_of(names, columns), marker))});
  }
  constexpr double kNearlyAll = 0.9;
  if (!scaled && varying > 1 && profile.rows() >= kEnoughRows &&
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
