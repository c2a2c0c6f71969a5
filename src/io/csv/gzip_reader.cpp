#include "io/csv/gzip_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <new>
#include <utility>

#include "kinfill/error.hpp"

namespace kinfill::io::csv {
namespace {

// How zlib is told to expect a gzip header and trailer, or blocks alone.
constexpr int kWithWrapper = 16 + MAX_WBITS;
constexpr int kBlocksAlone = -MAX_WBITS;

constexpr std::size_t kBufferBytes = 1 << 16;

bool has_gzip_at(const File& file, std::uint64_t offset) {
  std::array<std::byte, 2> magic{};
  if (offset + magic.size() <= file.size()) file.read(offset, magic);
  return magic == std::array{std::byte{0x1F}, std::byte{0x8B}};
}

}  // namespace

GzipReader::GzipReader(const Path& path, std::string label)
    : label_(std::move(label)),
      file_(path, File::Mode::read),
      size_(file_.size()),
      input_(kBufferBytes) {
  if (inflateInit2(&stream_, kWithWrapper) != Z_OK) throw std::bad_alloc();
}

std::size_t GzipReader::read(std::uint64_t offset, std::span<char> bytes) {
  if (offset != unpacked_) seek(offset);
  return unpack(bytes);
}

GzipReader::AccessPoints GzipReader::take_points() {
  return std::move(*std::exchange(noted_, nullptr));
}

void GzipReader::seek(std::uint64_t offset) {
  const AccessPoint* point = nullptr;
  if (points_) {
    const auto after = std::ranges::upper_bound(*points_, offset, {}, &AccessPoint::unpacked);
    if (after != points_->begin()) point = &after[-1];
  }
  if (offset < unpacked_ || (point != nullptr && point->unpacked > unpacked_)) restart(point);
  std::vector<char> skipped(kBufferBytes);
  while (unpacked_ < offset && !has_ended_)
    unpack(std::span(skipped).first(std::min(skipped.size(), offset - unpacked_)));
}

void GzipReader::restart(const AccessPoint* point) {
  has_ended_ = false;
  is_raw_ = point != nullptr;
  if (point == nullptr) {
    inflateReset2(&stream_, kWithWrapper);
    unpacked_ = 0;
    return move_input_to(0);
  }
  inflateReset2(&stream_, kBlocksAlone);
  unpacked_ = point->unpacked;
  move_input_to(point->packed);
  std::byte last{};
  file_.read(point->packed - 1, {&last, 1});
  inflatePrime(&stream_, static_cast<int>(point->bits),
               std::to_integer<int>(last) >> (8 - point->bits));
  inflateSetDictionary(&stream_, point->window.data(), point->window_size);
}

void GzipReader::move_input_to(std::uint64_t packed) {
  input_end_ = std::min(packed, size_);
  stream_.avail_in = 0;
}

std::size_t GzipReader::unpack(std::span<char> bytes) {
  const std::uint64_t first = unpacked_;
  while (!has_ended_ && unpacked_ - first < bytes.size()) {
    if (stream_.avail_in == 0) {
      const auto some = std::span(input_).first(std::min(input_.size(), size_ - input_end_));
      file_.read(input_end_, std::as_writable_bytes(some));
      input_end_ += some.size();
      stream_.next_in = some.data();
      stream_.avail_in = static_cast<uInt>(some.size());
    }
    const std::span<char> rest = bytes.subspan(unpacked_ - first);
    const auto room = static_cast<uInt>(std::min(rest.size(), 1024 * kMiB));
    stream_.next_out = reinterpret_cast<Bytef*>(rest.data());
    stream_.avail_out = room;
    const int status = inflate(&stream_, noted_ ? Z_BLOCK : Z_NO_FLUSH);
    unpacked_ += room - stream_.avail_out;
    if (status == Z_STREAM_END) {
      begin_next_member();
    } else if (status == Z_BUF_ERROR && packed() == size_) {
      refuse_as_damaged(label_, "unexpected end of file");
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      refuse_as_damaged(label_, stream_.msg != nullptr ? stream_.msg : zError(status));
    } else if (noted_) {
      note_point();
    }
  }
  return unpacked_ - first;
}

void GzipReader::begin_next_member() {
  constexpr std::uint64_t kTrailerBytes = 8;
  if (std::exchange(is_raw_, false)) move_input_to(packed() + kTrailerBytes);
  has_ended_ = !has_gzip_at(file_, packed());
  inflateReset2(&stream_, kWithWrapper);
  if (!has_ended_) return;
  // Tapes and some archivers pad with zeros. Anything else may be a damaged member, with rows.
  for (Range rest{packed(), size_}; !rest.empty();) {
    const Range some = rest.take(input_.size());
    const auto padding = std::span(input_).first(some.size());
    file_.read(some.begin, std::as_writable_bytes(padding));
    if (std::ranges::any_of(padding, std::identity()))
      refuse_as_damaged(label_, "its last part is not gzip");
  }
}

void GzipReader::note_point() {
  // What `inflate` says of where it stopped.
  constexpr int kUnusedBits = 7;
  constexpr int kInLastBlock = 64;
  constexpr int kBetweenBlocks = 128;
  constexpr std::size_t kMostPoints = 256;
  AccessPoints& points = *noted_;
  if ((stream_.data_type & (kBetweenBlocks | kInLastBlock)) != kBetweenBlocks ||
      unpacked_ < (points.empty() ? 0 : points.back().unpacked) + spacing_)
    return;
  if (points.size() == kMostPoints) {
    for (std::size_t i = 0; i < kMostPoints / 2; ++i) points[i] = points[2 * i + 1];
    points.resize(kMostPoints / 2);
    spacing_ *= 2;
    return;
  }
  AccessPoint& point = points.emplace_back();
  point.unpacked = unpacked_;
  point.packed = packed();
  point.bits = static_cast<std::uint32_t>(stream_.data_type & kUnusedBits);
  inflateGetDictionary(&stream_, point.window.data(), &point.window_size);
}

}  // namespace kinfill::io::csv
