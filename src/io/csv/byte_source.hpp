#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "kinfill/error.hpp"

namespace kinfill::io::csv {

/// The bytes of a file, or what they decode to.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Returns how many bytes there were, which is fewer only at the end. Throws InputError if the
  /// file is damaged.
  virtual std::size_t read(std::uint64_t offset, std::span<char> bytes) = 0;
};

/// Throws InputError.
[[noreturn]] inline void refuse_as_damaged(const std::string& label, std::string_view why) {
  throw InputError(fmt::format("cannot read {}: {}; it is damaged or unfinished", label, why));
}

/// A source that can only be decoded from its start, a block at a time.
class SequentialSource : public ByteSource {
 public:
  std::size_t read(std::uint64_t offset, std::span<char> bytes) final {
    if (offset < block_at_) {
      rewind();
      block_ = {};
      block_at_ = 0;
    }
    std::size_t done = 0;
    while (done < bytes.size()) {
      if (const std::uint64_t within = offset + done - block_at_; within < block_.size()) {
        done += block_.copy(&bytes[done], bytes.size() - done, within);
        continue;
      }
      block_at_ += block_.size();
      block_ = next_block();
      if (block_.empty()) break;
    }
    return done;
  }

 protected:
  static constexpr std::size_t kBlockBytes = 1 << 16;

  virtual void rewind() = 0;
  /// Valid until the next call. Empty at the end, and from then on.
  virtual std::string_view next_block() = 0;

 private:
  std::string_view block_;
  std::uint64_t block_at_ = 0;
};

}  // namespace kinfill::io::csv
