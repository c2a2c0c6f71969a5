#include "schema/identifiers.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "schema/name_words.hpp"

namespace kinfill::schema {

bool is_identifier(const io::Column& column, std::span<const double> first, RowNumber rows) {
  constexpr std::size_t kEnoughRows = 20;
  constexpr std::size_t kMostLevels = 10;
  std::vector<double> values;
  std::ranges::remove_copy_if(first, std::back_inserter(values), is_gap);
  if (values.empty() || std::ranges::any_of(values, [](double x) { return x != std::floor(x); }))
    return false;
  const bool rises = std::ranges::is_sorted(values);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool are_distinct = values.size() == first.size();
  if (is_called_id(column.name) ||
      (names_subject(column.name) && (are_distinct || values.size() > kMostLevels)))
    return true;
  if (!are_distinct || names_quantity(column.name)) return false;

  const auto count = static_cast<double>(values.size());
  const double width = values.back() - values.front() + 1;
  const bool is_dense_or_ordered = width <= 2 * count || (rises && count >= 50);
  if (names_numbering(column.name) && count >= 5 && is_dense_or_ordered) return true;
  if (values.size() < kEnoughRows) return false;
  if (column.padded) return true;
  // Row numbers, in order or shuffled. Years do not start so low, or so high.
  const auto all = static_cast<double>(rows);
  const bool are_years = values.front() > 1001 && values.front() < 2100;
  const bool is_consecutive = rises && width == count;
  return (is_consecutive && values.front() > 1000 && !are_years) ||
         (is_consecutive && (values.front() == 0 || values.front() == 1)) ||
         (values.front() >= 0 && values.back() <= all && width >= 0.99 * all);
}

}  // namespace kinfill::schema
