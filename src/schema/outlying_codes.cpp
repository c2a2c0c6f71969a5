#include "schema/outlying_codes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>

namespace kinfill::schema {
namespace {

enum class Likelihood : std::uint8_t { none, weak, sure };

/// Counts of cells that chance seldom gives one outlying value.
constexpr std::uint64_t kRepeated = 3;
constexpr std::uint64_t kMany = 10;

/// One end of a column, from the outside in, with the values' own signs.
using End = std::vector<Tail::Entry>;

End end_of(const Tail& tail, double sign) {
  End end;
  for (const auto& [value, count] : tail.entries()) end.push_back({sign * value + 0.0, count});
  return end;
}

/// The first `count` values of an end, taken for codes, beside the rest of the column.
struct Split {
  Split(const End& end, std::size_t count, double far_value, ValueRange known)
      : outermost(end.front().value),
        code(end[count - 1]),
        edge(end[count]),
        far(far_value),
        neighbours(end.size() - count),
        gap(std::abs(code.value - edge.value)),
        span(std::abs(edge.value - far)),
        spacing(std::abs(edge.value - end.back().value) /
                std::max(1.0, static_cast<double>(neighbours) - 1)),
        has_training(known.lowest <= known.highest) {
    // A training table has values all through its range, though only its ends are here.
    constexpr double kStepsInTraining = 16;
    spacing = std::min(spacing, span / (known.highest - known.lowest > 10 ? kStepsInTraining : 1));
    for (const Tail::Entry& each : std::span(end).first(count)) {
      if (std::abs(each.value - code.value) <= std::abs(code.value) / 3) cells += each.count;
      are_customary &= is_customary_code(each.value);
      are_single &= each.count == 1;
    }
    for (std::size_t i = count - 1; i > 0 && end[i].value - end[i - 1].value == 1; --i) ++run;
  }

  /// Two codes side by side, such as 98 and 99, are as unlikely by chance as three cells of one.
  [[nodiscard]] bool is_repeated() const { return cells >= kRepeated || cells > code.count; }

  double outermost;
  Tail::Entry code;        ///< The innermost.
  Tail::Entry edge;        ///< The nearest of the rest.
  double far;              ///< The farthest.
  std::size_t neighbours;  ///< How many different values of the rest are known, from the edge in.
  double gap;              ///< From the code to the edge.
  double span;             ///< From the edge to the farthest.
  double spacing;          ///< The mean step between the neighbours.
  bool has_training;       ///< The rest includes the range of a training table.
  bool are_customary = true;
  bool are_single = true;
  std::uint64_t cells = 0;  ///< With the code, or another near it.
  double run = 1;           ///< How many negative codes lie in a row, as -1, -2 and -3 do.
};

/// A code of two digits or more, beyond the rest. The fewer its digits and the rarer it is, the
/// likelier that an outlier landed on it by chance, so the further off it must lie.
Likelihood judge_distant(const Split& s, const Profile::Column& column) {
  const double size = std::abs(s.code.value);
  if (s.span == 0) return size >= 999 ? Likelihood::sure : Likelihood::weak;
  const auto cents = [](double value) { return std::lround(100 * std::fmod(value, 1)); };
  const bool is_price = cents(s.code.value) == 99 && cents(s.edge.value) == 99;
  if (is_price) return Likelihood::none;
  const bool is_far = s.is_repeated()
                          ? s.gap >= s.span / 3 && s.gap >= 4 * s.spacing
                          : s.gap >= (size < 100 ? 3 : 1) * s.span && s.gap >= 8 * s.spacing;
  const bool is_spike = s.cells >= std::max(kMany, 3 * s.edge.count) && s.gap >= 5 * s.spacing &&
                        s.gap >= s.span / 10;
  // Sums that few people have, such as capital gains, are often capped at the width of their field.
  const bool may_be_cap = column.is_whole && 4 * column.zeros >= 3 * column.observed &&
                          s.code.value >= 9999 && s.outermost <= 5 * s.edge.value &&
                          s.outermost == s.code.value;
  if ((is_far || is_spike) && !may_be_cap) return Likelihood::sure;
  const bool is_apart =
      s.gap >= 2 * s.spacing && (s.gap >= s.span / 3 || s.cells > s.edge.count + 1);
  return is_apart || size >= 999 || s.code.value <= -99 ? Likelihood::weak : Likelihood::none;
}

/// A single digit above a scale, such as 9 for 1 to 5.
Likelihood judge_digit(const Split& s, const Profile::Column& column) {
  const bool is_common = s.cells >= std::max(kMany, 2 * s.edge.count);
  const bool trails_off = 30 * s.edge.count < column.observed && !is_common;  // As counts do.
  const bool is_scale = column.is_whole && (s.far == 0 || s.far == 1) && s.span > 0 &&
                        (s.has_training || (s.spacing == 1 && !trails_off));
  if (!is_scale || s.gap < 2) return Likelihood::none;
  const bool is_enough = s.outermost >= 9 ? s.cells >= 2 || s.has_training : s.cells >= kMany;
  return s.gap >= 3 && is_enough ? Likelihood::sure : Likelihood::weak;
}

/// Codes that are a column's only negative values.
Likelihood judge_only_negative(const Split& s, const Profile::Column& column) {
  const double code = s.code.value;
  const bool is_varied = s.neighbours > 5;
  // Values that occur once each, spaced as the rest are, go on below zero as changes do.
  if (s.are_single && s.outermost < code && is_varied && s.spacing < -2 * s.outermost &&
      s.edge.value - s.outermost < 4 * s.spacing)
    return Likelihood::none;
  if (code <= -7 || code != std::floor(code)) {
    // A real value may well be just below zero, once or twice.
    const bool is_sure =
        code > -1 ? s.code.count >= kRepeated || s.gap >= 3 * s.span || s.outermost < -9
                  : s.is_repeated() || code <= -99 || s.outermost < code || s.gap >= 3 * s.spacing;
    const bool ends_scale = s.far == -code && !is_varied;  // Such as -9 to 9.
    return is_sure && !ends_scale ? Likelihood::sure : Likelihood::weak;
  }
  const bool has_fractions = !column.is_whole && is_varied;
  const bool is_in_scale = s.run > 3 || (s.far <= -code + s.run - 1 && !has_fractions);
  if (is_in_scale) return Likelihood::none;
  if (s.outermost <= -7 || (s.has_training && s.edge.value >= 2)) return Likelihood::sure;
  // Real values would thin out towards the end, and not stop short.
  const bool stops_short =
      s.far >= 5 && s.run == 1 && s.code.count >= kMany && 2 * s.code.count >= s.edge.count;
  const bool stands_out = has_fractions || stops_short || (s.edge.value > 0 && s.span >= 2) ||
                          (s.far >= 10 && s.code.count > 2 * s.edge.count + 3);
  if (s.code.count >= kRepeated && stands_out) return Likelihood::sure;
  return s.code.count >= 2 ? Likelihood::weak : Likelihood::none;
}

Likelihood judge(const Split& s, const Profile::Column& column) {
  const double code = s.code.value;
  if (!s.are_customary)
    return s.span > 0 && s.gap >= 2 * s.span ? Likelihood::sure : Likelihood::none;
  if (code < 0 && s.edge.value >= 0) return judge_only_negative(s, column);
  if (code > 0 && code <= 9) return judge_digit(s, column);
  return std::abs(code) >= 7 ? judge_distant(s, column) : Likelihood::none;
}

/// Zero, below a measurement that is never small.
Likelihood judge_zero(const Split& s, const Profile::Column& column) {
  if (s.neighbours < 4 || s.edge.value < std::max(kLeastAboveZero, 1.5 * s.spacing))
    return Likelihood::none;
  const bool is_sure = s.code.count >= kRepeated && 2 * s.code.count < column.observed &&
                       s.neighbours >= 8 && column.observed - s.code.count >= 20 &&
                       s.edge.value >= std::max({10.0, s.far / 7, 5 * s.spacing});
  return is_sure ? Likelihood::sure : Likelihood::weak;
}

/// Whether a value lies so far below zero that its digits do not matter.
bool is_remote(double value, const Profile::Column& column) {
  return column.highest > 0 && value <= -10 * std::max(10.0, column.highest);
}

/// How many values at an end may be codes, which all have this `sign`. Besides the customary ones,
/// those are values that lie near a code, as 95 does near 99, and repeated ones that are remote.
std::size_t count_candidates(const End& end, double sign, const Profile::Column& column,
                             ValueRange known) {
  const auto may_be_code = [&](const Tail::Entry& entry) {
    if (entry.value * sign <= 0 || known.holds(entry.value)) return false;
    const auto is_code_nearby = [&](const Tail::Entry& other) {
      return other.count >= kRepeated && std::abs(other.value) >= 9 &&
             is_customary_code(other.value) &&
             std::abs(other.value - entry.value) <= std::abs(other.value) / 5;
    };
    return is_customary_code(entry.value) || std::ranges::any_of(end, is_code_nearby) ||
           (entry.count >= kRepeated && is_remote(entry.value, column));
  };
  return static_cast<std::size_t>(std::find_if_not(end.begin(), end.end() - 1, may_be_code) -
                                  end.begin());
}

/// A power of ten, nines, netCDF's or Surfer's fill value, or the limit of a type.
bool is_huge_code(double size) {
  constexpr auto kDigits = std::to_array<std::string_view>(
      {"1.0000", "9.0000", "9.9000", "9.9900", "9.9990", "9.9692", "1.7014", "3.4028", "9.2234"});
  const std::string text = fmt::format("{:.4e}", size);
  return std::ranges::count(kDigits, text.substr(0, text.find('e'))) > 0;
}

}  // namespace

bool is_customary_code(double value) {
  constexpr std::array kOthers{-10.0,   -200.0, -999.25, -32768.0,      -32767.0,    32767.0,
                               65535.0, -128.0, -127.0,  -2147483648.0, 2147483647.0};
  const double size = std::abs(value);
  if (std::ranges::count(kOthers, value) > 0) return true;
  if (size >= 9e18) return is_huge_code(size);
  if (size == std::floor(size) && size < 10) return value < 0 || value >= 7;
  if (size < (value < 0 ? 0.5 : 9)) return false;
  // As a float32 has them.
  std::string digits =
      size == std::floor(size) ? fmt::format("{:.0f}", size) : fmt::format("{:.7g}", size);
  if (size != std::floor(size))
    return digits.find_first_not_of("9.", size < 1 ? 1 : 0) == std::string::npos;
  const char last = digits.back();
  digits.pop_back();
  return last >= '6' && (digits.find_first_not_of('9') == std::string::npos ||
                         digits.find_first_not_of(last) == std::string::npos);
}

bool may_have_codes(const Profile::Column& column) {
  if (column.observed == 0) return false;
  const bool is_balanced =
      column.is_whole && column.lowest >= -3 && column.highest == -column.lowest;
  return (column.lowest == 0 && column.next_lowest >= kLeastAboveZero &&
          column.next_lowest < column.highest) ||
         (column.lowest < 0 && !is_balanced && is_customary_code(column.lowest)) ||
         (column.highest > 0 && is_customary_code(column.highest)) ||
         is_remote(column.lowest, column);
}

OutlyingCodes find_outlying_codes(const Profile::Column& column, Tail high, Tail low,
                                  ValueRange known) {
  const bool has_known = known.lowest <= known.highest;
  for (const double value : {known.lowest, known.highest}) {
    high.add(has_known ? value : kGap);
    low.add(has_known ? -value : kGap);
  }
  const std::array ends{end_of(high, 1), end_of(low, -1)};
  const std::array candidates{count_candidates(ends[0], 1, column, known),
                              count_candidates(ends[1], -1, column, known)};

  OutlyingCodes found;
  std::array<std::size_t, 2> taken{};
  for (std::size_t side = 0; side < 2; ++side) {
    const End& end = ends[side];
    // The low end has yet to be judged when the high end is.
    const double far = side == 0 ? ends[1][candidates[1]].value : ends[0][taken[0]].value;
    for (std::size_t count = 1; count <= candidates[side]; ++count) {
      const Likelihood likelihood = judge({end, count, far, known}, column);
      if (likelihood == Likelihood::none) continue;
      if (likelihood == Likelihood::sure) taken[side] = count;
      for (const Tail::Entry& entry : std::span(end).first(count)) {
        const auto listed = std::ranges::find(found.codes, entry.value, &OutlyingCode::value);
        (listed == found.codes.end()
             ? found.codes.emplace_back(OutlyingCode{entry.value, entry.count, false})
             : *listed)
            .is_sure |= likelihood == Likelihood::sure;
      }
    }
  }
  const End rest(ends[1].begin() + static_cast<std::ptrdiff_t>(taken[1]), ends[1].end());
  found.rest = {rest.front().value, ends[0][taken[0]].value};
  if (rest.size() > 1 && rest.front().value == 0 && !known.holds(0)) {
    const Likelihood likelihood = judge_zero({rest, 1, found.rest.highest, known}, column);
    if (likelihood != Likelihood::none) {
      found.codes.push_back({0, rest.front().count, likelihood == Likelihood::sure});
      found.rest.lowest = rest[1].value;
    }
  }
  return found;
}

}  // namespace kinfill::schema
