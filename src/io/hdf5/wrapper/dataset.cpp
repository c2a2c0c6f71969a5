#include "io/hdf5/wrapper/dataset.hpp"

#include <fmt/format.h>

#include "io/hdf5/wrapper/filters.hpp"
#include "io/hdf5/wrapper/sources.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

bool may_point_to_text(hid_t type) {
  if (H5Tget_class(type) == H5T_STRING) return H5Tis_variable_str(type) > 0;
  return H5Tdetect_class(type, H5T_STRING) > 0 || H5Tdetect_class(type, H5T_VLEN) > 0;
}

}  // namespace

Dataset::Dataset(hid_t file, std::string path, bool turned, std::vector<Path>& files)
    : file_(h5::file_of(file)),
      path_(std::move(path)),
      id_(open_with_sources(file, path_, files)),
      type_(H5Tcopy(Id(H5Dget_type(id_)))),
      element_size_(H5Tget_size(type_)),
      turned_(turned) {
  const std::vector<hsize_t> extent = h5::extent_of(id_);
  if (extent.empty() || extent.size() > 2)
    throw h5::Error(fmt::format("{} is {}-D", path_, extent.size()));
  is_matrix_ = extent.size() == 2;
  turned_ &= is_matrix_;
  extent_ = in_own_order(extent[0], is_matrix_ ? extent[1] : 1);
  is_local_ = H5Oexists_by_name(file, path_.c_str(), h5::within_file()) > 0;

  has_plain_cells_ = !may_point_to_text(type_) && H5Tdetect_class(type_, H5T_REFERENCE) == 0;
  if (may_point_to_text(type_)) {
    // Such text lies outside the dataset, and is never compressed.
    text_bytes_per_row_ =
        std::filesystem::file_size(h5::file_of(id_)) / std::max<hsize_t>(1, rows());
  }

  const Id creation(H5Dget_create_plist(id_));
  const H5D_layout_t layout = H5Pget_layout(creation);
  const bool holds_its_cells = layout != H5D_VIRTUAL && H5Pget_external_count(creation) == 0;
  is_rewritable_ = is_local_ && holds_its_cells && unsafe_filter(creation).empty();
  if (layout == H5D_CHUNKED) {
    h5::Extent chunk{1, 1};
    check(H5Pget_chunk(creation, 2, chunk.data()));
    chunk_ = in_own_order(chunk[0], chunk[1]);
    has_filters_ = check(H5Pget_nfilters(creation)) > 0;
  }
  if (layout == H5D_CONTIGUOUS && holds_its_cells && H5Dget_storage_size(id_) > 0) {
    offset_ = H5Dget_offset(id_);  // From the start of the file, user block included.
  }
}

Id Dataset::select(Range rows) const {
  Id space(H5Dget_space(id_));
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, in_own_order(rows.begin, 0).data(), nullptr,
                            in_own_order(rows.size(), columns()).data(), nullptr));
  return space;
}

Id Dataset::space_for(Range rows) const {
  return Id(
      H5Screate_simple(is_matrix_ ? 2 : 1, in_own_order(rows.size(), columns()).data(), nullptr));
}

std::uint64_t Dataset::rows_at_once() const {
  const std::uint64_t that_fit = fit_count(8 * kMiB, row_bytes() + text_bytes_per_row_);
  if (!chunk_) return that_fit;
  // The library keeps a record for each chunk of a read, so a read takes a bounded number. It takes
  // a whole band if it can, so that no chunk is decoded twice.
  constexpr std::uint64_t kChunksAtOnce = 1024;
  const std::uint64_t bands = fit_count(kChunksAtOnce, divide_up(columns(), (*chunk_)[1]));
  return std::min({band() * bands, round_up(that_fit, band()), 8 * that_fit});
}

Id open_to_rewrite(hid_t copy, const Dataset& original) {
  Id twin(H5Dopen2(copy, original.path().c_str(), h5::within_file()));
  h5::drop_filtered_chunks(twin);
  return twin;
}

Elements::Elements(const Dataset& dataset, Range rows)
    // Cells that were never written, and have no fill value, stay zero.
    : dataset_(dataset), rows_(rows), bytes_(rows.size() * dataset.row_bytes()) {
  if (bytes_.empty()) return;
  try {
    check(H5Dread(dataset.id(), dataset.type(), dataset.space_for(rows), dataset.select(rows),
                  H5P_DEFAULT, bytes_.data()));
  } catch (const h5::Error& error) {
    throw InputError(fmt::format(
        "cannot read {}:{} between rows {} and {}: {}; the file is damaged, or too new for {}",
        dataset.file().string(), dataset.path(), rows.begin, rows.end - 1, error.what(),
        h5::library_version()));
  }
}

Elements::~Elements() {
  const H5T_class_t kind = H5Tget_class(dataset_.type());
  if (bytes_.empty() || kind == H5T_FLOAT || kind == H5T_INTEGER) return;
  const hsize_t count = size();
  const hid_t space = H5Screate_simple(1, &count, nullptr);
  H5Dvlen_reclaim(dataset_.type(), space, H5P_DEFAULT, bytes_.data());
  H5Sclose(space);
}

void Elements::write_to(hid_t other) const {
  check(H5Dwrite(other, dataset_.type(), dataset_.space_for(rows_), dataset_.select(rows_),
                 H5P_DEFAULT, bytes_.data()));
}

}  // namespace kinfill::io
