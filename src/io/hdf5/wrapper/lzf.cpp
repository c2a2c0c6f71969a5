#include "io/hdf5/wrapper/lzf.hpp"

#ifdef KINFILL_HAS_LZF

extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <cerrno>
#include <limits>

#include "io/hdf5/wrapper/hdf5.hpp"

namespace kinfill::io {
namespace {

/// HDF5's H5Z_func_t: it replaces `*buffer`, and returns the new size or 0 for a failure. A chunk
/// that does not shrink is a failure to encode, and HDF5 then stores it as it is.
std::size_t filter(unsigned flags, std::size_t setting_count, const unsigned* settings,
                   std::size_t size, std::size_t* capacity, void** buffer) {
  const auto convert = [&](auto function, std::size_t room) -> std::size_t {
    void* result = H5allocate_memory(room, false);
    if (result == nullptr) return 0;
    const unsigned length =
        function(*buffer, static_cast<unsigned>(size), result, static_cast<unsigned>(room));
    if (length > 0) {
      std::swap(result, *buffer);
      *capacity = room;
    }
    H5free_memory(result);
    return length;
  };
  if ((flags & H5Z_FLAG_REVERSE) == 0) return convert(lzf_compress, size);

  // The third setting, if there is one, is a guess at the decoded size.
  constexpr std::size_t kMost = std::numeric_limits<unsigned>::max();
  std::size_t room = std::max<std::size_t>(size, setting_count > 2 ? settings[2] : 0);
  for (;; room = std::min(2 * room, kMost)) {
    errno = 0;
    const std::size_t length = convert(lzf_decompress, room);
    if (length > 0 || errno != E2BIG || room == kMost) return length;
  }
}

}  // namespace

void register_lzf() {
  const H5Z_class2_t description{H5Z_CLASS_T_VERS, kLzf, 1, 1, "lzf", nullptr, nullptr, filter};
  h5::check(H5Zregister(&description));
}

}  // namespace kinfill::io

#else

void kinfill::io::register_lzf() {}

#endif
