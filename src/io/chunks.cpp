#include "io/chunks.hpp"

#include <algorithm>

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

/// A dataset of one chunk, in memory, with the same filters as `like`.
Id make_scratch(hid_t like, hid_t type, const h5::Extent& shape) {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_fapl_core(access, kMiB, false));
  // The name cannot exist, so the library finds no file to load.
  const Id file(H5Fcreate("/dev/null/chunk", H5F_ACC_TRUNC, H5P_DEFAULT, access));
  const Id no_cache(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(no_cache, 0, 0, 1));
  return Id(H5Dcreate2(file, "chunk", type, h5::make_space(shape), H5P_DEFAULT,
                       Id(H5Dget_create_plist(like)), no_cache));
}

}  // namespace

ChunkEncoder::ChunkEncoder(const TableFile& like)
    : like_(like),
      shape_(like.chunk().value()),
      type_(H5Tcopy(Id(H5Dget_type(like.dataset())))),
      scratch_(make_scratch(like.dataset(), type_, shape_)),
      cells_(shape_[0] * shape_[1] * like.cell_type().size) {}

std::uint64_t ChunkEncoder::chunk_count() const {
  return divide_up(like_.rows(), shape_[0]) * divide_up(like_.columns(), shape_[1]);
}

void ChunkEncoder::gather(const h5::Extent& corner, const File& rows) {
  const std::size_t cell = like_.cell_type().size;
  const std::size_t row_bytes = like_.row_bytes();
  const std::size_t width = std::min<hsize_t>(shape_[1], like_.columns() - corner[1]) * cell;
  std::ranges::fill(cells_, std::byte{0});
  for (Range rest = Range{corner[0], like_.rows()}.take(shape_[0]); !rest.empty();) {
    // Whole rows are read, and kept for the chunks beside this one.
    const Range part = rest.take(fit_count(32 * kMiB, row_bytes));
    if (part != band_rows_) {
      band_.resize(part.size() * row_bytes);
      rows.read(part.begin * row_bytes, band_);
      band_rows_ = part;
    }
    for (std::uint64_t row = part.begin; row < part.end; ++row) {
      std::copy_n(&band_[(row - part.begin) * row_bytes + corner[1] * cell], width,
                  &cells_[(row - corner[0]) * shape_[1] * cell]);
    }
  }
}

void ChunkEncoder::encode(Range chunks, const File& rows, const Emit& emit) {
  const std::uint64_t across = divide_up(like_.columns(), shape_[1]);
  std::vector<std::byte> encoded;
  for (std::uint64_t number = chunks.begin; number < chunks.end; ++number) {
    const h5::Extent corner{number / across * shape_[0], number % across * shape_[1]};
    gather(corner, rows);
    check(H5Dwrite(scratch_, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells_.data()));

    constexpr h5::Extent kOrigin{};
    hsize_t size = 0;
    std::uint32_t skipped = 0;
    check(H5Dget_chunk_storage_size(scratch_, kOrigin.data(), &size));
    encoded.resize(size);
    check(H5Dread_chunk(scratch_, H5P_DEFAULT, kOrigin.data(), &skipped, encoded.data()));
    emit({corner, skipped}, encoded);
  }
}

ChunkWriter::ChunkWriter(const Path& file, const std::string& dataset)
    : file_(h5::open_file(file, H5F_ACC_RDWR)),
      dataset_(H5Dopen2(file_, dataset.c_str(), h5::within_file())) {}

void ChunkWriter::write(const ChunkHeader& header, std::span<const std::byte> encoded) const {
  check(H5Dwrite_chunk(dataset_, H5P_DEFAULT, static_cast<std::uint32_t>(header.skipped_filters),
                       header.corner.data(), encoded.size(), encoded.data()));
}

void ChunkWriter::close() {
  dataset_.close();
  file_.close();
}

}  // namespace kinfill::io
