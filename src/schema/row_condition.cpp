#include "schema/row_condition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/number.hpp"
#include "kinfill/error.hpp"
#include "schema/spelling.hpp"

namespace kinfill::schema {
namespace {

std::string unwrapped(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1).erase(0, text.find_first_not_of(' '));
  const bool is_quoted =
      text.size() > 1 && text.find_first_of("\"'") == 0 && text.back() == text.front();
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

RowCondition::RowCondition(const std::string& text, const Source& source, const Names& listed)
    : source_(&source) {
  const auto refuse = [&](std::string_view why) {
    throw InputError(fmt::format("--leave: in {}, {}", io::cite(text), why));
  };
  using enum Comparison;
  constexpr auto kSigns = std::to_array<std::pair<std::string_view, Comparison>>({{"<=", at_most},
                                                                                  {">=", at_least},
                                                                                  {"!=", unequal},
                                                                                  {"==", equal},
                                                                                  {"<", less},
                                                                                  {">", greater},
                                                                                  {"=", equal}});
  const std::size_t at = std::min({text.find_first_of("<>="), text.find("!="), text.size()});
  const auto* sign = std::ranges::find_if(kSigns, [&](const auto& each) {
    return std::string_view(text).substr(at).starts_with(each.first);
  });
  if (sign == kSigns.end()) refuse("expected COLUMN=VALUE, or the same with <, >, <=, >= or !=");
  comparison_ = sign->second;
  value_ = unwrapped(text.substr(at + sign->first.size()));
  number_ = io::parse_number(value_).value_or(kGap);

  const std::vector<bool> picked = pick(listed, {unwrapped(text.substr(0, at))}, "--leave");
  if (std::ranges::count(picked, true) != 1) refuse("name one column");
  const auto place = static_cast<std::size_t>(std::ranges::find(picked, true) - picked.begin());
  const auto paired = pair_up(listed, source.place_names())[place];
  if (!paired) refuse(fmt::format("that column is not in {}", source.sheet().label()));
  column_ = paired.value();
  const std::vector<std::uint32_t>& places = source.feature_places();
  if (const auto found = std::ranges::find(places, column_); found != places.end())
    feature_ = static_cast<std::uint32_t>(found - places.begin());

  const bool is_plain = feature_ && is_number(source.features().roles[*feature_]);
  const io::Column column =
      source.is_transposed() ? io::Column() : source.sheet().columns()[column_];
  const bool is_order = comparison_ != equal && comparison_ != unequal;
  if (column.kind == io::Kind::other) refuse("that column is neither numbers nor text");
  if (is_order && column.kind == io::Kind::text && !column.blank)
    refuse("that column is text, so use = or !=");
  if (is_gap(number_) && (is_order || (is_plain && !value_.empty())))
    refuse("the value must be a number");
  if (comparison_ == equal && is_gap(number_) && !value_.empty())
    complaint_ = fmt::format("--leave: in {}, no row has {}; check its spelling", io::cite(text),
                             io::cite(value_));
  if (!feature_ || is_plain) return;
  const std::vector<std::string>& levels = source.features().levels.at(*feature_).all();
  is_exact_ = !is_plain_words(value_) && std::ranges::count(levels, value_) > 0;
  for (const std::string& level : levels) by_code_.push_back(holds(level) ? 1 : 0);
}

bool RowCondition::holds(double cell) const {
  using enum Comparison;
  if (value_.empty()) return is_gap(cell) == (comparison_ == equal);
  // A float32 is meant to equal the number that it is printed as.
  const bool is_same =
      cell == number_ || (std::abs(number_) < 1e7 && cell == static_cast<float>(number_));
  if (is_same) return comparison_ == equal || comparison_ == at_most || comparison_ == at_least;
  if (cell < number_)
    return comparison_ == less || comparison_ == at_most || comparison_ == unequal;
  return cell > number_ &&
         (comparison_ == greater || comparison_ == at_least || comparison_ == unequal);
}

bool RowCondition::holds(const std::string& level) const {
  if (level.empty() || value_.empty()) return holds(level.empty() ? kGap : 0.0);
  if (const auto number = io::parse_number(level); number && !is_gap(number_))
    return holds(*number);
  const bool is_same = is_exact_ ? level == value_ : io::equal_but_for_case(level, value_);
  return comparison_ == (is_same ? Comparison::equal : Comparison::unequal);
}

std::vector<char> RowCondition::test(RowNumber first, TableView block) const {
  std::vector<char> results;
  results.reserve(block.rows);
  const Role role = feature_ ? source_->features().roles[*feature_] : Role::category;
  const bool holds_if_absent = holds(kGap);
  bool is_settled = feature_.has_value();
  for (std::size_t row = 0; row < block.rows && is_settled; ++row) {
    const double cell = block[row][*feature_];
    if (is_number(role) || is_gap(cell)) {
      results.push_back(holds(cell) ? 1 : 0);
      continue;
    }
    const auto code =
        role == Role::category ? category_level(cell) : static_cast<std::size_t>(cell);
    // A level that a model never saw has no code of its own, so the text must be read.
    is_settled = code <= by_code_.size() || source_->is_transposed();
    results.push_back(code < by_code_.size() ? by_code_[code] : static_cast<char>(holds_if_absent));
  }
  if (is_settled) return results;
  results.clear();
  const io::Sheet& sheet = source_->sheet();
  for (Range rest{first, first + block.rows}; !rest.empty();) {
    for (const std::string& level :
         sheet.read_text(sheet.take_text_rows(rest, 1), {&column_, 1}, io::Wording::levels))
      results.push_back(holds(level) ? 1 : 0);
  }
  return results;
}

}  // namespace kinfill::schema
