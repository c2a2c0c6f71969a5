#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/buffer.hpp"
#include "io/csv/gzip_reader.hpp"
#include "io/format.hpp"

namespace kinfill::io::csv {

/// How text is turned into the bytes of a file.
struct Packing {
  Compression compression = Compression::none;
  const char* utf16 = nullptr;  ///< The name of its encoding, if that is UTF-16.
};

/// The text of a file, after any packing is undone. Going back in a packed file is slow, so
/// successive reads should move forward; they may overlap.
class TextFile {
 public:
  TextFile(const Path& path, std::string label);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] Packing packing() const { return packing_; }
  /// Whether the text is the file's own bytes.
  [[nodiscard]] bool is_plain() const {
    return packing_.compression == Compression::none && packing_.utf16 == nullptr;
  }
  /// Null unless the text is that of a gzip file.
  [[nodiscard]] GzipReader* gzip() const { return dynamic_cast<GzipReader*>(source_.get()); }

  /// Shorter at the end of the file. Valid until the next call.
  [[nodiscard]] std::string_view read(Range bytes);
  /// Gives back the memory of the last read.
  void release();

 private:
  Path path_;
  std::string label_;
  Packing packing_;
  std::unique_ptr<ByteSource> source_;
  std::uint64_t most_bytes_;  ///< That the text can have.
  Buffer<char> buffer_;
  Range held_;  ///< In the buffer.
};

}  // namespace kinfill::io::csv
