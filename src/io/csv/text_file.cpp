#include "io/csv/text_file.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "kinfill/error.hpp"

namespace kinfill::io::csv {

TextFile::TextFile(Path path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
  if (!file_) {
    throw InputError(
        fmt::format("cannot open {}: {}", path_.string(), std::generic_category().message(errno)));
  }
  gzbuffer(file_.get(), 1 << 16);
  gzdirect(file_.get());  // Until zlib has looked at a plain file, it seeks by reading.
}

std::string_view TextFile::read(Range bytes) {
  if (bytes.begin < held_.begin || bytes.begin > held_.end) {
    gzseek(file_.get(), static_cast<z_off_t>(bytes.begin), SEEK_SET);
    held_ = {bytes.begin, bytes.begin};
  }
  if (bytes.end > held_.end) {
    const std::size_t kept = held_.end - bytes.begin;
    const char* overlap = buffer_.data() + (bytes.begin - held_.begin);
    Buffer<char> old;
    if (buffer_.size() < bytes.size())
      old = std::exchange(buffer_, Buffer<char>(bytes.size() * 5 / 4));
    if (kept > 0) std::memmove(buffer_.data(), overlap, kept);
    held_ = {bytes.begin, held_.end + gzfread(&buffer_[kept], 1, bytes.size() - kept, file_.get())};
    int status = Z_OK;
    const char* message = gzerror(file_.get(), &status);
    if (status != Z_OK)
      throw InputError(fmt::format("cannot read {}; it is damaged or unfinished", message));
  }
  return std::string_view(buffer_.data(), held_.size())
      .substr(bytes.begin - held_.begin, bytes.size());
}

void TextFile::release() {
  buffer_ = {};
  held_.begin = held_.end;
}

}  // namespace kinfill::io::csv
