#include "schema/fitted_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/select.hpp"
#include "core/wording.hpp"
#include "kinfill/error.hpp"
#include "schema/markers.hpp"

namespace kinfill::schema {

FittedColumns FittedColumns::of(const Source& train, const Choices& choices) {
  FittedColumns fitted{names_of(train.sheet()),
                       {train.sheet_columns().begin(), train.sheet_columns().end()},
                       train.features(),
                       train.is_transposed(),
                       choices.missing,
                       choices.as_is,
                       choices.gaps,
                       {train.time_columns().begin(), train.time_columns().end()}};
  if (fitted.transposed) {
    fitted.names = train.features().row_names;
    fitted.used = numbers_below(fitted.names.size());
    // These lists name samples, and new rows are other samples.
    std::erase_if(fitted.missing, [](const std::string& rule) { return value_in(rule) != rule; });
  }
  return fitted;
}

io::Markers FittedColumns::markers_for(const io::Sheet& sheet, const Lists& more) const {
  io::Markers markers;
  add_markers(markers, sheet, missing, names);
  add_markers(markers, sheet, more, names_of(sheet));
  return markers;
}

std::vector<std::uint32_t> FittedColumns::counterparts_in(const io::Sheet& sheet,
                                                          io::ColumnNumbers wanted) const {
  const Names own = transposed ? row_names(sheet) : names_of(sheet);
  const std::string_view noun = transposed ? "row" : "column";
  const auto pairs = pair_up(names, own);
  std::vector<std::uint32_t> found;
  std::vector<std::uint32_t> absent;
  for (const std::uint32_t j : wanted) pairs[j] ? found.push_back(*pairs[j]) : absent.push_back(j);
  if (!absent.empty()) {
    throw InputError(
        is_nameless(names) || is_nameless(own)
            ? fmt::format("{0} has {1} {3}s, but the model was fitted on {2}; unless both name "
                          "them, they must have the same {3}s in the same order",
                          sheet.label(), own.size(), names.size(), noun)
            : fmt::format("{} has no {} {}, which the model uses", sheet.label(), noun,
                          mention(names, absent)));
  }
  return found;
}

std::vector<std::uint32_t> FittedColumns::find_time_in(const io::Sheet& sheet) const {
  return time.empty() ? time : counterparts_in(sheet, time);
}

std::vector<std::uint32_t> FittedColumns::find_in(const io::Sheet& sheet) const {
  std::vector<std::uint32_t> found = counterparts_in(sheet, used);
  for (std::size_t feature = 0; feature < found.size() && !transposed; ++feature) {
    const io::Column& column = sheet.columns()[found[feature]];
    const bool is_numeric = is_number(features.roles[feature]);
    if (is_numeric) sheet.check_readable(found[feature]);
    if (column.blank && column.kind == io::Kind::text) continue;
    if (is_numeric ? column.kind == io::Kind::number : column.kind != io::Kind::other) continue;
    throw InputError(fmt::format("column {} holds {} in the model, but not in {}",
                                 io::cite(sheet.name_of(found[feature])),
                                 is_numeric ? "numbers" : "numbers or plain text", sheet.label()));
  }
  return found;
}

std::string new_levels_text(const std::string& column, const std::set<std::string>& levels) {
  return fmt::format("column {} has {} that the model never saw, such as {}", io::cite(column),
                     counted(levels.size(), "value"), io::cite(*levels.begin()));
}

}  // namespace kinfill::schema
