#include "pipeline/assemble.hpp"

#include "comm/agree.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/hdf5/plain_dataset.hpp"

namespace kinfill::pipeline {
namespace {

namespace fs = std::filesystem;
using Mode = io::File::Mode;

/// Collective. It goes in rounds, so that every rank soon hears of a failure.
void copy(const comm::Communicator& comm, const io::Path& from, Range bytes, const io::Path& to,
          std::uint64_t offset, const io::Tick& tick) {
  constexpr std::uint64_t kBytesPerRound = 256 * kMiB;
  constexpr std::uint64_t kLeastWorthSharing = 16 * kMiB;
  for (Range rest = bytes; !rest.empty();) {
    const Range round = rest.take(kBytesPerRound * comm.size());
    const std::uint64_t ranks = std::min(comm.size(), divide_up(round.size(), kLeastWorthSharing));
    comm::together(comm, [&] {
      if (round.size() > kLeastWorthSharing) tick();
      if (comm.rank() >= ranks) return;
      const Range own = round.part(comm.rank(), ranks);
      const io::File target(to, Mode::update);
      io::copy_bytes(io::File(from, Mode::read), own, target, offset + own.begin - bytes.begin);
      target.sync();
    });
  }
}

/// Collective. Every rank encodes chunks, and the root alone writes them.
void write_chunks(const comm::Communicator& comm, const Workspace& workspace,
                  const io::Dataset& matrix, const io::Tick& tick) {
  const io::File rows =
      comm::together(comm, [&] { return io::File(workspace.rows_file(), Mode::read); });
  auto encoder = comm::together(comm, [&] { return io::ChunkEncoder(matrix); });
  std::optional<io::ChunkWriter> writer;
  comm::on_root(comm, [&] { writer.emplace(workspace.draft_file(), matrix.path()); });

  constexpr std::uint64_t kBytesPerRound = 24 * kMiB;
  constexpr std::uint64_t kBytesPerChunkBesides = 128;
  const std::uint64_t per_rank =
      fit_count(kBytesPerRound, encoder.chunk_bytes() + kBytesPerChunkBesides);
  for (Range rest{0, encoder.chunk_count()}; !rest.empty();) {
    const Range own = rest.take(per_rank * comm.size()).part(comm.rank(), comm.size());
    const comm::Bytes encoded = comm::together(comm, [&] {
      tick();
      comm::Writer message;
      encoder.encode(own, rows,
                     [&](const io::ChunkHeader& header, std::span<const std::byte> bytes) {
                       message.put(header);
                       message.put_array(bytes);
                     });
      return message.finish();
    });
    std::exception_ptr failure;
    comm.gather_each(encoded, [&](const comm::Bytes& message) {
      try {
        for (comm::Reader reader(message); !failure && !reader.done();) {
          const auto header = reader.get<io::ChunkHeader>();
          writer->write(header, reader.get_array<std::byte>());
        }
      } catch (...) {
        failure = std::current_exception();
      }
    });
    comm::agree(comm, failure);
  }
  comm::on_root(comm, [&] { writer->close(); });
}

}  // namespace

void copy_file(const comm::Communicator& comm, const io::Path& from, const io::Path& to,
               const io::Tick& tick) {
  const std::uint64_t size = comm::together(comm, [&] { return fs::file_size(from); });
  comm::on_root(comm, [&] {
    fs::remove(to);
    io::File(to, Mode::create_new).allocate(size);
  });
  copy(comm, from, {0, size}, to, 0, tick);
}

io::Path assemble_matrix(const comm::Communicator& comm, const Workspace& workspace,
                         const io::Dataset& matrix, Assembly assembly, const io::Tick& tick) {
  const std::uint64_t cell_bytes = matrix.rows() * matrix.row_bytes();
  if (assembly == Assembly::in_place) {
    const std::uint64_t start = matrix.offset().value_or(0);
    const std::uint64_t size = comm::together(comm, [&] { return fs::file_size(matrix.file()); });
    copy(comm, matrix.file(), {0, start}, workspace.rows_file(), 0, tick);
    copy(comm, matrix.file(), {start + cell_bytes, size}, workspace.rows_file(), start + cell_bytes,
         tick);
    return workspace.rows_file();
  }

  io::Path draft = workspace.draft_file();
  copy_file(comm, matrix.file(), draft, tick);
  if (assembly == Assembly::chunks) {
    write_chunks(comm, workspace, matrix, tick);
  } else {
    const auto offset =
        comm::on_root(comm, [&] { return std::vector{io::replace_with_plain(draft, matrix)}; });
    copy(comm, workspace.rows_file(), {0, cell_bytes}, draft, offset.front(), tick);
  }
  comm::on_root(comm, [&] { io::File(draft, Mode::update).sync(); });
  return draft;
}

}  // namespace kinfill::pipeline
