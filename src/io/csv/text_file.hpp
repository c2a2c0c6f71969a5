#pragma once

#include <memory>
#include <string_view>

#include "core/buffer.hpp"
#include "io/csv/gzip_reader.hpp"
#include "io/file.hpp"

namespace kinfill::io::csv {

/// The bytes of a file, after any gzip is undone. Going back in a gzip file is slow, so successive
/// reads should move forward; they may overlap.
class TextFile {
 public:
  explicit TextFile(const Path& path);

  /// Null if the file is plain.
  [[nodiscard]] GzipReader* gzip() const { return gzip_.get(); }

  /// Shorter at the end of the file. Valid until the next call.
  [[nodiscard]] std::string_view read(Range bytes);
  /// Gives back the memory of the last read.
  void release();

 private:
  std::size_t read_into(std::uint64_t offset, std::span<char> bytes);

  File file_;
  std::unique_ptr<GzipReader> gzip_;
  Buffer<char> buffer_;
  Range held_;  ///< In the buffer.
};

}  // namespace kinfill::io::csv
