#include "io/csv/text_file.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kinfill::io::csv {

TextFile::TextFile(const Path& path) : file_(path, File::Mode::read) {
  if (has_gzip_at(file_, 0)) gzip_ = std::make_unique<GzipReader>(path);
}

std::size_t TextFile::read_into(std::uint64_t offset, std::span<char> bytes) {
  if (gzip_) return gzip_->read(offset, bytes);
  bytes = bytes.first(std::min(bytes.size(), std::max(file_.size(), offset) - offset));
  file_.read(offset, std::as_writable_bytes(bytes));
  return bytes.size();
}

std::string_view TextFile::read(Range bytes) {
  if (bytes.begin < held_.begin || bytes.begin > held_.end) held_ = {bytes.begin, bytes.begin};
  if (bytes.end > held_.end) {
    const std::size_t kept = held_.end - bytes.begin;
    const char* overlap = buffer_.data() + (bytes.begin - held_.begin);
    Buffer<char> old;
    if (buffer_.size() < bytes.size())
      old = std::exchange(buffer_, Buffer<char>(bytes.size() * 5 / 4));
    if (kept > 0) std::memmove(buffer_.data(), overlap, kept);
    held_.begin = bytes.begin;
    held_.end += read_into(held_.end, buffer_.span().subspan(kept, bytes.size() - kept));
  }
  return std::string_view(buffer_.data(), held_.size())
      .substr(bytes.begin - held_.begin, bytes.size());
}

void TextFile::release() {
  buffer_ = {};
  held_.begin = held_.end;
}

}  // namespace kinfill::io::csv
