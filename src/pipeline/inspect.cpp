#include "pipeline/inspect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "comm/agree.hpp"
#include "io/hdf5/hdf5_sheet.hpp"
#include "kinfill/options.hpp"
#include "pipeline/signals.hpp"
#include "pipeline/threads.hpp"
#include "schema/hints.hpp"
#include "schema/tables.hpp"

namespace kinfill::pipeline {
namespace {

using Columns = std::vector<std::uint32_t>;

void list_datasets(const io::TableName& name, Inspection& result) {
  if (!io::is_hdf5(name.file)) return;
  const io::h5::Id file = io::open_hdf5(name.file);
  result.datasets = io::list_entries(file, true);
  const std::vector<io::Entry> candidates = io::list_entries(file);
  const io::Entry* entry = io::default_entry(file, candidates);
  result.must_choose = name.dataset.empty() && (entry == nullptr || !entry->objection.empty());
}

schema::Profile profile_of(const comm::Communicator& comm, const schema::Source& source) {
  schema::Profile profile(source.columns());
  comm::together(comm, [&] {
    source.read_blocks(Range{0, source.rows()}.part(comm.rank(), comm.size()),
                       [&](RowNumber /*first*/, TableView block) {
                         obey_stop_request();
                         profile.add(block);
                       });
  });
  profile.merge_all(comm);
  return profile;
}

void measure_numbers(const comm::Communicator& comm, const io::Sheet& sheet, const Columns& columns,
                     Inspection& result) {
  const schema::Features features{schema::Names(columns.size()), Roles(columns.size()), {}};
  const schema::Profile profile = profile_of(comm, {sheet, features, columns, false});
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Inspection::Column& column = result.columns[columns[i]];
    column.gaps = sheet.rows() - profile[i].observed;
    if (profile[i].observed == 0) continue;
    if (column.kind == "number" && profile[i].is_whole) column.kind = "integer";
    column.lowest = profile[i].lowest;
    column.highest = profile[i].highest;
  }
}

void count_text_gaps(const comm::Communicator& comm, const io::Sheet& sheet, const Columns& columns,
                     Inspection& result) {
  std::vector<std::uint64_t> gaps(columns.size());
  comm::together(comm, [&] {
    for (Range rest = Range{0, columns.empty() ? 0 : sheet.rows()}.part(comm.rank(), comm.size());
         !rest.empty();) {
      obey_stop_request();
      const auto texts = sheet.read_text(rest.take(io::text_rows_at_once(columns.size())), columns,
                                         io::Wording::levels);
      for (std::size_t i = 0; i < texts.size(); ++i)
        gaps[i % gaps.size()] += texts[i].empty() ? 1 : 0;
    }
  });
  comm.sum_words(gaps);
  for (std::size_t i = 0; i < columns.size(); ++i) result.columns[columns[i]].gaps = gaps[i];
}

}  // namespace

Inspection inspect(const comm::Communicator& comm, const schema::Choices& choices,
                   Observer& observer) {
  set_threads(comm, comm.node_mates(), 0, observer);
  Inspection result;
  comm::together(comm, [&] { list_datasets(choices.input, result); });
  if (result.must_choose) return result;

  auto sheet = schema::open_input(comm, choices, obey_stop_request);
  result.label = sheet->label();
  result.rows = sheet->rows();
  result.remarks = sheet->remarks();
  Columns numbers;
  Columns texts;
  Columns faulty;
  for (std::uint32_t j = 0; j < sheet->columns().size(); ++j) {
    constexpr std::array<std::string_view, 4> kKinds{"number", "text", "label", "other"};
    const io::Column& column = sheet->columns()[j];
    result.columns.push_back({column.name, column.objection.empty()
                                               ? kKinds.at(static_cast<std::size_t>(column.kind))
                                               : "mixed"});
    if (column.kind != io::Kind::other)
      (column.kind == io::Kind::number ? numbers : texts).push_back(j);
    if (column.objection.empty()) continue;
    faulty.push_back(j);
    result.objections.push_back(column.objection);
  }
  measure_numbers(comm, *sheet, numbers, result);
  count_text_gaps(comm, *sheet, texts, result);

  // The hints are those that a run would give, once it could start.
  schema::Choices workable = choices;
  const std::string list = schema::list_of(schema::names_of(*sheet), faulty);
  if (!faulty.empty()) workable.ignore.push_back(list);
  if (numbers.size() == faulty.size() && choices.categorical.empty()) {
    result.hints = sheet->hints();
    return result;
  }
  schema::Tables tables(comm, std::move(sheet), workable, obey_stop_request);
  tables.find_levels(comm, obey_stop_request);
  result.hints = schema::find_hints(tables.input(), profile_of(comm, tables.input()), false);
  if (!faulty.empty())
    result.hints.push_back(
        {"to go ahead without the mixed columns,", "--ignore " + io::shell_word(list)});
  return result;
}

}  // namespace kinfill::pipeline
