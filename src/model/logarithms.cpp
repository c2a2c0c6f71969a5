#include "model/logarithms.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "core/parallel.hpp"
#include "kinfill/error.hpp"
#include "schema/flags.hpp"
#include "stats/elementary.hpp"

namespace kinfill::model {

void check_loggable(const schema::Source& table, const Profile& profile) {
  for (const std::uint32_t j : table.features().logged) {
    if (profile[j].observed == 0 || profile[j].lowest > 0) continue;
    throw InputError(fmt::format(
        "{0}: {1} {2} holds {3}, which has no logarithm; add {4}={3} if it marks a gap, or "
        "else take no logarithms there",
        table.sheet().label(), table.is_transposed() ? "row" : "column", io::cite(table.name_of(j)),
        profile[j].lowest + 0.0, schema::kFlags.missing));
  }
}

void take_logs(TableSpan rows, std::span<const std::uint32_t> columns) {
  if (columns.empty()) return;
  parallel_for(rows.rows, 16 * columns.size(), [&](std::size_t row) {
    for (const std::uint32_t j : columns)
      rows[row][j] = rows[row][j] > 0 ? elementary::log(rows[row][j]) : kGap;
  });
}

double from_log(double logarithm) {
  std::array<char, 32> text{};
  double value = elementary::exp(logarithm);
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 12).ptr;
  std::from_chars(text.data(), end, value);
  return value;
}

}  // namespace kinfill::model
