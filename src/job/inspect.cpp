#include "job/inspect.hpp"

#include <fmt/format.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/collectives.hpp"
#include "host/signals.hpp"
#include "host/threads.hpp"
#include "io/hdf5/read/hdf5_sheet.hpp"
#include "job/open.hpp"
#include "kinfill/options.hpp"
#include "schema/flags.hpp"
#include "schema/hints.hpp"
#include "schema/tables.hpp"

namespace kinfill::job {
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

/// Obeys any request to stop, and tells the observer how far the passes over a table have come.
class Progress {
 public:
  Progress(Observer& observer, RowNumber rows, std::size_t passes)
      : observer_(observer), rows_(rows), passes_(passes) {}

  /// This rank, which stands for all, has reached `row` in its `share` for the current pass.
  void reach(RowNumber row, Range share) const {
    host::obey_stop_request();
    const double part = static_cast<double>(row - share.begin) / static_cast<double>(share.size());
    const double fraction = (static_cast<double>(pass_) + part) / static_cast<double>(passes_);
    observer_.progress(static_cast<RowNumber>(fraction * static_cast<double>(rows_)), rows_);
  }
  void end_pass() { ++pass_; }

 private:
  Observer& observer_;
  RowNumber rows_;
  std::size_t passes_;
  std::size_t pass_ = 0;
};

Profile profile_of(const mpi::Communicator& comm, const schema::Source& source,
                   Progress& progress) {
  Profile profile(source.columns());
  const Range share = Range{0, source.rows()}.part(comm.rank(), comm.size());
  together(comm, [&] {
    source.read_blocks(share, [&](RowNumber first, TableView block) {
      profile.add(block);
      progress.reach(first + block.rows, share);
    });
  });
  progress.end_pass();
  profile.merge_all(comm);
  return profile;
}

void measure_numbers(const mpi::Communicator& comm, const io::Sheet& sheet, const Columns& columns,
                     Progress& progress, Inspection& result) {
  const schema::Features features{{}, Roles(columns.size()), {}};
  const Profile profile = profile_of(comm, {sheet, features, columns, false}, progress);
  if (const std::uint64_t cells = comm.sum(sheet.cells_out_of_range()); cells > 0)
    result.remarks.push_back("Note that " + schema::out_of_range_text(cells));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Inspection::Column& column = result.columns[columns[i]];
    column.gaps = sheet.rows() - profile[i].observed;
    if (profile[i].observed == 0) continue;
    if (column.kind == "number" && profile[i].is_whole) column.kind = "integer";
    column.lowest = profile[i].lowest;
    column.highest = profile[i].highest;
  }
}

void count_text_gaps(const mpi::Communicator& comm, const io::Sheet& sheet, const Columns& columns,
                     Progress& progress, Inspection& result) {
  if (columns.empty()) return;
  std::vector<std::uint64_t> gaps(columns.size());
  const Range share = Range{0, sheet.rows()}.part(comm.rank(), comm.size());
  together(comm, [&] {
    for (Range rest = share; !rest.empty(); progress.reach(rest.begin, share)) {
      const auto texts =
          sheet.read_text(sheet.take_text_rows(rest, columns.size()), columns, io::Wording::levels);
      for (std::size_t i = 0; i < texts.size(); ++i)
        gaps[i % gaps.size()] += texts[i].empty() ? 1 : 0;
    }
  });
  progress.end_pass();
  comm.sum_words(gaps);
  for (std::size_t i = 0; i < columns.size(); ++i) result.columns[columns[i]].gaps = gaps[i];
}

}  // namespace

Inspection inspect(const mpi::Communicator& comm, const schema::Choices& choices,
                   Observer& observer) {
  host::set_threads(comm, comm.node_mates(), 0, std::bind_front(&Observer::warn, &observer));
  Inspection result;
  together(comm, [&] { list_datasets(choices.input, result); });
  // Ranks that differ here see different files, which opening them will report.
  if (comm.all_equal(result.must_choose ? 1 : 0) && result.must_choose) return result;

  auto sheet = open_input(comm, choices);
  together(comm, [&] { sheet->check_is_stored(); });
  result.label = sheet->label();
  result.rows = sheet->rows();
  result.remarks = sheet->remarks();
  Columns numbers;
  Columns texts;
  Columns faulty;
  for (std::uint32_t j = 0; j < sheet->columns().size(); ++j) {
    constexpr std::array<std::string_view, 4> kKinds{"number", "text", "label", "other"};
    const io::Column& column = sheet->columns()[j];
    result.columns.push_back(
        {column.name, column.mixed ? "mixed" : kKinds.at(static_cast<std::size_t>(column.kind))});
    if (column.kind != io::Kind::other)
      (column.kind == io::Kind::number ? numbers : texts).push_back(j);
    if (!column.mixed) continue;
    faulty.push_back(j);
    result.objections.push_back(sheet->objection_to(j));
  }
  Progress progress(observer, sheet->rows(), texts.empty() ? 2 : 3);
  measure_numbers(comm, *sheet, numbers, progress, result);
  count_text_gaps(comm, *sheet, texts, progress, result);

  // The hints are those that a run would give, once it could start.
  schema::Choices workable = choices;
  const std::string list = schema::list_of(schema::names_of(*sheet), faulty);
  if (!faulty.empty()) workable.ignore.push_back(list);
  if (numbers.size() == faulty.size() && choices.categorical.empty()) {
    result.hints = sheet->hints();
    return result;
  }
  schema::Tables tables(comm, sheet, nullptr, workable);
  tables.find_levels(comm, host::obey_stop_request);
  result.hints =
      schema::find_hints(tables.input(), profile_of(comm, tables.input(), progress), true);
  if (!faulty.empty())
    result.hints.push_back({"to go ahead without the mixed columns,",
                            fmt::format("{} {}", schema::kFlags.ignore, io::shell_word(list))});
  return result;
}

}  // namespace kinfill::job
