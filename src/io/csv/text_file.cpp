#include "io/csv/text_file.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <utility>

#include "io/csv/archive.hpp"
#include "io/csv/utf16.hpp"

namespace kinfill::io::csv {
namespace {

class PlainReader final : public ByteSource {
 public:
  explicit PlainReader(const Path& path) : file_(path, File::Mode::read) {}

  std::size_t read(std::uint64_t offset, std::span<char> bytes) override {
    bytes = bytes.first(std::min(bytes.size(), std::max(file_.size(), offset) - offset));
    file_.read(offset, std::as_writable_bytes(bytes));
    return bytes.size();
  }

 private:
  File file_;
};

std::string start_of(ByteSource& source) {
  std::array<char, 10> start{};
  return {start.data(), source.read(0, start)};
}

Compression compression_marked_in(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return Compression::gzip;
  // The second is a frame to be skipped, which pzstd writes first.
  if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("P*M\x18"))
    return Compression::zstd;
  if (start.starts_with("\3757zXZ")) return Compression::xz;
  if (start.starts_with("BZh") && (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90")))
    return Compression::bzip2;
  return start.starts_with("PK\3\4") ? Compression::zip : Compression::none;
}

}  // namespace

TextFile::TextFile(const Path& path, std::string label)
    : path_(path), label_(std::move(label)), source_(std::make_unique<PlainReader>(path)) {
  packing_.compression = compression_marked_in(start_of(*source_));
  if (packing_.compression == Compression::gzip) {
    source_ = std::make_unique<GzipReader>(path, label_);
  } else if (packing_.compression != Compression::none) {
    source_ = open_archive(path, label_, packing_.compression);
  }
  packing_.utf16 = utf16_marked_in(start_of(*source_));
  if (packing_.utf16 != nullptr) source_ = decode_utf16(std::move(source_), packing_.utf16, label_);
  most_bytes_ =
      is_plain() ? std::filesystem::file_size(path) : std::numeric_limits<std::uint64_t>::max();
}

std::string_view TextFile::read(Range bytes) {
  bytes.end = std::clamp(most_bytes_, bytes.begin, bytes.end);  // A small file needs little room.
  if (bytes.begin < held_.begin || bytes.begin > held_.end) held_ = {bytes.begin, bytes.begin};
  if (bytes.end > held_.end) {
    const std::size_t kept = held_.end - bytes.begin;
    const char* overlap = buffer_.data() + (bytes.begin - held_.begin);
    Buffer<char> old;
    if (buffer_.size() < bytes.size())
      old = std::exchange(buffer_, Buffer<char>(bytes.size() * 5 / 4));
    if (kept > 0) std::memmove(buffer_.data(), overlap, kept);
    held_.begin = bytes.begin;
    held_.end += source_->read(held_.end, buffer_.span().subspan(kept, bytes.size() - kept));
  }
  return std::string_view(buffer_.data(), held_.size())
      .substr(bytes.begin - held_.begin, bytes.size());
}

void TextFile::release() {
  buffer_ = {};
  held_.begin = held_.end;
}

}  // namespace kinfill::io::csv
