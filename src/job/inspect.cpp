#include "job/inspect.hpp"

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
#include "schema/inferred_roles.hpp"
#include "schema/review.hpp"
#include "schema/structural_gaps.hpp"

namespace kinfill::job {
namespace {

using Columns = std::vector<std::uint32_t>;

void list_datasets(const io::TableName& name, Inspection& result) {
  if (io::container_of({name.file, name.label()}) != io::Container::hdf5) return;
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

Profile profile_of(const mpi::Communicator& comm, const schema::Source& source, Progress& progress,
                   schema::UnusableCells* unusable = nullptr) {
  Profile profile(source.columns());
  const Range share = Range{0, source.rows()}.part(comm.rank(), comm.size());
  together(comm, [&] {
    source.read_blocks(share, [&](RowNumber first, TableSpan block) {
      if (unusable != nullptr) unusable->take_from(first, block);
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
  const schema::Features features{{}, Roles(columns.size()), {}, {}, {}};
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

/// Adds what a run with no other options would say, once it could start.
void add_advice(const mpi::Communicator& comm, const schema::Tables::SharedSheet& sheet,
                const schema::Choices& choices, Progress& progress, Inspection& result) {
  constexpr auto kShared = schema::Tables::Reading::shared_files;
  const io::Tick tick = host::obey_stop_request;
  const schema::Choices inferred =
      schema::with_inferred_roles(comm, *sheet, *sheet, choices, Strategy::learned, kShared, tick);
  for (const std::uint32_t j : inferred.identifiers) result.columns[j].kind = "id";
  const auto is_used = [](const Inspection::Column& column) {
    return column.kind == "number" || column.kind == "integer" || column.kind == "mixed";
  };
  if (std::ranges::none_of(result.columns, is_used) && inferred.categorical.empty()) return;

  schema::Tables tables(comm, sheet, nullptr, inferred);
  tables.find_levels(comm, tick);
  const schema::Source& source = tables.input();
  schema::UnusableCells unusable;
  const Profile profile = profile_of(comm, source, progress, &unusable);
  unusable.merge_all(comm);
  schema::Review review(source);
  review.add_mixed_columns(source);
  review.add_unusable(source, unusable);
  const auto scan = [&](const auto& visit) {
    source.read_blocks(schema::own_rows(comm, source.rows(), kShared),
                       [&](RowNumber /*first*/, TableSpan block) {
                         tick();
                         schema::blank_unusable(block);
                         visit(block);
                       });
  };
  if (!choices.as_is)
    review.add_codes(source, schema::find_gap_codes(comm, source, profile, scan, {}), profile);
  std::ranges::move(review.findings(), std::back_inserter(result.objections));
  result.remedy = review.options();
  // Until the codes are gaps, what else seems to be so may mislead.
  if (!review.findings().empty()) return;
  result.hints = schema::find_hints(source, profile, {});
  std::ranges::copy(review.hints(), std::back_inserter(result.hints));
  result.structural_gaps = schema::find_structural_gaps(comm, tables, choices.gaps, kShared, tick);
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
  Columns unreadable;
  for (std::uint32_t j = 0; j < sheet->columns().size(); ++j) {
    constexpr std::array<std::string_view, 4> kKinds{"number", "text", "label", "other"};
    const io::Column& column = sheet->columns()[j];
    result.columns.push_back(
        {column.name, column.mixed ? "mixed" : kKinds.at(static_cast<std::size_t>(column.kind))});
    if (column.kind != io::Kind::other)
      (column.kind == io::Kind::number ? numbers : texts).push_back(j);
    if (!column.mixed || !sheet->objection_to(j).is_unreadable) continue;
    unreadable.push_back(j);
    result.objections.push_back(sheet->objection_to(j).finding);
  }
  Progress progress(observer, sheet->rows(), 2);
  measure_numbers(comm, *sheet, numbers, progress, result);
  const std::vector<std::uint64_t> gaps = sheet->count_gaps(comm, texts, host::obey_stop_request);
  for (std::size_t i = 0; i < texts.size(); ++i) result.columns[texts[i]].gaps = gaps[i];

  result.hints = sheet->hints();
  if (unreadable.empty()) {
    add_advice(comm, sheet, choices, progress, result);
  } else {
    result.remedy =
        fmt::format("{} {}", schema::kFlags.ignore,
                    io::shell_word(schema::list_of(schema::names_of(*sheet), unreadable)));
  }
  return result;
}

}  // namespace kinfill::job
