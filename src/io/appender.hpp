#pragma once

#include <cstdint>
#include <span>

#include "core/collectives.hpp"
#include "io/shared_file.hpp"

namespace kinfill::io {

/// A new file, to whose end the ranks add bytes in turn.
class Appender {
 public:
  /// Collective on `comm`. Empties any file of that name.
  Appender(const Collectives& comm, const Path& path);

  [[nodiscard]] const Collectives& comm() const { return comm_; }
  [[nodiscard]] const Path& path() const { return path_; }

  /// Collective. Adds room for `size` bytes from each rank, in their order, and returns where this
  /// rank's begin.
  [[nodiscard]] std::uint64_t extend(std::uint64_t size);
  void write(std::uint64_t offset, std::span<const std::byte> bytes);

  /// Sends this rank's bytes to the disk, and does not wait. Many files that have all done so share
  /// one commit of the file system's journal, where `sync` alone would take one for each.
  void start_sync() const { file_.start_sync(); }
  /// Collective. The file is complete only after this.
  void sync();

 private:
  const Collectives& comm_;
  Path path_;
  SharedFile file_;
  std::uint64_t size_ = 0;
  std::uint64_t unsent_ = 0;  ///< Bytes written since the disk was last given any.
};

}  // namespace kinfill::io
