#include "job/assemble.hpp"

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/hdf5/plain_dataset.hpp"
#include "io/shared_file.hpp"

namespace kinfill::job {
namespace {

namespace fs = std::filesystem;
using Mode = io::File::Mode;

/// Collective. It goes in rounds, so that every rank soon hears of a failure.
void copy(const mpi::Communicator& comm, const io::Path& from, Range bytes, const io::Path& to,
          std::uint64_t offset, const io::Tick& tick) {
  constexpr std::uint64_t kBytesPerRound = 256 * kMiB;
  constexpr std::uint64_t kLeastWorthSharing = 16 * kMiB;
  for (Range rest = bytes; !rest.empty();) {
    const Range round = rest.take(kBytesPerRound * comm.size());
    const std::uint64_t ranks = std::min(comm.size(), divide_up(round.size(), kLeastWorthSharing));
    together(comm, [&] {
      if (round.size() > kLeastWorthSharing) tick();
      if (comm.rank() >= ranks) return;
      const Range own = round.part(comm.rank(), ranks);
      io::SharedFile target(to, comm.size());
      io::copy_bytes(io::File(from, Mode::read), own, target, offset + own.begin - bytes.begin);
      target.sync();
    });
  }
}

/// Collective. Every rank encodes chunks, and the root alone writes them.
void write_chunks(const mpi::Communicator& comm, const Workspace& workspace,
                  const io::Dataset& matrix, const io::Tick& tick) {
  const auto cutter =
      together(comm, [&] { return io::ChunkCutter(matrix, workspace.rows_file()); });
  const auto encoder = together(comm, [&] { return io::ChunkEncoder(cutter); });
  std::optional<io::ChunkWriter> writer;
  on_root(comm, [&] { writer.emplace(workspace.draft_file(), cutter); });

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
      for (const io::EncodedChunk& chunk : encoder.encode(round.part(comm.rank(), comm.size()))) {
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
    io::verify_chunks(workspace.draft_file(), cutter, samples);
  });
}

}  // namespace

void copy_file(const mpi::Communicator& comm, const io::Path& from, const io::Path& to,
               const io::Tick& tick) {
  const std::uint64_t size = together(comm, [&] { return fs::file_size(from); });
  on_root(comm, [&] {
    fs::remove(to);
    io::File(to, Mode::create_new).allocate(size);
  });
  copy(comm, from, {0, size}, to, 0, tick);
}

void copy_around_matrix(const mpi::Communicator& comm, const io::Dataset& matrix,
                        const io::Path& to, const io::Tick& tick) {
  const std::uint64_t start = matrix.offset().value_or(0);
  const std::uint64_t end = start + matrix.rows() * matrix.row_bytes();
  const std::uint64_t size = together(comm, [&] { return fs::file_size(matrix.file()); });
  copy(comm, matrix.file(), {0, start}, to, 0, tick);
  copy(comm, matrix.file(), {end, size}, to, end, tick);
}

io::Path assemble_matrix(const mpi::Communicator& comm, const Workspace& workspace,
                         const io::Dataset& matrix, Assembly assembly, const io::Tick& tick) {
  if (assembly == Assembly::in_place) return workspace.rows_file();
  io::Path draft = workspace.draft_file();
  copy_file(comm, matrix.file(), draft, tick);
  if (assembly == Assembly::chunks) {
    write_chunks(comm, workspace, matrix, tick);
  } else {
    const auto offset =
        on_root(comm, [&] { return std::vector{io::replace_with_plain(draft, matrix)}; });
    copy(comm, workspace.rows_file(), {0, matrix.rows() * matrix.row_bytes()}, draft,
         offset.front(), tick);
  }
  return draft;
}

}  // namespace kinfill::job
