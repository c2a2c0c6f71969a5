#include "pipeline/stage.hpp"

#include <fmt/format.h>

#include <system_error>

#include "comm/agree.hpp"
#include "io/filters.hpp"
#include "kinfill/error.hpp"
#include "pipeline/host.hpp"
#include "pipeline/scan.hpp"
#include "pipeline/signals.hpp"

namespace kinfill::pipeline {
namespace {

namespace fs = std::filesystem;

/// The size of the rows' file.
std::uint64_t claim_space(const Workspace& workspace, const io::TableFile& input) {
  const Assembly assembly = choose_assembly(input);
  const std::uint64_t copy = fs::file_size(input.name().file);
  const std::uint64_t cells = input.rows() * input.row_bytes();
  const std::uint64_t staged = assembly == Assembly::in_place ? copy : cells;
  const std::uint64_t draft =
      assembly == Assembly::in_place ? 0 : copy + (assembly == Assembly::replaced ? cells : 0);

  const io::Path rows = workspace.rows_file();
  const fs::space_info space = fs::space(rows.parent_path());
  const std::uint64_t room = space.available + (fs::exists(rows) ? fs::file_size(rows) : 0);
  if (space.capacity > 0 && staged + draft > room) {
    const std::string what = fmt::format(
        "{} has {} rows and {} columns, so writing {} takes {} of disk, but only {} is free",
        input.label(), input.rows(), input.columns(), workspace.output().string(),
        format_bytes(static_cast<double>(staged + draft)), format_bytes(static_cast<double>(room)));
    // No tidying up would make room for a table like that, so the input is at fault.
    if (cells > space.capacity && cells / 1000 > copy) throw InputError(what);
    throw std::system_error(std::make_error_code(std::errc::no_space_on_device), what);
  }
  return staged;
}

}  // namespace

Assembly choose_assembly(const io::TableFile& input) {
  if (!input.is_local()) return Assembly::replaced;
  if (input.offset() || input.rows() * input.columns() == 0) return Assembly::in_place;
  if (!input.chunk()) return Assembly::replaced;
  const io::h5::Id creation(H5Dget_create_plist(input.dataset()));
  unsigned options = 0;  // The only one leaves partial chunks unfiltered.
  io::h5::check(H5Pget_chunk_opts(creation, &options));
  return options == 0 && io::unsafe_filter(creation).empty() ? Assembly::chunks
                                                             : Assembly::replaced;
}

Stage::Stage(const comm::Communicator& comm, const Workspace& workspace, const io::TableFile& input)
    : workspace_(workspace),
      input_(input),
      offset_(choose_assembly(input) == Assembly::in_place ? input.offset().value_or(0) : 0) {
  comm::on_root(comm, [&] {
    // Without a checkpoint, start on a new file: a rank of a killed run may still have the old one.
    if (workspace.journal_files().empty()) workspace.clear();
    const std::uint64_t size = claim_space(workspace, input);
    io::File(workspace.rows_file(), io::File::Mode::update).allocate(size);
  });
  comm::together(comm, [&] {
    if (!fs::is_directory(workspace.rows_file().parent_path())) {
      throw InputError(fmt::format("rank {} cannot see {}; put it on a file system that all share",
                                   comm.rank(), workspace.output().string()));
    }
    file_.emplace(workspace.rows_file(), io::File::Mode::update);
  });
}

std::uint64_t Stage::write(RowNumber first_row, TableSpan block) const {
  const auto bytes = input_.cell_type().encode_in_place(block.cells());
  file_->write(offset_ + first_row * input_.row_bytes(), bytes);
  return fingerprint(bytes, input_.row_bytes(), first_row);
}

std::uint64_t Stage::read_fingerprint(Range rows) const {
  const io::File file(workspace_.rows_file(), io::File::Mode::read);
  std::vector<std::byte> bytes;
  std::uint64_t sum = 0;
  while (!rows.empty()) {
    obey_stop_request();
    const Range part = rows.take(fit_count(8 * kMiB, input_.row_bytes()));
    bytes.resize(part.size() * input_.row_bytes());
    file.read(offset_ + part.begin * input_.row_bytes(), bytes);
    sum += fingerprint(bytes, input_.row_bytes(), part.begin);
  }
  return sum;
}

}  // namespace kinfill::pipeline
