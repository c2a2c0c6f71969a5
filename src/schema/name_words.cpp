#include "schema/name_words.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

namespace kinfill::schema {
namespace {

using Words = std::vector<std::string>;

/// The runs of letters in a name, in lower case. "PassengerId" has two.
Words words_of(std::string_view name) {
  Words words;
  unsigned char before = 0;
  for (const char c : name) {
    const auto letter = static_cast<unsigned char>(c);
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(before) == 0 || (std::islower(before) != 0 && std::isupper(letter) != 0))
        words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    before = letter;
  }
  return words;
}

/// `list` has a space on each side of each word.
bool is_among(std::string_view list, const std::string& word) {
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

/// Whether any word of `name` is in `list`, or is its plural.
bool has_word(std::string_view name, std::string_view list) {
  return std::ranges::any_of(words_of(name), [&](const std::string& word) {
    return is_among(list, word) ||
           (word.ends_with('s') && is_among(list, word.substr(0, word.size() - 1)));
  });
}

std::string last_word(std::string_view name) {
  const Words words = words_of(name);
  return words.empty() ? "" : words.back();
}

}  // namespace

bool is_called_id(std::string_view name) {
  return is_among(
      " id uid uuid guid eid seqn mrn subjid usubjid caseid userid patid hhid pid rowid ",
      last_word(name));
}

bool names_subject(std::string_view name) {
  constexpr std::string_view kWords =
      " subject patient participant respondent student customer household ptnum serial ";
  const Words words = words_of(name);
  const std::string last = last_word(name);
  return is_among(kWords, last) || (!words.empty() && words.front() == "id") ||
         (last.ends_with("id") && is_among(kWords, last.substr(0, last.size() - 2)));
}

bool names_numbering(std::string_view name) {
  const std::string last = last_word(name);
  return last.ends_with("id") ||
         is_among(
             " no nr num number index idx row rownames rowname unnamed key code record case obs "
             "observation sample person ",
             last);
}

bool names_quantity(std::string_view name) {
  return has_word(
      name,
      " age ageyr agegrp agegroup alter edad year yr jahr date time t day week month quarter hour "
      "minute min second sec period wave step "
      "frame epoch cycle depth height altitude level distance position pos dose rank wavelength nm "
      "temperature temp ");
}

bool names_amount(std::string_view name) {
  return has_word(name,
                  " salary wage pay paid income earning bonus rent spend spending expense "
                  "expenditure cost fee sale revenue amount balance loan tax hour ");
}

}  // namespace kinfill::schema
