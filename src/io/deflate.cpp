#include "io/deflate.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace kinfill::io {

std::vector<std::byte> deflate(std::span<const std::byte> bytes, Wrapper wrapper, int level) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  const auto compress =
      wrapper == Wrapper::gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress;
  std::vector<std::byte> encoded(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()));
  encoded.resize(
      compress(compressor.get(), bytes.data(), bytes.size(), encoded.data(), encoded.size()));
  return encoded;
}

}  // namespace kinfill::io
