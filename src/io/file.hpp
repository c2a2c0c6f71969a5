#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "table/range.hpp"

namespace kinfill::io {

using Path = std::filesystem::path;

/// An open file. Failures throw std::system_error, naming it.
///
/// Several processes may write to one file at once, each to its own bytes.
class File {
 public:
  enum class Mode : std::uint8_t {
    read,
    update,     ///< Writes too, creating it if need be.
    create_new  ///< Fails if it exists.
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
  /// Returns once all that was written is on the disk. A full disk may show only here.
  void sync() const;

 private:
  [[noreturn]] void fail(const char* action) const;

  Path path_;
  int descriptor_;
};

void copy_bytes(const File& from, Range bytes, const File& to, std::uint64_t offset);

/// An environment variable; empty if it is not set.
[[nodiscard]] std::string environment(const char* name);

[[nodiscard]] std::string read_text(const Path& path);
void write_text(const Path& path, const std::string& text);

/// Takes from `file` any right that `model` denies to others than its owner, as `cp` would.
void restrict_like(const Path& file, const Path& model);

/// A number that changes whenever the file is written, replaced or removed.
[[nodiscard]] std::uint64_t change_stamp(const Path& path);

/// Whether both names, however spelled or linked, lead to one file or would create the same one.
[[nodiscard]] bool same_file(const Path& a, const Path& b);

}  // namespace kinfill::io
