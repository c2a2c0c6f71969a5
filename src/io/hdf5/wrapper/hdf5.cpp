#include "io/hdf5/wrapper/hdf5.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <memory>
#include <string_view>

#include "io/hdf5/wrapper/lzf.hpp"

namespace kinfill::io::h5 {

void throw_last_error() {
  std::string cause = "unknown HDF5 error";
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_DOWNWARD,
      [](unsigned /*depth*/, const H5E_error2_t* error, void* innermost) -> herr_t {
        // The search for a filter's plugin adds only noise.
        if (error->desc != nullptr && error->maj_num != H5E_PLUGIN) {
          *static_cast<std::string*>(innermost) = error->desc;
        }
        return 0;
      },
      &cause);
  H5Eclear2(H5E_DEFAULT);

  // A failed system call comes with a page of details, of which one matters.
  constexpr std::string_view kLabel = "error message = '";
  if (const auto label = cause.find(kLabel); label != std::string::npos) {
    const auto start = label + kLabel.size();
    cause = cause.substr(start, cause.find('\'', start) - start);
  }
  throw Error(cause);
}

void initialize() {
  // The library gives up where locks are not supported, so `is_locked` looks for a writer instead.
  // Unlike a file access property, this also reaches the files behind links and virtual datasets.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);  // NOLINT(concurrency-mt-unsafe)
  H5dont_atexit();  // Its clean-up crashes on a file that failed to close.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  // Python packages set HDF5_PLUGIN_PATH for themselves, which would hide the system's filters.
  H5PLappend(H5_DEFAULT_PLUGINDIR);
  register_lzf();
}

Id open_file(const Path& path, unsigned flags) {
  return Id(H5Fopen(path.c_str(), flags, H5P_DEFAULT));
}

Id open_object(hid_t file, const std::string& path) {
  return Id(H5Oopen(file, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
}

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

Id within_file() {
  Id access(H5Pcreate(H5P_DATASET_ACCESS));
  const H5L_elink_traverse_t refuse = [](auto... /*link*/) -> herr_t { return -1; };
  check(H5Pset_elink_cb(access, refuse, nullptr));
  return access;
}

std::vector<Link> links_below(hid_t file, const std::string& group) {
  std::vector<Link> links;
  check(H5Lvisit_by_name(
      file, group.c_str(), H5_INDEX_NAME, H5_ITER_INC,
      [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* found) -> herr_t {
        static_cast<decltype(links)*>(found)->push_back({name, link->type});
        return 0;
      },
      &links, H5P_DEFAULT));
  for (Link& link : links) link.path.insert(0, group);
  return links;
}

Path file_of(hid_t object) {
  return get_name([&](char* name, std::size_t size) { return H5Fget_name(object, name, size); });
}

Id make_space(const Extent& extent) { return Id(H5Screate_simple(2, extent.data(), nullptr)); }

std::vector<hsize_t> extent_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  std::vector<hsize_t> extent(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
  check(H5Sget_simple_extent_dims(space, extent.data(), nullptr));
  return extent;
}

void drop_filtered_chunks(hid_t dataset) {
  if (check(H5Pget_nfilters(Id(H5Dget_create_plist(dataset)))) == 0) return;
  const std::vector<hsize_t> extent = extent_of(dataset);
  std::vector<hsize_t> empty = extent;
  empty.front() = 0;
  check(H5Dset_extent(dataset, empty.data()));
  check(H5Dset_extent(dataset, extent.data()));
}

std::vector<std::byte> fill_value_of(hid_t dataset, hid_t type) {
  const Id creation(H5Dget_create_plist(dataset));
  H5D_fill_value_t origin{};
  check(H5Pfill_value_defined(creation, &origin));
  if (origin != H5D_FILL_VALUE_USER_DEFINED) return {};
  std::vector<std::byte> value(H5Tget_size(type));
  check(H5Pget_fill_value(creation, type, value.data()));
  return value;
}

std::string member_name(hid_t type, unsigned index) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, index),
                                                      H5free_memory);
  if (!name) throw_last_error();
  return name.get();
}

bool exists(hid_t location, const std::string& path) {
  return H5Oexists_by_name(location, path.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> members_of(hid_t group) {
  unsigned order = 0;
  check(H5Pget_link_creation_order(Id(H5Gget_create_plist(group)), &order));
  std::vector<std::string> names;
  check(H5Literate(
      group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr,
      [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* found) -> herr_t {
        static_cast<decltype(names)*>(found)->emplace_back(name);
        return 0;
      },
      &names));
  return names;
}

std::string library_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("HDF5 {}.{}.{}", major, minor, release);
}

}  // namespace kinfill::io::h5
