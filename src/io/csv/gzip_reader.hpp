#pragma once

#include <zlib.h>

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/csv/byte_source.hpp"
#include "io/file.hpp"

namespace kinfill::io::csv {

/// Unpacks a gzip file, of one member or several. It can start only at the beginning, or at an
/// *access point* that some earlier reading has noted.
class GzipReader final : public ByteSource {
 public:
  /// The state of the unpacking between two blocks.
  struct AccessPoint {
    std::uint64_t unpacked;  ///< Bytes before it.
    std::uint64_t packed;    ///< Bytes of the file that have been taken in.
    std::uint32_t bits;      ///< Of the last of those, how many are still to be used.
    std::uint32_t window_size;
    std::array<Bytef, 1 << MAX_WBITS> window;  ///< The text that what follows may refer to.
  };
  using AccessPoints = std::vector<AccessPoint>;

  GzipReader(const Path& path, std::string label);
  ~GzipReader() override { inflateEnd(&stream_); }

  std::size_t read(std::uint64_t offset, std::span<char> bytes) override;

  /// From now on, notes points as it goes, thinned out so that they take a few megabytes at most.
  void note_points() { noted_ = std::make_unique<AccessPoints>(); }
  /// Stops that, and returns them.
  [[nodiscard]] AccessPoints take_points();
  void use_points(std::shared_ptr<const AccessPoints> points) { points_ = std::move(points); }

 private:
  void seek(std::uint64_t offset);
  /// Null stands for the beginning.
  void restart(const AccessPoint* point);
  std::size_t unpack(std::span<char> bytes);
  void begin_next_member();
  void note_point();
  void move_input_to(std::uint64_t packed);
  [[nodiscard]] std::uint64_t packed() const { return input_end_ - stream_.avail_in; }

  std::string label_;
  File file_;
  std::uint64_t size_;
  z_stream stream_{};
  std::vector<Bytef> input_;
  std::uint64_t input_end_ = 0;  ///< In the file.
  std::uint64_t unpacked_ = 0;
  bool is_raw_ = false;  ///< It began within this member, so zlib will not read the trailer.
  bool has_ended_ = false;
  std::uint64_t spacing_ = 2 * kMiB;
  std::unique_ptr<AccessPoints> noted_;
  std::shared_ptr<const AccessPoints> points_;
};

}  // namespace kinfill::io::csv
