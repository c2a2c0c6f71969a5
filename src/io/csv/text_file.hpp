#pragma once

#include <zlib.h>

#include <memory>
#include <string_view>

#include "core/buffer.hpp"
#include "io/file.hpp"

namespace kinfill::io::csv {

/// The bytes of a file, after any gzip is undone. Going back in a gzip file means starting again,
/// so successive reads should move forward; they may overlap.
class TextFile {
 public:
  explicit TextFile(Path path);

  [[nodiscard]] bool is_compressed() const { return gzdirect(file_.get()) == 0; }

  /// Shorter at the end of the file. Valid until the next call.
  [[nodiscard]] std::string_view read(Range bytes);
  /// Gives back the memory of the last read.
  void release();

 private:
  Path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  Buffer<char> buffer_;
  Range held_;  ///< In the buffer. The file stands at its end.
};

}  // namespace kinfill::io::csv
