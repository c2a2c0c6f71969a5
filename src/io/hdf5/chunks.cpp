#include "io/hdf5/chunks.hpp"

#include <algorithm>

#include "table/buffer.hpp"
#include "table/parallel.hpp"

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

ChunkEncoder::ChunkEncoder(const Dataset& like)
    : like_(like),
      shape_(like.chunk().value()),
      type_(H5Tcopy(like.type())),
      scratch_(make_scratch(like.id(), type_, shape_)),
      gzip_(GzipFilters::of(Id(H5Dget_create_plist(like.id())))) {}

std::uint64_t ChunkEncoder::chunk_count() const {
  return divide_up(like_.rows(), shape_[0]) * divide_up(like_.columns(), shape_[1]);
}

h5::Extent ChunkEncoder::corner_of(std::uint64_t number) const {
  const std::uint64_t across = divide_up(like_.columns(), shape_[1]);
  return {number / across * shape_[0], number % across * shape_[1]};
}

/// Each row is read once, and dealt out to all the chunks that lie across it.
void ChunkEncoder::gather(Range chunks, const File& rows, std::span<std::byte> cells) const {
  const std::uint64_t across = divide_up(like_.columns(), shape_[1]);
  const std::size_t row_bytes = like_.row_bytes();
  const std::size_t piece_bytes = shape_[1] * like_.element_size();
  std::vector<std::byte> buffer;
  for (Range rest = chunks; !rest.empty();) {
    const Range beside = rest.take(across - rest.begin % across);
    const hsize_t top = corner_of(beside.begin)[0];
    for (Range band = Range{top, like_.rows()}.take(shape_[0]); !band.empty();) {
      const Range part = band.take(fit_count(kMiB, row_bytes));
      buffer.resize(part.size() * row_bytes);
      rows.read(part.begin * row_bytes, buffer);
      for (std::uint64_t number = beside.begin; number < beside.end; ++number) {
        const std::size_t left = number % across * piece_bytes;
        std::byte* chunk = &cells[(number - chunks.begin) * chunk_bytes()];
        for (std::uint64_t row = part.begin; row < part.end; ++row) {
          std::copy_n(&buffer[(row - part.begin) * row_bytes + left],
                      std::min(piece_bytes, row_bytes - left), chunk + (row - top) * piece_bytes);
        }
      }
    }
  }
}

void ChunkEncoder::encode_by_library(std::span<const std::byte> cells, const h5::Extent& corner,
                                     const Emit& emit) const {
  check(H5Dwrite(scratch_, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()));
  constexpr h5::Extent kOrigin{};
  hsize_t size = 0;
  std::uint32_t skipped = 0;
  check(H5Dget_chunk_storage_size(scratch_, kOrigin.data(), &size));
  std::vector<std::byte> encoded(size);
  check(H5Dread_chunk(scratch_, H5P_DEFAULT, kOrigin.data(), &skipped, encoded.data()));
  emit({corner, skipped}, encoded);
}

void ChunkEncoder::encode(Range chunks, const File& rows, const Emit& emit) const {
  Buffer<std::byte> cells(chunks.size() * chunk_bytes());
  gather(chunks, rows, cells.span());
  const auto chunk = [&](std::size_t i) {
    return cells.span().subspan(i * chunk_bytes(), chunk_bytes());
  };
  std::vector<std::vector<std::byte>> encoded(gzip_ ? chunks.size() : 0);
  parallel_for(encoded.size(), chunk_bytes(),
               [&](std::size_t i) { encoded[i] = gzip_->encode(chunk(i)); });
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    if (gzip_) {
      emit({corner_of(chunks.begin + i), 0}, encoded[i]);
    } else {
      encode_by_library(chunk(i), corner_of(chunks.begin + i), emit);
    }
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
