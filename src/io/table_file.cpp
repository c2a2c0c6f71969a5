#include "io/table_file.hpp"

#include <fmt/format.h>

#include <system_error>

#include "io/attribute.hpp"
#include "io/find_table.hpp"
#include "io/sources.hpp"
#include "kinfill/error.hpp"
#include "kinfill/options.hpp"
#include "table/parallel.hpp"
#include "table/validate.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

Id open_input(const Path& path) {
  try {
    const auto status = std::filesystem::status(path);
    if (exists(status) && !is_regular_file(status)) {
      throw InputError(fmt::format("{} is not a regular file; name an HDF5 file", path.string()));
    }
    const File readable(path, File::Mode::read);
    return h5::open_file(path);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot open {}: {}", path.string(), error.code().message()));
  } catch (const h5::Error& error) {
    if (H5Fis_hdf5(path.c_str()) <= 0) {
      throw InputError(fmt::format("{} is not an HDF5 file", path.string()));
    }
    throw InputError(fmt::format("{} is damaged or unfinished: {}", path.string(), error.what()));
  }
}

Id open_table(TableName& name, std::string_view option, std::vector<Path>& files) {
  const Id file = open_input(name.file);
  try {
    name.dataset = find_table(file, name.dataset, option);
    return open_with_sources(file, name.dataset, files);
  } catch (const h5::Error& error) {
    throw InputError(
        fmt::format("cannot read {}:{}: {}", name.file.string(), name.dataset, error.what()));
  }
}

}  // namespace

TableFile::TableFile(const TableName& name, std::string_view option)
    : name_(name), files_{name.file}, dataset_(open_table(name_, option, files_)) {
  std::ranges::transform(files_, std::back_inserter(stamps_), change_stamp);
  inspect();
  if (columns() > kMaxColumns) {
    throw InputError(fmt::format("{} has {} columns, and the limit is {}; is it transposed?",
                                 label(), columns(), kMaxColumns));
  }
  constexpr std::uint64_t kMaxCells = std::uint64_t{1} << 59;  // Byte offsets must not overflow.
  if (rows() > kMaxCells / std::max<std::size_t>(1, columns())) {
    throw InputError(fmt::format("{} declares {} rows, more than any file holds", label(), rows()));
  }
}

void TableFile::inspect() {
  check(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset_)), extent_.data(), nullptr));
  const Id type(H5Dget_type(dataset_));
  cell_type_ = {H5Tget_size(type), H5Tget_order(type) != H5Tget_order(H5T_NATIVE_DOUBLE)};

  is_local_ =
      H5Oexists_by_name(h5::open_file(name_.file), name_.dataset.c_str(), h5::within_file()) > 0;

  const Id creation(H5Dget_create_plist(dataset_));
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_CHUNKED) check(H5Pget_chunk(creation, 2, chunk_.emplace().data()));
  if (layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0 &&
      H5Dget_storage_size(dataset_) > 0) {
    offset_ = H5Dget_offset(dataset_);  // From the start of the file, user block included.
  }
}

void TableFile::read(RowNumber first, TableSpan block) const {
  if (block.cells().empty()) return;
  if (offset_) {
    read_directly(first, block);
  } else {
    read_by_library(first, block);
  }
  check_unchanged();
}

void TableFile::check_unchanged() const {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (change_stamp(files_[i]) == stamps_[i]) continue;
    throw InputError(fmt::format("{} changed during the run; run again once nothing is writing it",
                                 files_[i].string()));
  }
}

std::optional<std::string> TableFile::marker_warning() const {
  for (const char* name : {"_FillValue", "missing_value"}) {
    if (H5Aexists(dataset_, name) <= 0) continue;
    const std::optional<double> marker = Attribute(dataset_, name).number();
    if (!marker || is_gap(*marker)) continue;
    return fmt::format("{} has a {} of {}, but only NaN is a gap; such cells count as observed",
                       label(), name, *marker);
  }
  return {};
}

/// Unlike the library, this can use every thread, and checks cells while they are in cache.
void TableFile::read_directly(RowNumber first, TableSpan block) const {
  try {
    const File file(files_.back(), File::Mode::read);
    std::atomic<bool> all_usable = true;
    parallel_pieces(block.rows, fit_count(2 * kMiB, columns() * sizeof(double)), [&](Range rows) {
      const auto cells = block.slice(rows.begin, rows.size()).cells();
      file.read(*offset_ + (first + rows.begin) * row_bytes(),
                std::as_writable_bytes(cells).first(rows.size() * row_bytes()));
      cell_type_.decode_in_place(cells);
      if (!usable(cells)) all_usable = false;
    });
    if (!all_usable) check_cells(block, first, label());
  } catch (const std::system_error& error) {
    throw InputError(error.what());
  }
}

void TableFile::read_by_library(RowNumber first, TableSpan block) const {
  // The library keeps a record for each chunk of a read, so a read takes a bounded number.
  constexpr std::uint64_t kChunksAtOnce = 1024;
  const std::uint64_t band =
      chunk_ ? (*chunk_)[0] * fit_count(kChunksAtOnce, divide_up(columns(), (*chunk_)[1])) : rows();
  const Id type(H5Dget_type(dataset_));
  for (Range rest{first, first + block.rows}; !rest.empty();) {
    const Range part = rest.take(band - rest.begin % band);
    const auto cells = block.slice(part.begin - first, part.size()).cells();
    try {
      // Cells that were never written, and have no fill value, are left as they are.
      std::ranges::fill(cells, 0);
      check(H5Dread(dataset_, type, h5::make_space({part.size(), columns()}),
                    h5::select_rows(dataset_, part, columns()), H5P_DEFAULT, cells.data()));
    } catch (const h5::Error& error) {
      throw InputError(fmt::format(
          "cannot read {} between rows {} and {}: {}; the file is damaged, or too new for {}",
          label(), part.begin, part.end - 1, error.what(), h5::library_version()));
    }
    cell_type_.decode_in_place(cells);
  }
  check_cells(block, first, label());
}

}  // namespace kinfill::io
