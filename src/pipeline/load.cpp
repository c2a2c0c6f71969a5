#include "pipeline/load.hpp"

#include <set>

#include "comm/agree.hpp"
#include "pipeline/fingerprint.hpp"
#include "pipeline/signals.hpp"
#include "schema/hints.hpp"

namespace kinfill::pipeline {
namespace {

/// Reads `rows`, into `keep` if that is given, and returns their fingerprint.
std::uint64_t scan(const schema::Source& source, Range rows, std::uint64_t at_once,
                   schema::Profile& profile, Table* keep) {
  Table scratch(keep != nullptr ? 0 : std::min(at_once, rows.size()), source.columns());
  std::uint64_t sum = 0;
  for (Range rest = rows; !rest.empty();) {
    obey_stop_request();
    const Range part = source.take_rows(rest, at_once);
    const TableSpan block = keep != nullptr
                                ? keep->span().slice(part.begin - rows.begin, part.size())
                                : scratch.span().slice(0, part.size());
    source.read(part.begin, block);
    profile.add(block);
    if (!profile.is_usable()) source.check_cells(part.begin, block);
    sum += fingerprint(std::as_bytes(block.cells()), block.columns * sizeof(double), part.begin);
  }
  return sum;
}

}  // namespace

Loaded::Loaded(const comm::Communicator& comm, const Setup& setup, const Job& job,
               Observer& observer)
    : profile(setup.shape.columns) {
  const schema::Tables& tables = setup.tables;
  const std::size_t columns = setup.shape.columns;
  const auto share_of = [&](const schema::Source& source) {
    return Range{0, columns == 0 ? 0 : source.rows()}.part(comm.rank(), comm.size());
  };
  std::set<std::string> told;
  const auto tell = [&](const schema::Source& source, bool scale_is_moot) {
    profile.merge_all(comm);
    for (const io::Hint& hint : schema::find_hints(source, profile, scale_is_moot)) {
      if (told.insert(hint.option).second)
        observer.warn(source.sheet().label() + ": " + hint.text());
    }
  };

  own_rows = share_of(tables.train());
  comm::together(comm, [&] {
    slice = Table(own_rows.size(), columns);
    contents[0] = scan(tables.train(), own_rows, fit_count(1024 * kMiB, columns * sizeof(double)),
                       profile, &slice);
  });
  tell(tables.train(), job.free.scale || job.options.regression == 1 ||
                           job.options.scale != Scale::none ||
                           job.options.strategy != Strategy::neighbors);
  if (tables.has_separate_train()) {
    profile = schema::Profile(columns);
    comm::together(comm, [&] {
      contents[1] =
          scan(tables.input(), share_of(tables.input()), setup.budget.block_rows, profile, nullptr);
    });
    tell(tables.input(), true);
  }
  comm.sum_words(contents);
}

}  // namespace kinfill::pipeline
