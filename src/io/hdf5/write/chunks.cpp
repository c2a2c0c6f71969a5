#include "io/hdf5/write/chunks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/buffer.hpp"
#include "core/parallel.hpp"
#include "io/hdf5/wrapper/filters.hpp"
#include "io/hdf5/write/gzip.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

/// Cuts a matrix into a dataset's chunks, which are numbered row by row.
class ChunkCutter {
 public:
  ChunkCutter(const Dataset& like, NewRows rows);

  [[nodiscard]] const Dataset& like() const { return like_; }
  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::uint64_t chunk_bytes() const {
    return shape_[0] * shape_[1] * like_.element_size();
  }
  /// The first row and column of a chunk.
  [[nodiscard]] h5::Extent corner_of(std::uint64_t number) const;
  /// How many of its rows and columns lie within the matrix.
  [[nodiscard]] h5::Extent extent_of(std::uint64_t number) const;

  /// The cells of some chunks, one chunk after another. Beyond the matrix's edges they hold the
  /// dataset's fill value, which is what they must read as if the dataset grows.
  [[nodiscard]] Buffer<std::byte> cut(Range chunks) const;

 private:
  const Dataset& like_;
  NewRows rows_;
  h5::Extent shape_;
  std::vector<std::byte> fill_value_;
};

/// Puts chunks through their dataset's filters, apart from any file.
class ChunkEncoder {
 public:
  explicit ChunkEncoder(const ChunkCutter& cutter);

  [[nodiscard]] std::vector<EncodedChunk> encode(Range chunks) const;

 private:
  const ChunkCutter& cutter_;
  LibraryEncoder library_;
  std::optional<GzipFilters> gzip_;
};

/// Replaces all the chunks of a dataset. Only one process may do that to a file.
class ChunkWriter {
 public:
  /// `copy` is a copy of the file that holds the cutter's dataset.
  ChunkWriter(const Path& copy, const ChunkCutter& cutter);

  void write(std::uint64_t number, std::uint32_t skipped_filters,
             std::span<const std::byte> encoded) const;
  void close();

 private:
  const ChunkCutter& cutter_;
  h5::Id file_;
  h5::Id dataset_;
};

ChunkCutter::ChunkCutter(const Dataset& like, NewRows rows)
    : like_(like),
      rows_(std::move(rows)),
      shape_(like.chunk().value()),
      fill_value_(h5::fill_value_of(like.id(), like.type())) {}

std::uint64_t ChunkCutter::count() const {
  return divide_up(like_.rows(), shape_[0]) * divide_up(like_.columns(), shape_[1]);
}

h5::Extent ChunkCutter::corner_of(std::uint64_t number) const {
  const std::uint64_t across = divide_up(like_.columns(), shape_[1]);
  return {number / across * shape_[0], number % across * shape_[1]};
}

h5::Extent ChunkCutter::extent_of(std::uint64_t number) const {
  const auto [top, left] = corner_of(number);
  return {std::min<hsize_t>(shape_[0], like_.rows() - top),
          std::min<hsize_t>(shape_[1], like_.columns() - left)};
}

Buffer<std::byte> ChunkCutter::cut(Range chunks) const {
  Buffer<std::byte> cells(chunks.size() * chunk_bytes());
  const auto start_of = [&](std::uint64_t number) {
    return &cells[(number - chunks.begin) * chunk_bytes()];
  };
  for (std::uint64_t number = chunks.begin; number < chunks.end; ++number) {
    if (fill_value_.empty() || extent_of(number) == shape_) continue;
    for (std::size_t at = 0; at < chunk_bytes(); at += fill_value_.size())
      std::ranges::copy(fill_value_, start_of(number) + at);
  }

  // Each row is read once, and dealt out to all the chunks that lie across it.
  const std::uint64_t across = divide_up(like_.columns(), shape_[1]);
  const std::size_t row_bytes = like_.row_bytes();
  const std::size_t piece_bytes = shape_[1] * like_.element_size();
  std::vector<std::byte> buffer;
  for (Range rest = chunks; !rest.empty();) {
    const Range beside = rest.take(across - rest.begin % across);
    const hsize_t top = corner_of(beside.begin)[0];
    for (Range band = Range{top, like_.rows()}.take(shape_[0]); !band.empty();) {
      const Range part = band.take(rows_.most_at_once);
      buffer.resize(part.size() * row_bytes);
      rows_.read(part, buffer);
      for (std::uint64_t number = beside.begin; number < beside.end; ++number) {
        const std::size_t left = number % across * piece_bytes;
        std::byte* chunk = start_of(number);
        for (std::uint64_t row = part.begin; row < part.end; ++row) {
          std::copy_n(&buffer[(row - part.begin) * row_bytes + left],
                      std::min(piece_bytes, row_bytes - left), chunk + (row - top) * piece_bytes);
        }
      }
    }
  }
  return cells;
}

ChunkEncoder::ChunkEncoder(const ChunkCutter& cutter)
    : cutter_(cutter),
      library_(creation_like(cutter.like().id()), cutter.like().type()),
      gzip_(GzipFilters::of(Id(H5Dget_create_plist(cutter.like().id())))) {}

std::vector<EncodedChunk> ChunkEncoder::encode(Range chunks) const {
  const Buffer<std::byte> cells = cutter_.cut(chunks);
  const std::size_t size = cutter_.chunk_bytes();
  const auto chunk = [&](std::size_t i) { return cells.span().subspan(i * size, size); };
  std::vector<EncodedChunk> encoded(chunks.size());
  if (gzip_) {
    parallel_for(encoded.size(), size,
                 [&](std::size_t i) { encoded[i].bytes = gzip_->encode(chunk(i)); });
  } else {
    for (std::size_t i = 0; i < encoded.size(); ++i) encoded[i] = library_.encode(chunk(i));
  }
  return encoded;
}

ChunkWriter::ChunkWriter(const Path& copy, const ChunkCutter& cutter)
    : cutter_(cutter),
      file_(h5::open_file(copy, H5F_ACC_RDWR)),
      dataset_(open_to_rewrite(file_, cutter.like())) {}

void ChunkWriter::write(std::uint64_t number, std::uint32_t skipped_filters,
                        std::span<const std::byte> encoded) const {
  check(H5Dwrite_chunk(dataset_, H5P_DEFAULT, skipped_filters, cutter_.corner_of(number).data(),
                       encoded.size(), encoded.data()));
}

void ChunkWriter::close() {
  dataset_.close();
  file_.close();
}

/// Throws h5::Error unless these chunks of the closed file `copy` read back, through the dataset's
/// own filters, as the cells that they were made from.
void verify_chunks(const Path& copy, const ChunkCutter& cutter,
                   std::span<const std::uint64_t> numbers) {
  const Dataset& like = cutter.like();
  const Id dataset(H5Dopen2(h5::open_file(copy), like.path().c_str(), h5::within_file()));
  const auto reads_back = [&](std::uint64_t number) {
    const auto select = [extent = cutter.extent_of(number)](Id space, const h5::Extent& corner) {
      check(H5Sselect_hyperslab(space, H5S_SELECT_SET, corner.data(), nullptr, extent.data(),
                                nullptr));
      return space;
    };
    const Buffer<std::byte> expected = cutter.cut({number, number + 1});
    std::vector<std::byte> found(expected.span().begin(), expected.span().end());
    return H5Dread(dataset, like.type(), select(h5::make_space(like.chunk().value()), {}),
                   select(Id(H5Dget_space(dataset)), cutter.corner_of(number)), H5P_DEFAULT,
                   found.data()) >= 0 &&
           std::ranges::equal(found, expected.span());
  };
  if (std::ranges::all_of(numbers, reads_back)) return;
  std::vector<std::string> names;
  for (const Filter& filter : filters_of(Id(H5Dget_create_plist(dataset))))
    names.push_back(filter.name);
  throw h5::Error(fmt::format(
      "a chunk of {} did not read back as it was written through the filters {}; use another build "
      "of their plugins, or write to a CSV file",
      like.path(), fmt::join(names, ", ")));
}

}  // namespace

bool can_rewrite_chunks(const Dataset& dataset) {
  if (!dataset.chunk() || !dataset.is_rewritable() || !dataset.has_plain_cells() ||
      dataset.is_turned())
    return false;
  unsigned options = 0;  // The only one leaves partial chunks unfiltered.
  check(H5Pget_chunk_opts(Id(H5Dget_create_plist(dataset.id())), &options));
  return options == 0;
}

void rewrite_chunks(const Collectives& comm, const Dataset& dataset, const NewRows& rows,
                    const Path& copy, const Tick& tick) {
  const auto cutter = together(comm, [&] { return ChunkCutter(dataset, rows); });
  const auto encoder = together(comm, [&] { return ChunkEncoder(cutter); });
  std::optional<ChunkWriter> writer;
  on_root(comm, [&] { writer.emplace(copy, cutter); });

  constexpr std::uint64_t kBytesPerRound = 24 * kMiB;
  constexpr std::uint64_t kBytesPerChunkBesides = 128;
  const std::uint64_t per_rank =
      fit_count(kBytesPerRound, cutter.chunk_bytes() + kBytesPerChunkBesides);
  std::vector<std::uint64_t> samples;  // One from every rank, since each loads its own plugins.
  for (Range rest{0, cutter.count()}; !rest.empty();) {
    const Range round = rest.take(per_rank * comm.size());
    const Bytes encoded = together(comm, [&] {
      tick();
      MessageWriter message;
      for (const EncodedChunk& chunk : encoder.encode(round.part(comm.rank(), comm.size()))) {
        message.put(chunk.skipped_filters);
        message.put_array(chunk.bytes);
      }
      return message.finish();
    });
    FirstException failure;
    std::uint64_t next = round.begin;
    comm.gather_each(encoded, [&](const Bytes& message) {
      failure.guard([&] {
        if (round.begin == 0 && !message.empty()) samples.push_back(next);
        for (MessageReader reader(message); !reader.done(); ++next) {
          const auto skipped_filters = reader.get<std::uint32_t>();
          writer->write(next, skipped_filters, reader.get_array<std::byte>());
        }
      });
    });
    together(comm, [&] { failure.rethrow(); });
  }
  on_root(comm, [&] {
    writer->close();
    verify_chunks(copy, cutter, samples);
  });
}

}  // namespace kinfill::io
