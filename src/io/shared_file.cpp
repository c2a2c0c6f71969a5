#include "io/shared_file.hpp"

#include <unistd.h>

#include <algorithm>

namespace kinfill::io {

SharedFile::SharedFile(const Path& path, std::size_t writers)
    : cached_(path, File::Mode::update),
      synchronous_(path, File::Mode::synchronous),
      // With no other writer, there is nothing to undo, and every write counts as whole pages.
      page_bytes_(writers > 1 ? static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)) : 1) {}

void SharedFile::write(std::uint64_t offset, std::span<const std::byte> bytes) {
  const std::size_t head = std::min(bytes.size(), round_up(offset, page_bytes_) - offset);
  const std::size_t body = (bytes.size() - head) / page_bytes_ * page_bytes_;
  hold(offset, bytes.first(head));
  cached_.write(offset + head, bytes.subspan(head, body));
  hold(offset + head + body, bytes.subspan(head + body));
}

void SharedFile::hold(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (offset != held_offset_ + held_.size()) write_held();
  if (held_.empty()) held_offset_ = offset;
  held_.insert(held_.end(), bytes.begin(), bytes.end());
  if ((held_offset_ + held_.size()) % page_bytes_ == 0) write_held();
}

void SharedFile::write_held() {
  (held_.size() == page_bytes_ ? cached_ : synchronous_).write(held_offset_, held_);
  held_.clear();
}

void SharedFile::sync() {
  write_held();
  cached_.sync();
}

}  // namespace kinfill::io
