#include "model/public_columns.hpp"

#include "core/select.hpp"

namespace kinfill::model {

std::vector<CodedColumn> coded_columns(std::span<const Column> columns) {
  std::vector<CodedColumn> coded;
  for (const Column& column : columns) {
    CodedColumn& each = coded.emplace_back();
    each.column.name = column.name;
    each.column.kind = column.levels.empty() ? io::Kind::number : io::Kind::text;
    each.dictionary = column.levels;
  }
  return coded;
}

SheetImputer::Request request_for(std::span<const Column> columns, const Fitting& fitting) {
  schema::Names names;
  for (const Column& column : columns) names.push_back(column.name);
  const auto list_with = [&](Role role) {
    std::vector<std::uint32_t> places = numbers_below(columns.size());
    std::erase_if(places, [&](std::uint32_t j) { return columns[j].role != role; });
    return places.empty() ? schema::Lists{} : schema::Lists{schema::list_of(names, places)};
  };
  if (std::ranges::count(columns, Role::group, &Column::role) > 1)
    throw InputError("only one column may be the group");
  SheetImputer::Request request{{}, fitting.options, fitting.tuned, fitting.seed};
  if (fitting.tuned != TunedOptions{} && request.options == Fitting().options) request.options = {};
  request.tables.as_is = fitting.as_is;
  request.tables.gaps = {fitting.fill, fitting.leave, fitting.max_missing, fitting.fill_all};
  request.tables.round = list_with(Role::rounded);
  request.tables.categorical = list_with(Role::category);
  request.tables.group_by = list_with(Role::group);
  return request;
}

Tally transform(const SheetImputer& imputer, TableSpan table, std::span<Column> columns) {
  std::vector<CodedColumn> coded = coded_columns(columns);
  const Tally tally = imputer.transform(table, coded, {}, {}, {}, {}).tally;
  for (std::size_t j = 0; j < columns.size(); ++j)
    columns[j].levels = std::move(coded[j].dictionary);
  return tally;
}

}  // namespace kinfill::model
