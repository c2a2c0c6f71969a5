#include "io/hdf5/write/matrix_writer.hpp"

#include "core/parallel.hpp"
#include "io/copy.hpp"
#include "io/hdf5/write/chunks.hpp"
#include "io/hdf5/write/plain_dataset.hpp"
#include "io/hdf5/write/replace.hpp"

namespace kinfill::io {
namespace {

/// Collective. Every rank encodes chunks, and the root alone writes them.
void write_chunks(const Collectives& comm, const Dataset& matrix, const Path& staged,
                  const Path& draft, const Tick& tick) {
  const auto cutter = together(comm, [&] { return ChunkCutter(matrix, staged); });
  const auto encoder = together(comm, [&] { return ChunkEncoder(cutter); });
  std::optional<ChunkWriter> writer;
  on_root(comm, [&] { writer.emplace(draft, cutter); });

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
    verify_chunks(draft, cutter, samples);
  });
}

}  // namespace

MatrixWriter::MatrixWriter(const Dataset& matrix) : matrix_(matrix), way_(way_for(matrix)) {}

MatrixWriter::Way MatrixWriter::way_for(const Dataset& matrix) {
  if (!matrix.is_local()) return Way::replaced;
  if (matrix.offset() || matrix.rows() * matrix.columns() == 0) return Way::in_place;
  if (!matrix.chunk()) return Way::replaced;
  unsigned options = 0;  // The only one leaves partial chunks unfiltered.
  h5::check(H5Pget_chunk_opts(h5::Id(H5Dget_create_plist(matrix.id())), &options));
  return options == 0 && matrix.is_rewritable() ? Way::chunks : Way::replaced;
}

TableWriter::Staging MatrixWriter::staging() const {
  Staging staging{.whole_rows = true,
                  .type = CellType::of(matrix_.type()).value(),
                  .copies_rows = way_ == Way::replaced};
  if (way_ == Way::in_place) staging.output_offset = matrix_.offset().value_or(0);
  return staging;
}

TableWriter::Remarks MatrixWriter::plan(const Collectives& /*comm*/, const Fills& /*fills*/,
                                        const Tick& /*tick*/) {
  Remarks remarks;
  warn_of_lost_filters(matrix_, remarks.warnings);
  return remarks;
}

void MatrixWriter::write(const Collectives& comm, const Fills& /*fills*/, const Path& staged,
                         const Path& draft, const Tick& tick) const {
  const Path& input = matrix_.file();
  const std::uint64_t cell_bytes = matrix_.rows() * matrix_.row_bytes();
  if (way_ == Way::in_place) {
    const std::uint64_t start = matrix_.offset().value_or(0);
    const std::uint64_t size = together(comm, [&] { return std::filesystem::file_size(input); });
    copy_together(comm, input, {0, start}, draft, 0, tick);
    return copy_together(comm, input, {start + cell_bytes, size}, draft, start + cell_bytes, tick);
  }
  copy_file(comm, input, draft, tick);
  if (way_ == Way::chunks) return write_chunks(comm, matrix_, staged, draft, tick);
  const auto offset =
      on_root(comm, [&] { return std::vector{replace_with_plain(draft, matrix_)}; });
  copy_together(comm, staged, {0, cell_bytes}, draft, offset.front(), tick);
}

}  // namespace kinfill::io
