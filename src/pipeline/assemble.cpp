#include "pipeline/assemble.hpp"

#include <fmt/format.h>

#include "comm/agree.hpp"
#include "io/chunks.hpp"
#include "io/plain_dataset.hpp"

namespace kinfill::pipeline {
namespace {

namespace fs = std::filesystem;
using Mode = io::File::Mode;

class Assembler {
 public:
  Assembler(const comm::Communicator& comm, const Workspace& workspace, const io::TableFile& input,
            const std::function<void()>& tick)
      : comm_(comm),
        input_(input),
        tick_(tick),
        rows_(workspace.rows_file()),
        draft_(workspace.draft_file()),
        input_size_(comm::together(comm, [&] { return fs::file_size(input.name().file); })),
        cell_bytes_(input.rows() * input.row_bytes()) {}

  /// Returns the finished file.
  io::Path run() {
    const Assembly assembly = choose_assembly(input_);
    if (assembly == Assembly::in_place) {
      const std::uint64_t start = input_.offset().value_or(0);
      copy(input_.name().file, {0, start}, rows_, 0);
      copy(input_.name().file, {start + cell_bytes_, input_size_}, rows_, start + cell_bytes_);
      return rows_;
    }

    comm::on_root(comm_, [&] {
      fs::remove(draft_);
      io::File(draft_, Mode::create_new).allocate(input_size_);
    });
    copy(input_.name().file, {0, input_size_}, draft_, 0);
    if (assembly == Assembly::chunks) {
      write_chunks();
    } else {
      const auto offset =
          comm::on_root(comm_, [&] { return std::vector{io::replace_with_plain(draft_, input_)}; });
      copy(rows_, {0, cell_bytes_}, draft_, offset.front());
    }
    comm::on_root(comm_, [&] { io::File(draft_, Mode::update).sync(); });
    return draft_;
  }

 private:
  /// Collective. It goes in rounds, so that every rank soon hears of a failure.
  void copy(const io::Path& from, Range bytes, const io::Path& to, std::uint64_t offset) const {
    constexpr std::uint64_t kBytesPerRound = 256 * kMiB;
    constexpr std::uint64_t kLeastWorthSharing = 16 * kMiB;
    for (Range rest = bytes; !rest.empty();) {
      const Range round = rest.take(kBytesPerRound * comm_.size());
      const std::uint64_t ranks =
          std::min(comm_.size(), divide_up(round.size(), kLeastWorthSharing));
      comm::together(comm_, [&] {
        if (round.size() > kLeastWorthSharing) tick_();
        if (comm_.rank() >= ranks) return;
        const Range own = round.part(comm_.rank(), ranks);
        const io::File target(to, Mode::update);
        io::copy_bytes(io::File(from, Mode::read), own, target, offset + own.begin - bytes.begin);
        target.sync();
      });
    }
  }

  /// Collective. Every rank encodes chunks, and the root alone writes them.
  void write_chunks() const {
    const io::File rows = comm::together(comm_, [&] { return io::File(rows_, Mode::read); });
    auto encoder = comm::together(comm_, [&] { return io::ChunkEncoder(input_); });
    std::optional<io::ChunkWriter> writer;
    comm::on_root(comm_, [&] { writer.emplace(draft_, input_.name().dataset); });

    constexpr std::uint64_t kBytesPerRound = 24 * kMiB;
    constexpr std::uint64_t kBytesPerChunkBesides = 128;
    const std::uint64_t per_rank =
        fit_count(kBytesPerRound, encoder.chunk_bytes() + kBytesPerChunkBesides);
    for (Range rest{0, encoder.chunk_count()}; !rest.empty();) {
      const Range own = rest.take(per_rank * comm_.size()).part(comm_.rank(), comm_.size());
      const comm::Bytes encoded = comm::together(comm_, [&] {
        tick_();
        comm::Writer message;
        encoder.encode(own, rows,
                       [&](const io::ChunkHeader& header, std::span<const std::byte> bytes) {
                         message.put(header);
                         message.put_array(bytes);
                       });
        return message.finish();
      });
      std::exception_ptr failure;
      comm_.gather_each(encoded, [&](const comm::Bytes& message) {
        try {
          for (comm::Reader reader(message); !failure && !reader.done();) {
            const auto header = reader.get<io::ChunkHeader>();
            writer->write(header, reader.get_array<std::byte>());
          }
        } catch (...) {
          failure = std::current_exception();
        }
      });
      comm::agree(comm_, failure);
    }
    comm::on_root(comm_, [&] { writer->close(); });
  }

  const comm::Communicator& comm_;
  const io::TableFile& input_;
  const std::function<void()>& tick_;
  io::Path rows_;
  io::Path draft_;
  std::uint64_t input_size_;
  std::uint64_t cell_bytes_;
};

}  // namespace

void assemble(const comm::Communicator& comm, Workspace& workspace, const Stage& stage,
              const io::TableFile& input, const std::function<void()>& tick) {
  try {
    comm::together(comm, [&] { stage.sync(); });
    const io::Path finished = Assembler(comm, workspace, input, tick).run();
    comm::on_root(comm, [&] {
      input.check_unchanged();
      // As with `cp`, the output is no more readable than the input, or than what it replaces.
      const fs::perms allowed = (fs::status(input.name().file).permissions() &
                                 fs::status(workspace.output()).permissions()) |
                                fs::perms::owner_all;
      std::error_code no_permissions_here;
      fs::permissions(finished, fs::status(finished).permissions() & allowed, no_permissions_here);
      workspace.publish(finished);
    });
  } catch (const comm::AgreedFailure& failure) {
    if (failure.cause() != comm::Cause::failure) throw;
    throw comm::AgreedFailure(
        failure.cause(),
        fmt::format("could not finish {}: {}", workspace.output().string(), failure.what()));
  }
}

}  // namespace kinfill::pipeline
