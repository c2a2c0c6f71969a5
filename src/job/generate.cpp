#include "job/generate.hpp"

#include <fmt/format.h>

#include "core/collectives.hpp"
#include "core/synthetic.hpp"
#include "host/process.hpp"
#include "host/signals.hpp"
#include "host/threads.hpp"
#include "io/hdf5/write/plain_dataset.hpp"
#include "io/shared_file.hpp"
#include "job/workspace.hpp"
#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

std::uint64_t create_draft(const Recipe& recipe, const io::Path& draft) {
  const double bytes = static_cast<double>(recipe.rows) * static_cast<double>(recipe.columns) *
                       static_cast<double>(recipe.type.size);
  const auto space = std::filesystem::space(draft.parent_path());
  if (space.capacity > 0 && bytes > static_cast<double>(space.available)) {
    throw InputError(fmt::format("that table takes {} of disk, but only {} is free",
                                 host::format_bytes(bytes),
                                 host::format_bytes(static_cast<double>(space.available))));
  }
  try {
    return io::create_plain_file(draft, recipe.output.dataset, {recipe.rows, recipe.columns},
                                 recipe.type);
  } catch (const io::h5::Error& error) {
    throw InputError(fmt::format("cannot create the dataset '{}' in {}: {}", recipe.output.dataset,
                                 recipe.output.file.string(), error.what()));
  }
}

}  // namespace

std::uint64_t generate(const mpi::Communicator& comm, const Recipe& recipe, Observer& observer) {
  host::set_threads(comm, comm.node_mates(), 0, std::bind_front(&Observer::warn, &observer));
  Workspace workspace(comm, recipe.output.file, recipe.force, {});
  workspace.check_shared(comm);
  const io::Path draft = workspace.draft_file();
  const std::uint64_t offset =
      on_root(comm, [&] { return std::vector{create_draft(recipe, draft)}; }).front();

  const SyntheticTable table(recipe.columns, recipe.gap_rate, recipe.seed);
  const std::uint64_t block_rows = fit_count(32 * kMiB, recipe.columns * sizeof(double));
  Table buffer(block_rows, recipe.columns);
  auto file = together(comm, [&] { return io::SharedFile(draft, comm.size()); });
  std::uint64_t gaps = 0;
  for (Range rest{0, recipe.rows}; !rest.empty();) {
    const Range own = rest.take(block_rows * comm.size()).part(comm.rank(), comm.size());
    together(comm, [&] {
      host::obey_stop_request();
      const TableSpan block = buffer.span().slice(0, own.size());
      table.make(own.begin, block);
      gaps += count_gaps(block.cells());
      file.write(offset + own.begin * recipe.columns * recipe.type.size,
                 recipe.type.encode_in_place(block.cells()));
    });
    observer.progress(rest.begin, recipe.rows);
  }
  together(comm, [&] { file.sync(); });
  on_root(comm, [&] {
    io::Publication publication({});
    workspace.hand_over(draft, publication);
    publication.commit();
    workspace.forget_checkpoint();
  });
  return comm.sum(gaps);
}

}  // namespace kinfill::job
