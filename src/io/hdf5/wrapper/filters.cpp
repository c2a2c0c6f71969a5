#include "io/hdf5/wrapper/filters.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/hdf5/wrapper/lzf.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

// The numbers under which plugins are registered with The HDF Group.
constexpr H5Z_filter_t kBzip2 = 307;
constexpr H5Z_filter_t kBlosc = 32001;
constexpr H5Z_filter_t kLz4 = 32004;
constexpr H5Z_filter_t kBitshuffle = 32008;
constexpr H5Z_filter_t kZstandard = 32015;

/// Whenever a dataset is created, bitshuffle puts its version and the cell's size in front of the
/// settings that it is given, which are a block size and a compressor.
constexpr std::size_t kAddedByBitshuffle = 3;

/// Those to create a dataset with, so that it ends up with the filter's present ones.
std::span<const unsigned> settings_to_give(const Filter& filter) {
  const std::size_t added = filter.id == kBitshuffle ? kAddedByBitshuffle : 0;
  return std::span(filter.settings).subspan(std::min(added, filter.settings.size()));
}

/// Bitshuffle ignores a compressor that it was built without, and so decodes nonsense.
bool lacks_compressor(const Filter& filter) {
  if (filter.id != kBitshuffle || filter.setting(kAddedByBitshuffle + 1) == 0) return false;
  const std::vector<std::byte> zeros(4096);
  const hsize_t count = zeros.size();
  const auto settings = settings_to_give(filter);
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_chunk(creation, 1, &count));
  check(H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL, settings.size(), settings.data()));
  return LibraryEncoder(creation, H5T_NATIVE_UINT8).encode(zeros).bytes.size() == zeros.size();
}

Id create_in_memory(hid_t creation, hid_t type) {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_fapl_core(access, kMiB, false));
  // The name cannot exist, so the library finds no file to load.
  const Id file(H5Fcreate("/dev/null/chunk", H5F_ACC_TRUNC, H5P_DEFAULT, access));
  const Id no_cache(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(no_cache, 0, 0, 1));
  h5::Extent shape{};
  const int rank = check(H5Pget_chunk(creation, shape.size(), shape.data()));
  const Id space(H5Screate_simple(rank, shape.data(), nullptr));
  return Id(H5Dcreate2(file, "chunk", type, space, H5P_DEFAULT, creation, no_cache));
}

}  // namespace

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters(static_cast<std::size_t>(check(H5Pget_nfilters(creation))));
  for (unsigned i = 0; i < filters.size(); ++i) {
    Filter& filter = filters[i];
    std::array<char, 64> name{};
    std::size_t count = 0;
    check(H5Pget_filter2(creation, i, nullptr, &count, nullptr, 0, nullptr, nullptr));
    filter.settings.resize(count);
    filter.id = check(H5Pget_filter2(creation, i, &filter.flags, &count, filter.settings.data(),
                                     name.size() - 1, name.data(), nullptr));
    const std::string_view title = name.data();  // Many go on with "; see" and an address.
    filter.name = fmt::format("'{}' (number {})", title.substr(0, title.find(';')), filter.id);
  }
  return filters;
}

void require_filters(hid_t creation) {
  for (const Filter& filter : filters_of(creation)) {
    const bool installed = H5Zfilter_avail(filter.id) > 0;
    if (installed && !lacks_compressor(filter)) continue;
    throw h5::Error(fmt::format(
        "it needs {}the HDF5 filter {}; install that plugin and set HDF5_PLUGIN_PATH to its folder",
        installed ? "a newer build of " : "", filter.name));
  }
}

std::string unsafe_filter(hid_t creation) {
  constexpr std::array kLossless{H5Z_FILTER_DEFLATE,
                                 H5Z_FILTER_SHUFFLE,
                                 H5Z_FILTER_FLETCHER32,
                                 H5Z_FILTER_SZIP,
                                 kBzip2,
                                 kLzf,
                                 kBlosc,
                                 kLz4,
                                 kBitshuffle,
                                 kZstandard};
  for (const Filter& filter : filters_of(creation)) {
    unsigned abilities = 0;
    check(H5Zget_filter_info(filter.id, &abilities));
    if (std::ranges::count(kLossless, filter.id) == 0 ||
        (abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED) == 0) {
      return filter.name;
    }
  }
  return {};
}

Id creation_like(hid_t dataset) {
  Id creation(H5Dget_create_plist(dataset));
  for (const Filter& filter : filters_of(creation)) {
    const auto settings = settings_to_give(filter);
    if (settings.size() == filter.settings.size()) continue;
    check(H5Pmodify_filter(creation, filter.id, filter.flags, settings.size(), settings.data()));
  }
  return creation;
}

LibraryEncoder::LibraryEncoder(hid_t creation, hid_t type)
    : type_(H5Tcopy(type)), dataset_(create_in_memory(creation, type_)) {}

EncodedChunk LibraryEncoder::encode(std::span<const std::byte> cells) const {
  h5::drop_filtered_chunks(dataset_);
  check(H5Dwrite(dataset_, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()));
  constexpr h5::Extent kOrigin{};
  hsize_t size = 0;
  check(H5Dget_chunk_storage_size(dataset_, kOrigin.data(), &size));
  EncodedChunk chunk{std::vector<std::byte>(size)};
  check(H5Dread_chunk(dataset_, H5P_DEFAULT, kOrigin.data(), &chunk.skipped_filters,
                      chunk.bytes.data()));
  return chunk;
}

}  // namespace kinfill::io
