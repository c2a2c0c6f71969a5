#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/hdf5/wrapper/hdf5.hpp"

/// The filters that a dataset's chunks pass through, such as compression.
namespace kinfill::io {

struct Filter {
  H5Z_filter_t id;
  unsigned flags;
  std::vector<unsigned> settings;
  std::string name;

  /// Zero for one that is not given.
  [[nodiscard]] unsigned setting(std::size_t index) const {
    return index < settings.size() ? settings[index] : 0;
  }
};

/// In the order in which they encode.
[[nodiscard]] std::vector<Filter> filters_of(hid_t creation);

/// Throws h5::Error, naming the filter, unless every one can be decoded here.
void require_filters(hid_t creation);

/// The name of a filter that cannot write here or might change a cell's bits; empty if none.
[[nodiscard]] std::string unsafe_filter(hid_t creation);

/// Creation properties that give a new dataset the same filters and settings as `dataset`.
[[nodiscard]] h5::Id creation_like(hid_t dataset);

/// A chunk as a file stores it.
struct EncodedChunk {
  std::vector<std::byte> bytes;
  std::uint32_t skipped_filters = 0;  ///< A bit for each optional filter that it went without.
};

/// Encodes chunks with the library and its plugins, through a dataset of one chunk in memory.
class LibraryEncoder {
 public:
  LibraryEncoder(hid_t creation, hid_t type);

  [[nodiscard]] EncodedChunk encode(std::span<const std::byte> cells) const;

 private:
  h5::Id type_;
  h5::Id dataset_;
};

}  // namespace kinfill::io
