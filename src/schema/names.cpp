#include "schema/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <compare>
#include <sstream>

#include "core/select.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"
#include "kinfill/options.hpp"

namespace kinfill::schema {
namespace {

using Columns = std::vector<std::uint32_t>;

template <class Test>
Columns matching(const Names& names, const Test& test) {
  Columns found;
  for (std::uint32_t j = 0; j < names.size(); ++j) {
    if (test(names[j])) found.push_back(j);
  }
  return found;
}

/// "3", "3-7" or "3-"; nothing unless it lies within the table.
std::optional<Range> parse_range(std::string_view item, std::size_t width) {
  Range range{0, width - 1};
  auto result = std::from_chars(item.begin(), item.end(), range.begin);
  const std::string_view rest(result.ptr, item.end());
  if (result.ec != std::errc{} || !(rest.empty() || rest.starts_with('-'))) return {};
  if (rest.empty()) range.end = range.begin;
  if (rest.size() > 1) {
    result = std::from_chars(rest.begin() + 1, rest.end(), range.end);
    if (result.ec != std::errc{} || result.ptr != rest.end()) return {};
  }
  if (range.begin > range.end || range.end >= width) return {};
  return Range{range.begin, range.end + 1};
}

Columns resolve(const Names& names, const std::string& item, std::string_view option) {
  Columns found =
      matching(names, [&](const std::string& name) { return name == item && !item.empty(); });
  if (const auto range = parse_range(item, names.size())) {
    Columns numbered;
    for (auto j = static_cast<std::uint32_t>(range->begin); j < range->end; ++j)
      numbered.push_back(j);
    if (found.empty() || found == numbered || range->size() > 1)
      return found.empty() ? numbered : found;
    throw InputError(fmt::format(
        "{}: '{}' is the name of column {} and the number of another; write {}-{} or {}-{}", option,
        item, found[0], found[0], found[0], item, item));
  }
  if (found.empty())
    found = matching(names, [&](const std::string& name) {
      return io::equal_but_for_case(name, item) && !item.empty();
    });
  if (!found.empty()) return found;

  // ".*" stands for anything too, so that a pattern means the same as a glob or as a regex.
  std::string pattern = item;
  for (std::size_t at = 0; (at = pattern.find(".*")) != std::string::npos;) pattern.erase(at, 1);
  return matching(names, [&](const std::string& name) {
    return !item.empty() && fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace

std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

Names names_of(const io::Sheet& sheet) {
  Names names;
  names.reserve(sheet.columns().size());
  for (const io::Column& column : sheet.columns()) names.push_back(column.name);
  return names;
}

Names row_names(const io::Sheet& sheet) {
  if (sheet.rows() > kMaxColumns) {
    throw InputError(fmt::format("transposed, {} has {} columns, and the limit is {}",
                                 sheet.label(), sheet.rows(), kMaxColumns));
  }
  for (std::uint32_t j = 0; j < sheet.columns().size(); ++j) {
    const io::Kind kind = sheet.columns()[j].kind;
    if (kind == io::Kind::label || kind == io::Kind::text)
      return sheet.read_text({0, sheet.rows()}, {&j, 1}, io::Wording::as_is);
  }
  return Names(sheet.rows());
}

bool is_nameless(const Names& names) { return std::ranges::all_of(names, &std::string::empty); }

std::vector<bool> pick(const Names& names, const Lists& lists, std::string_view option,
                       const Names& others) {
  std::vector<bool> picked(names.size());
  for (const std::string& list : lists) {
    // A name with a comma in it can be given by itself.
    const char between =
        std::ranges::count(names, list) + std::ranges::count(others, list) > 0 ? '\0' : ',';
    std::istringstream items(list.empty() ? " " : list);
    for (std::string item; std::getline(items, item, between);) {
      item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
      const Columns found = resolve(names, item, option);
      if (found.empty() && (others.empty() || resolve(others, item, option).empty())) {
        throw InputError(fmt::format("{}: no column matches {}; there are {}, numbered from 0: {}",
                                     option, io::cite(item), names.size(),
                                     mention(names, numbers_below(names.size()))));
      }
      for (const std::uint32_t column : found) picked[column] = true;
    }
  }
  return picked;
}

std::string list_of(const Names& names, std::span<const std::uint32_t> columns) {
  constexpr std::size_t kLongestRunByName = 3;
  std::vector<std::string_view> sorted;  // Made when it is first needed.
  const auto count_of = [&](std::string_view name) {
    if (sorted.empty()) std::ranges::sort(sorted = {names.begin(), names.end()});
    return std::ranges::upper_bound(sorted, name) - std::ranges::lower_bound(sorted, name);
  };
  std::vector<std::string> items;
  for (std::size_t i = 0, end = 0; i < columns.size(); i = end) {
    for (end = i + 1; end < columns.size() && columns[end] == columns[end - 1] + 1;) ++end;
    if (end - i > kLongestRunByName) {
      items.push_back(fmt::format("{}-{}", columns[i], columns[end - 1]));
      continue;
    }
    end = i + 1;
    const std::string& name = names[columns[i]];
    const bool serves = !name.empty() && name.find_first_of(",=<>!\r\n") == std::string::npos &&
                        name.find(" if ") == std::string::npos && !name.starts_with('-') &&
                        !parse_range(name, names.size()) && count_of(name) == 1;
    const std::string number = std::to_string(columns[i]);
    items.push_back(serves                  ? name
                    : count_of(number) == 0 ? number
                                            : fmt::format("{0}-{0}", number));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

std::string mention(const Names& names, std::span<const std::uint32_t> columns) {
  constexpr std::size_t kMost = 100;
  if (std::ranges::all_of(columns, [&](std::uint32_t j) { return names[j].empty(); }) &&
      columns.size() < 100'000) {
    std::string list = list_of(names, columns);
    if (list.size() < 4 * kMost) return list;
  }
  std::vector<std::string> items;
  for (const std::uint32_t j : columns.first(std::min(columns.size(), kMost))) {
    items.push_back(names[j].empty() ? std::to_string(j) : names[j].substr(0, 200));
  }
  return fmt::format(
      "{}{}", fmt::join(items, ", "),
      columns.size() > kMost ? fmt::format(" and {} more", columns.size() - kMost) : "");
}

std::vector<std::optional<std::uint32_t>> pair_up(const Names& own, const Names& others) {
  std::vector<std::optional<std::uint32_t>> pairs(own.size());
  if (own == others || is_nameless(own) || is_nameless(others)) {
    for (std::uint32_t j = 0; j < own.size() && own.size() == others.size(); ++j) pairs[j] = j;
    return pairs;
  }
  // Columns with the same name pair up in their order.
  Columns unpaired = numbers_below(own.size());
  Columns free = numbers_below(others.size());
  for (const bool exactly : {true, false}) {
    const auto compare = [&](const std::string& a, const std::string& b) {
      return exactly ? a <=> b : lowered(a) <=> lowered(b);
    };
    for (const auto& [columns, names] : {std::pair{&unpaired, &own}, {&free, &others}}) {
      std::ranges::sort(*columns, [&, list = names](std::uint32_t a, std::uint32_t b) {
        const auto order = compare((*list)[a], (*list)[b]);
        return std::is_eq(order) ? a < b : std::is_lt(order);
      });
    }
    Columns left;
    auto next = unpaired.begin();
    for (const std::uint32_t other : free) {
      while (next != unpaired.end() && std::is_lt(compare(own[*next], others[other]))) ++next;
      if (next != unpaired.end() && std::is_eq(compare(own[*next], others[other]))) {
        pairs[*next++] = other;
      } else {
        left.push_back(other);
      }
    }
    free = std::move(left);
    std::erase_if(unpaired, [&](std::uint32_t j) { return pairs[j].has_value(); });
  }
  return pairs;
}

}  // namespace kinfill::schema
