#include "schema/markers.hpp"

#include <fmt/format.h>

#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::schema {

void add_markers(io::Markers& markers, const io::Sheet& sheet, std::span<const std::string> rules,
                 const Names& listed) {
  if (markers.values.size() + rules.size() > io::Markers::kMost) {
    throw InputError(fmt::format("--missing may be given at most {} times", io::Markers::kMost));
  }
  if (markers.values.empty()) markers.by_column = Buffer<bits::Word>(sheet.columns().size());
  for (const std::string& rule : rules) {
    const std::string value = value_in(rule);
    const bits::Word bit = bits::Word{1} << markers.values.size();
    markers.values.push_back(
        {value, io::parse_number(value).value_or(io::parse_number(value, ',').value_or(kGap))});
    if (value.size() == rule.size()) {
      for (bits::Word& set : markers.by_column.span()) set |= bit;
      continue;
    }
    const std::vector<bool> picked =
        pick(listed, {rule.substr(0, rule.rfind('='))},
             value == io::Markers::kUnderLimit ? "--below-limit" : "--missing");
    const auto pairs = pair_up(listed, names_of(sheet));
    for (std::size_t j = 0; j < picked.size(); ++j) {
      if (picked[j] && pairs[j]) markers.by_column[*pairs[j]] |= bit;
    }
  }
}

}  // namespace kinfill::schema
