#include "io/hdf5/write/gzip.hpp"

#include "io/deflate.hpp"
#include "io/hdf5/wrapper/filters.hpp"

namespace kinfill::io {

std::optional<GzipFilters> GzipFilters::of(hid_t creation) {
  const std::vector<Filter> filters = filters_of(creation);
  if (filters.empty() || filters.size() > 2 || filters.back().id != H5Z_FILTER_DEFLATE) return {};
  const bool shuffled = filters.size() == 2;
  if (shuffled && filters.front().id != H5Z_FILTER_SHUFFLE) return {};
  return GzipFilters{shuffled ? filters.front().setting(0) : 0,
                     static_cast<int>(std::min(filters.back().setting(0), 9U))};
}

std::vector<std::byte> GzipFilters::encode(std::span<const std::byte> chunk) const {
  std::vector<std::byte> shuffled;
  if (shuffled_size > 0) {
    shuffled.assign(chunk.begin(), chunk.end());  // Bytes past the last whole cell stay put.
    const std::size_t cells = chunk.size() / shuffled_size;
    for (std::size_t byte = 0; byte < shuffled_size; ++byte) {
      for (std::size_t i = 0; i < cells; ++i)
        shuffled[byte * cells + i] = chunk[i * shuffled_size + byte];
    }
    chunk = shuffled;
  }

  return deflate(chunk, Wrapper::zlib, level);
}

}  // namespace kinfill::io
