#include "io/appender.hpp"

#include <utility>

namespace kinfill::io {
namespace {

SharedFile open_emptied(const Collectives& comm, const Path& path) {
  on_root(comm, [&] {
    // ext4 takes any file that was cut to nothing for a replacement, and flushes it on closing.
    if (const File file(path, File::Mode::update); file.size() > 0) file.allocate(0);
  });
  return together(comm, [&] { return SharedFile(path, comm.size()); });
}

}  // namespace

Appender::Appender(const Collectives& comm, const Path& path)
    : comm_(comm), path_(path), file_(open_emptied(comm, path)) {}

std::uint64_t Appender::extend(std::uint64_t size) {
  std::uint64_t before = size;
  comm_.sum_below({&before, 1});
  return std::exchange(size_, size_ + comm_.sum(size)) + before;
}

void Appender::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  file_.write(offset, bytes);
  if ((unsent_ += bytes.size()) < 8 * kMiB) return;
  unsent_ = 0;
  start_sync();
}

void Appender::sync() {
  together(comm_, [&] { file_.sync(); });
}

}  // namespace kinfill::io
