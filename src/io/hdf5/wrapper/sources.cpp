#include "io/hdf5/wrapper/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "io/hdf5/wrapper/filters.hpp"
#include "io/hdf5/wrapper/virtual_sources.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;
namespace fs = std::filesystem;

constexpr int kDeepestNesting = 8;

struct Segment {
  Path name;
  std::uint64_t end;  ///< How long the file must be.
};

std::vector<Segment> external_segments(hid_t dataset, hid_t creation) {
  std::uint64_t left =
      H5Tget_size(Id(H5Dget_type(dataset))) *
      static_cast<hsize_t>(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset))));
  std::vector<Segment> segments;
  for (int i = 0; i < check(H5Pget_external_count(creation)) && left > 0; ++i) {
    std::array<char, PATH_MAX + 1> name{};
    off_t offset = 0;
    hsize_t size = 0;
    check(
        H5Pget_external(creation, static_cast<unsigned>(i), PATH_MAX, name.data(), &offset, &size));
    size = std::min<hsize_t>(size, left);
    left -= size;
    segments.push_back({name.data(), static_cast<std::uint64_t>(offset) + size});
  }
  return segments;
}

/// Checks the files of externally stored data, and returns the folder to look for them in.
Path check_external(const std::vector<Segment>& segments, const Path& origin, bool may_choose,
                    std::vector<Path>& files) {
  const auto chosen = prefix_folders("HDF5_EXTFILE_PREFIX", origin);
  Path folder = chosen.empty() ? fs::current_path() : chosen.front();
  if (chosen.empty() && may_choose && !fs::exists(segments.front().name)) folder = origin;
  for (const Segment& segment : segments) {
    const Path file = folder / segment.name;
    if (!fs::is_regular_file(file)) {
      throw h5::Error(fmt::format("its data file {} is absent", file.string()));
    }
    if (fs::file_size(file) < segment.end) {
      throw h5::Error(fmt::format("its data file {} is truncated", file.string()));
    }
    files.push_back(file);
  }
  return folder;
}

/// Notes each file that holds an external link on the way.
Id open_noting_links(hid_t file, const std::string& path, std::vector<Path>& files) {
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  const H5L_elink_traverse_t note = [](const char* holder, const char*, const char*, const char*,
                                       unsigned*, hid_t, void* list) -> herr_t {
    static_cast<std::vector<Path>*>(list)->emplace_back(holder);
    return 0;
  };
  check(H5Pset_elink_cb(access, note, &files));
  return Id(H5Dopen2(file, path.c_str(), access));
}

Id open_nested(hid_t file, const std::string& path, std::vector<Path>& files, int depth) {
  if (depth > kDeepestNesting) throw h5::Error("virtual sources go round in a circle");
  Id dataset = open_noting_links(file, path, files);
  const Path own_file = fs::absolute(h5::file_of(dataset));
  if (files.empty() || files.back() != own_file) files.push_back(own_file);
  const Id creation(H5Dget_create_plist(dataset));
  require_filters(creation);
  const auto open_source = [&](hid_t source_file, const std::string& source) {
    return open_nested(source_file, source, files, depth + 1);
  };
  if (H5Pget_layout(creation) == H5D_VIRTUAL &&
      check_virtual_sources(creation, own_file, open_source)) {
    dataset.close();
    check_for_holes(file, path);
    return Id(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  }

  const std::vector<Segment> segments = external_segments(dataset, creation);
  if (segments.empty()) return dataset;
  const Path folder = check_external(segments, own_file.parent_path(), depth == 0, files);
  dataset.close();  // A dataset that is open keeps the prefix it was opened with.
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_efile_prefix(access, folder.c_str()));
  return Id(H5Dopen2(file, path.c_str(), access));
}

}  // namespace

Id open_with_sources(hid_t file, const std::string& path, std::vector<Path>& files) {
  return open_nested(file, path, files, 0);
}

}  // namespace kinfill::io
