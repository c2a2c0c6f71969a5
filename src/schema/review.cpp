#include "schema/review.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::schema {

void Review::add_mixed_columns(const Source& table) {
  const io::Sheet& sheet = table.sheet();
  for (std::uint32_t i = 0; i < table.sheet_columns().size(); ++i) {
    const std::uint32_t column = table.sheet_columns()[i];
    const bool is_sample = table.is_transposed();
    if (!sheet.columns()[column].mixed || !(is_sample || is_number(table.features().roles[i])))
      continue;
    const io::Objection& objection = sheet.objection_to(column);
    findings_.push_back(objection.finding);
    for (const std::string& word : objection.gap_words) {
      words_[word].features.insert(i);
      // A category may have the word as a level.
      words_[word].is_real_elsewhere = !table.features().levels.empty();
    }
    if (objection.has_limits && !is_sample &&
        !std::ranges::binary_search(table.features().censored, i))
      with_limits_.insert(i);
    if (!objection.gap_words.empty()) continue;
    if (!may_ignore_) throw InputError(objection.finding + "; mend it");
    ignored_.insert(is_sample ? list_of(names_of(sheet), {&column, 1}) : list_for({i}));
  }
}

void Review::add_unusable(const Source& table, const UnusableCells& cells) {
  if (cells.firsts().size() > UnusableCells::kMostCodes) {
    findings_.push_back(table.describe(cells.firsts().front()) + "; rescale the column");
    needs_mending_ = true;
    return;
  }
  for (const UnusableCells::Cell& cell : cells.firsts()) {
    findings_.push_back(table.describe(cell));
    unusable_.insert(cell.value);
  }
}

void Review::add_codes(const Source& table, const GapCodes& codes, const Profile& profile) {
  const auto finding_of = [&](double code, std::span<const std::uint32_t> features) {
    constexpr std::size_t kMostNamed = 12;
    std::vector<std::string> names;
    for (const std::uint32_t j : features.first(std::min(features.size(), kMostNamed)))
      names.push_back(table.name_of(j));
    const std::size_t more = features.size() - names.size();
    return fmt::format("{}: {} stands apart from the other values in {}{} {}{}",
                       table.sheet().label(), code, table.is_transposed() ? "row" : "column",
                       features.size() == 1 ? "" : "s", fmt::join(names, ", "),
                       more > 0 ? fmt::format(" and {} more", more) : "");
  };
  for (const auto& [code, features] : codes.doubtful) {
    hints_.push_back(
        {finding_of(code, features) + "; if it marks gaps,",
         option_for(io::format_number(code), {{features.begin(), features.end()}, true})});
  }
  for (const auto& [code, features] : codes.likely) {
    findings_.push_back(finding_of(code, features));
    Marker& marker = codes_[code];
    marker.features.insert(features.begin(), features.end());
    for (std::uint32_t j = 0; j < profile.columns(); ++j) {
      const bool may_hold = ValueRange{profile[j].lowest, profile[j].highest}.holds(code) ||
                            !is_number(table.features().roles[j]);
      if (!may_hold || marker.features.contains(j)) continue;
      marker.is_real_elsewhere = true;
      // Transposed, the option cannot name features, and would turn real values into gaps.
      needs_mending_ |=
          table.is_transposed() && profile[j].lowest < code && code < profile[j].highest;
    }
    // In new rows, or in the other table, a small number may well be real in another column.
    marker.is_real_elsewhere |= std::abs(code) < 200 && marker.features.size() < profile.columns();
  }
}

std::string Review::list_for(const std::set<std::uint32_t>& features) const {
  std::vector<std::uint32_t> columns;
  columns.reserve(features.size());
  for (const std::uint32_t feature : features) columns.push_back(input_.sheet_columns()[feature]);
  return list_of(names_of(input_.sheet()), columns);
}

std::vector<std::string> Review::findings() const {
  constexpr std::size_t kMost = 30;
  std::vector<std::string> lines = findings_;
  if (lines.size() <= kMost) return lines;
  lines.resize(kMost);
  lines.push_back(fmt::format("and {} more", findings_.size() - kMost));
  return lines;
}

std::string Review::option_for(const std::string& text, const Marker& marker) const {
  // Transposed, the option cannot name features.
  return marker.is_real_elsewhere && !input_.is_transposed()
             ? "--missing " + io::shell_word(list_for(marker.features) + "=" + text)
             : "--missing=" + io::shell_word(text);
}

std::string Review::options() const {
  if (needs_mending_ || ignored_.size() >= input_.sheet_columns().size()) return "";
  std::vector<std::string> options;
  for (const double value : unusable_) options.push_back(fmt::format("--missing={}", value));
  for (const auto& [word, marker] : words_) options.push_back(option_for(word, marker));
  for (const auto& [code, marker] : codes_)
    options.push_back(option_for(io::format_number(code), marker));
  if (!ignored_.empty())
    options.push_back("--ignore " + io::shell_word(fmt::format("{}", fmt::join(ignored_, ","))));
  return fmt::format("{}", fmt::join(options, " "));
}

void Review::check(const std::string& command) const {
  if (findings_.empty()) return;
  const bool has_markers = !words_.empty() || !codes_.empty() || !unusable_.empty();
  std::string text =
      fmt::format("some cells would be misread\n  {}\n", fmt::join(findings(), "\n  "));
  std::string if_real = codes_.empty() ? "" : "\nIf those numbers are real values, add --as-is.";
  if (!with_limits_.empty()) {
    if_real += fmt::format(
        "\nTo fill the values that were too low to measure, add --below-limit {} instead.",
        io::shell_word(list_for(with_limits_)));
  }
  if (options().empty())
    throw InputError(text + "Mend them, as no option can put them right." + if_real);
  text += !has_markers ? "Mend them or, to leave those columns as they are"
          : ignored_.empty()
              ? "If they mark gaps"
              : "To take the words and codes for gaps, and leave the other columns as they are";
  text += command.empty() ? fmt::format(", add:\n  {}", options())
                          : fmt::format(", run:\n  {} {}", command, options());
  text += if_real;
  if (!unusable_.empty() && may_ignore_)
    text += "\nIf a value that is too large is real, rescale its column, or add it to --ignore.";
  if (!words_.empty() && may_ignore_)
    text += "\nIf those words are levels, name their columns with --categorical.";
  throw InputError(text);
}

}  // namespace kinfill::schema
