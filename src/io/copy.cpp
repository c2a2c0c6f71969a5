#include "io/copy.hpp"

#include "io/shared_file.hpp"

namespace kinfill::io {

void copy_together(const Collectives& comm, const Path& from, Range bytes, const Path& to,
                   std::uint64_t offset, const Tick& tick) {
  constexpr std::uint64_t kBytesPerRound = 256 * kMiB;
  constexpr std::uint64_t kLeastWorthSharing = 16 * kMiB;
  // It goes in rounds, so that every rank soon hears of a failure.
  for (Range rest = bytes; !rest.empty();) {
    const Range round = rest.take(kBytesPerRound * comm.size());
    const std::uint64_t ranks = std::min(comm.size(), divide_up(round.size(), kLeastWorthSharing));
    together(comm, [&] {
      if (round.size() > kLeastWorthSharing) tick();
      if (comm.rank() >= ranks) return;
      const Range own = round.part(comm.rank(), ranks);
      SharedFile target(to, comm.size());
      copy_bytes(File(from, File::Mode::read), own, target, offset + own.begin - bytes.begin);
      target.sync();
    });
  }
}

void copy_file(const Collectives& comm, const Path& from, const Path& to, const Tick& tick) {
  const std::uint64_t size = together(comm, [&] { return std::filesystem::file_size(from); });
  on_root(comm, [&] {
    std::filesystem::remove(to);
    File(to, File::Mode::create_new).allocate(size);
  });
  copy_together(comm, from, {0, size}, to, 0, tick);
}

}  // namespace kinfill::io
