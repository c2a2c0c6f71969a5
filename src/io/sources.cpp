#include "io/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <ranges>

#include "io/filters.hpp"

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

/// Where HDF5 looks for relative names, by its environment variable; empty if that is not set.
std::vector<Path> prefixes(const char* variable, const Path& origin) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it.
  std::vector<Path> folders;
  for (const auto part : std::views::split(std::string_view(value != nullptr ? value : ""), ':')) {
    std::string folder(part.begin(), part.end());
    constexpr std::string_view kOrigin = "${ORIGIN}";
    if (folder.starts_with(kOrigin)) folder.replace(0, kOrigin.size(), origin.string() + "/");
    folders.emplace_back(folder);
  }
  return folders;
}

/// Checks the files of externally stored data, and returns the folder to look for them in.
Path check_external(const std::vector<Segment>& segments, const Path& origin, bool may_choose,
                    std::vector<Path>& files) {
  const auto chosen = prefixes("HDF5_EXTFILE_PREFIX", origin);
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

/// Follows HDF5's order of search for the source of a virtual dataset.
Path locate_virtual_source(Path name, const Path& own_file) {
  if (name == ".") return own_file;
  if (name.is_absolute() && fs::exists(name)) return name;
  const Path relative = name.is_absolute() ? name.filename() : name;
  std::vector<Path> folders = prefixes("HDF5_VDS_PREFIX", own_file.parent_path());
  folders.insert(folders.end(), {own_file.parent_path(), fs::current_path(),
                                 fs::canonical(own_file).parent_path()});
  for (const Path& folder : folders) {
    if (fs::exists(folder / relative)) return folder / relative;
  }
  throw h5::Error(fmt::format("its source file {} is absent", name.string()));
}

/// In a source's name, "%%" is a percent sign and "%b" the number of a block.
std::string expand(const std::string& name, hsize_t block) {
  std::string expanded;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool escaped = name[i] == '%' && i + 1 < name.size();
    i += escaped ? 1 : 0;
    expanded += escaped && name[i] == 'b' ? std::to_string(block) : std::string(1, name[i]);
  }
  return expanded;
}

Id open_nested(hid_t file, const std::string& path, std::vector<Path>& files, int depth);

void check_virtual(hid_t creation, const Path& own_file, std::vector<Path>& files, int depth) {
  if (depth > kDeepestNesting) throw h5::Error("its virtual sources go round in a circle");
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count));
  std::vector<std::pair<std::string, std::string>> sources;
  for (std::size_t i = 0; i < count; ++i) {
    sources.emplace_back(h5::get_name([&](char* name, std::size_t size) {
                           return H5Pget_virtual_filename(creation, i, name, size);
                         }),
                         h5::get_name([&](char* name, std::size_t size) {
                           return H5Pget_virtual_dsetname(creation, i, name, size);
                         }));
  }
  std::ranges::sort(sources);
  sources.erase(std::unique(sources.begin(), sources.end()), sources.end());

  for (const auto& [file_name, path] : sources) {
    // A numbered series ends at its first absent member, which only the first may not be.
    const bool series = expand(file_name + path, 0) != expand(file_name + path, 1);
    for (hsize_t block = 0; block == 0 || series; ++block) {
      try {
        const Path file = locate_virtual_source(expand(file_name, block), own_file);
        try {
          open_nested(h5::open_file(file), expand(path, block), files, depth + 1);
        } catch (const h5::Error& error) {
          throw h5::Error(fmt::format("its source {} in {} cannot be read: {}", expand(path, block),
                                      file.string(), error.what()));
        }
      } catch (const h5::Error&) {
        if (block == 0) throw;
        break;
      }
    }
  }
}

Id open_nested(hid_t file, const std::string& path, std::vector<Path>& files, int depth) {
  Id dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const Path own_file = fs::absolute(h5::file_of(dataset));
  files.push_back(own_file);
  const Id creation(H5Dget_create_plist(dataset));
  require_filters(creation);
  if (H5Pget_layout(creation) == H5D_VIRTUAL) check_virtual(creation, own_file, files, depth);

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
