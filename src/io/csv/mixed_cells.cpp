#include "io/csv/mixed_cells.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "io/hint.hpp"
#include "io/number.hpp"

namespace kinfill::io::csv {
namespace {

constexpr std::size_t kLongestWord = 60;

bool has_digit(std::string_view text) {
  constexpr std::string_view kFullWidth = "\xEF\xBC";  // Such digits start so, in UTF-8.
  return text.find_first_of("0123456789") != std::string_view::npos ||
         text.find(kFullWidth) != std::string_view::npos;
}

/// As "3+" is among counts, and "X" among chromosomes.
bool may_be_level(std::string_view word) {
  constexpr auto kInitialsOfGaps = std::to_array<std::string_view>({"ND", "NR", "DK", "NK", "NS"});
  const auto is_same = [&](auto each) { return equal_but_for_case(word, each); };
  return has_digit(word) || (word.size() <= 2 && std::ranges::none_of(kInitialsOfGaps, is_same));
}

/// As "Refused" and "don't know" do.
bool suggests_no_answer(std::string_view word) {
  constexpr auto kParts = std::to_array<std::string_view>(
      {"refus", "declin", "skip", "miss", "know", "sure", "applic", "ask", "answer", "blank"});
  return std::ranges::any_of(kParts, [&](std::string_view part) {
    for (std::size_t at = 0; at < word.size(); ++at) {
      if (equal_but_for_case(word.substr(at, part.size()), part)) return true;
    }
    return false;
  });
}

/// As "5+" ends a scale of answers.
bool is_top_level(std::string_view word) {
  return word.size() > 1 && word.ends_with('+') &&
         word.find_first_not_of("0123456789") == word.size() - 1;
}

}  // namespace

void MixedCells::add(std::string_view text) {
  const bool is_number = classify(without_flag(text)) != kText;
  Texts& texts = is_number ? numbers_ : is_bound(text) ? bounds_ : words_;
  const std::size_t most = 1 + (is_number ? kFewNumbers : kFewWords);
  text = text.substr(0, kLongestWord + 1);
  if ((texts.size() == most && text > *texts.rbegin()) || texts.contains(text)) return;
  texts.emplace(text);
  if (texts.size() > most) texts.erase(std::prev(texts.end()));
}

void MixedCells::merge(const MixedCells& other) {
  for (const Texts* texts : {&other.words_, &other.bounds_, &other.numbers_}) {
    for (const std::string& text : *texts) add(text);
  }
}

void MixedCells::save(MessageWriter& writer) const {
  writer.put(std::uint64_t{words_.size() + bounds_.size() + numbers_.size()});
  for (const Texts* texts : {&words_, &bounds_, &numbers_}) {
    for (const std::string& text : *texts) writer.put_array(text);
  }
}

void MixedCells::merge(MessageReader& reader) {
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count) {
    const auto text = reader.get_array<char>();
    add({text.begin(), text.end()});
  }
}

bool MixedCells::is_of_numbers(const Census& census) const {
  const bool has_fractions = census.own_mark() || census.has(kUnsurePoint);
  if (!has_fractions && numbers_.size() <= kFewNumbers && std::ranges::any_of(words_, is_top_level))
    return false;
  if (10 * census.texts() <= census.total()) return true;
  const bool has_few_words = words_.size() <= kFewWords;
  if (has_few_words && numbers_.size() > kFewNumbers) return true;
  if (2 * census.texts() > census.total()) return false;
  const bool are_levels = words_.size() > std::max<std::size_t>(numbers_.size(), 3) &&
                          std::ranges::none_of(words_, suggests_no_answer);
  return has_fractions || !bounds_.empty() ||
         (has_few_words && !are_levels && !std::ranges::all_of(words_, may_be_level));
}

std::vector<std::string> MixedCells::gap_words() const {
  // One with a digit is a slip of the pen or a range, and a fill would overwrite what it says.
  const auto is_doubtful = [](const std::string& word) {
    return has_digit(word) || word.size() > kLongestWord || word.find('=') != std::string::npos;
  };
  if (words_.size() > kFewWords || !bounds_.empty() || std::ranges::any_of(words_, is_doubtful))
    return {};
  return {words_.begin(), words_.end()};
}

bool MixedCells::has_limits() const {
  return std::ranges::any_of(bounds_, [](const auto& bound) { return !limit_in(bound).empty(); });
}

std::string MixedCells::cite_others() const {
  std::vector<std::string> cited;
  for (const Texts* texts : {&bounds_, &words_})
    std::ranges::transform(*texts, std::back_inserter(cited), cite);
  const bool has_more = cited.size() > kFewWords;
  cited.resize(std::min(cited.size(), kFewWords));
  return fmt::format("{}{}", fmt::join(cited, ", "), has_more ? " and more" : "");
}

}  // namespace kinfill::io::csv
