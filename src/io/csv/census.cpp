#include "io/csv/census.hpp"

#include <algorithm>

#include "core/table.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {

Form classify(std::string_view text) {
  const bool by_point = parse_number(text, '.').has_value();
  const std::size_t point = text.find('.');
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (!has_comma && point == std::string_view::npos) {
    if (!by_point) return kText;
    if (is_beyond_doubles(text)) return kHuge;
    return text.size() > 1 && text[0] == '0' && is_integer(text) ? kPadded : kPlain;
  }
  // A point that is not followed by just three digits cannot be grouping them.
  const auto digit_at = [&](std::size_t at) {
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
  };
  if (by_point && !has_comma && (!digit_at(point + 3) || digit_at(point + 4))) {
    return kPoint;
  }
  if (!parse_number(text, ',')) return by_point ? kPoint : kText;
  if (!by_point) return kComma;
  return has_comma ? kUnsureComma : kUnsurePoint;
}

void Census::add(std::string_view text, std::uint64_t offset, const Markers& markers,
                 std::size_t column) {
  const auto note = [&](Form form) { highest_[form] = std::max(highest_[form], ~offset); };
  if (text.empty() || text == "NA" || markers.match(column, text)) return;
  if (is_gap_word(text)) {
    ++counts_[kGapWords];
    if (text.front() == '*') note(kStars);
    return;
  }
  Form form = classify(text);
  if (form == kText && without_flag(text) != text) {
    form = classify(without_flag(text));
    counts_[kFlagged] += form == kText ? 0 : 1;
  }
  ++counts_[form != kText ? kNumbers : is_bound(text) ? kBounds : kTexts];
  counts_[kPointLead] += (form == kPoint ? 1 : 0) - (form == kComma ? 1 : 0);
  if (form != kPlain) note(form);
  if (form == kText || markers.by_column[column] == 0) return;
  const auto number = parse_number(without_flag(text), form == kComma ? ',' : '.');
  counts_[kMarkedByValue] += markers.match(column, number.value_or(kGap)) ? 1 : 0;
}

void Census::merge(const Census& other) {
  for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  for (std::size_t i = 0; i < highest_.size(); ++i)
    highest_[i] = std::max(highest_[i], other.highest_[i]);
}

void Census::merge_all(std::span<Census> all, const Collectives& comm) {
  const auto reduce = [&](std::span<Census> columns, auto member,
                          void (Collectives::*operation)(std::span<std::uint64_t>) const) {
    Collectives::Words words;
    for (const Census& column : columns)
      std::ranges::copy(column.*member, std::back_inserter(words));
    (comm.*operation)(words);
    auto next = words.begin();
    for (Census& column : columns) {
      for (std::uint64_t& word : column.*member) word = *next++;
    }
  };
  for (Range rest{0, all.size()}; !rest.empty() && comm.size() > 1;) {
    const Range some = rest.take(kColumnsAtOnce);
    reduce(all.subspan(some.begin, some.size()), &Census::counts_, &Collectives::sum_words);
    reduce(all.subspan(some.begin, some.size()), &Census::highest_, &Collectives::max_words);
  }
}

std::optional<char> Census::own_mark() const {
  if (!has(kPoint) && !has(kComma)) return {};
  return static_cast<std::int64_t>(counts_[kPointLead]) >= 0 ? '.' : ',';
}

}  // namespace kinfill::io::csv
