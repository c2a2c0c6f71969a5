#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/file.hpp"

namespace kinfill::io {

/// A file that several processes write at once, each to its own bytes.
///
/// Linux's NFS client turns a write to part of a page into a write of the whole page as it last saw
/// it, which undoes what another node has put there since. It does not do so for synchronous
/// writes. So whole pages are written as usual, and the ends of each run of bytes synchronously.
///
/// What was written is complete only after `sync`, and other nodes see it only in a file that they
/// open after that.
class SharedFile {
 public:
  /// `writers` is how many processes write it.
  SharedFile(const Path& path, std::size_t writers);

  void write(std::uint64_t offset, std::span<const std::byte> bytes);
  void start_sync() const { cached_.start_sync({}); }
  void sync();

 private:
  /// Keeps part of a page back, in case the next write continues it.
  void hold(std::uint64_t offset, std::span<const std::byte> bytes);
  void write_held();

  File cached_;
  File synchronous_;
  std::uint64_t page_bytes_;
  std::uint64_t held_offset_ = 0;
  std::vector<std::byte> held_;
};

}  // namespace kinfill::io
