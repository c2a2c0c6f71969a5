#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/range.hpp"

namespace kinfill::io {

using Path = std::filesystem::path;

/// An open file. Failures throw std::system_error, naming it.
///
/// Several processes that write to one file at once must use SharedFile.
class File {
 public:
  enum class Mode : std::uint8_t {
    read,
    update,      ///< Writes too, creating it if need be.
    create_new,  ///< Fails if it exists.
    synchronous  ///< Only writes, and each write returns once it is on the disk.
  };

  File(Path path, Mode mode);
  File(File&& other) noexcept
      : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] std::uint64_t size() const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;
  /// Also starts the bytes on their way to the disk, so that `sync` has less to wait for.
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  /// Sets the size, and claims the space now where the file system can.
  void allocate(std::uint64_t size) const;
  /// Starts these bytes, or with none the rest of the file, on their way to the disk.
  void start_sync(Range bytes) const;
  /// Returns once all that was written is on the disk. A full disk may show only here.
  void sync() const;
  /// Waits for an exclusive `flock`, which lasts until the file is closed. It does nothing where
  /// locks are not supported.
  void lock() const;

 private:
  [[noreturn]] void fail(const char* action) const;

  Path path_;
  int descriptor_;
};

/// `to` is a File or a SharedFile.
template <class Target>
void copy_bytes(const File& from, Range bytes, Target& to, std::uint64_t offset) {
  std::vector<std::byte> buffer(std::min(bytes.size(), 8 * kMiB));
  while (!bytes.empty()) {
    const Range piece = bytes.take(buffer.size());
    from.read(piece.begin, std::span(buffer).first(piece.size()));
    to.write(offset, std::span(buffer).first(piece.size()));
    offset += piece.size();
  }
}

/// An environment variable; empty if it is not set.
[[nodiscard]] std::string environment(const char* name);

/// Empty if it cannot be read.
[[nodiscard]] std::string read_text(const Path& path);

/// Writes and flushes. False, with `errno` set, if that fails.
bool write_now(std::FILE* stream, std::string_view text);

/// Whether a process holds an exclusive `flock` on the file. False where locks are not supported.
[[nodiscard]] bool is_locked(const Path& path);

/// "." for a bare name.
[[nodiscard]] Path folder_of(const Path& file);

/// A number that changes whenever the file is written, replaced or removed.
[[nodiscard]] std::uint64_t change_stamp(const Path& path);

/// Whether both names, however spelled or linked, lead to one file or would create the same one.
[[nodiscard]] bool same_file(const Path& a, const Path& b);

}  // namespace kinfill::io
