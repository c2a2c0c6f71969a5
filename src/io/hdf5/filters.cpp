#include "io/hdf5/filters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kinfill::io {

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters;
  for (int i = 0; i < h5::check(H5Pget_nfilters(creation)); ++i) {
    std::array<char, 64> name{};
    std::size_t values = 1;
    unsigned setting = 0;
    const H5Z_filter_t id =
        h5::check(H5Pget_filter2(creation, static_cast<unsigned>(i), nullptr, &values, &setting,
                                 name.size() - 1, name.data(), nullptr));
    filters.push_back({id, setting, fmt::format("'{}' (number {})", name.data(), id)});
  }
  return filters;
}

void require_filters(hid_t creation) {
  for (const Filter& filter : filters_of(creation)) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw h5::Error(fmt::format(
        "it needs the HDF5 filter {}; install that plugin and set HDF5_PLUGIN_PATH to its folder",
        filter.name));
  }
}

std::string unsafe_filter(hid_t creation) {
  // The registered numbers are bzip2, LZF, Blosc, LZ4, bitshuffle and Zstandard.
  constexpr std::array kLossless{H5Z_FILTER_DEFLATE,
                                 H5Z_FILTER_SHUFFLE,
                                 H5Z_FILTER_FLETCHER32,
                                 H5Z_FILTER_SZIP,
                                 307,
                                 32000,
                                 32001,
                                 32004,
                                 32008,
                                 32015};
  for (const Filter& filter : filters_of(creation)) {
    unsigned abilities = 0;
    h5::check(H5Zget_filter_info(filter.id, &abilities));
    if (std::ranges::count(kLossless, filter.id) == 0 ||
        (abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED) == 0) {
      return filter.name;
    }
  }
  return {};
}

}  // namespace kinfill::io
