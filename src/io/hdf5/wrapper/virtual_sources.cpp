#include "io/hdf5/wrapper/virtual_sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;
using Dimensions = std::array<hsize_t, H5S_MAX_RANK>;
namespace fs = std::filesystem;

/// Follows HDF5's order of search.
std::optional<Path> locate(const Path& name, const Path& own_file) {
  if (name == ".") return own_file;
  if (name.is_absolute() && fs::exists(name)) return name;
  const Path relative = name.is_absolute() ? name.filename() : name;
  std::vector<Path> folders = prefix_folders("HDF5_VDS_PREFIX", own_file.parent_path());
  folders.insert(folders.end(), {own_file.parent_path(), fs::current_path(),
                                 fs::canonical(own_file).parent_path()});
  for (const Path& folder : folders) {
    if (fs::exists(folder / relative)) return folder / relative;
  }
  return {};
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

bool is_endless(hid_t selection) {
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
      H5Sis_regular_hyperslab(selection) <= 0) {
    return false;
  }
  Dimensions counts{};
  Dimensions blocks{};
  check(H5Sget_regular_hyperslab(selection, nullptr, nullptr, counts.data(), blocks.data()));
  return std::ranges::count(counts, H5S_UNLIMITED) + std::ranges::count(blocks, H5S_UNLIMITED) > 0;
}

void check_covers(hid_t source, hid_t wanted, hid_t target) {
  bool covers = true;
  if (H5Sget_select_type(wanted) == H5S_SEL_ALL) {
    covers =
        H5Sget_simple_extent_npoints(Id(H5Dget_space(source))) == H5Sget_select_npoints(target);
  } else if (H5Sget_select_npoints(wanted) > 0) {
    Dimensions first{};
    Dimensions last{};
    check(H5Sget_select_bounds(wanted, first.data(), last.data()));
    const std::vector<hsize_t> extent = h5::extent_of(source);
    covers = std::equal(extent.begin(), extent.end(), last.begin(), std::greater());
  }
  if (!covers) throw h5::Error("it does not have the size that is mapped from it");
}

}  // namespace

std::vector<Path> prefix_folders(const char* variable, const Path& origin) {
  std::istringstream list(environment(variable));
  std::vector<Path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    constexpr std::string_view kOrigin = "${ORIGIN}";
    if (folder.starts_with(kOrigin)) folder.replace(0, kOrigin.size(), origin.string() + "/");
    folders.emplace_back(folder);
  }
  return folders;
}

bool check_virtual_sources(hid_t creation, const Path& own_file, const OpenSource& open_source) {
  std::size_t count = 0;
  check(H5Pget_virtual_count(creation, &count));
  bool any_endless = false;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string file_name = h5::get_name([&](char* name, std::size_t size) {
      return H5Pget_virtual_filename(creation, i, name, size);
    });
    const std::string path_name = h5::get_name([&](char* name, std::size_t size) {
      return H5Pget_virtual_dsetname(creation, i, name, size);
    });
    const Id target(H5Pget_virtual_vspace(creation, i));
    const bool endless = is_endless(target);
    any_endless |= endless;

    // A numbered series ends at its first absent member, which only the first may not be.
    const bool series = expand(file_name + path_name, 0) != expand(file_name + path_name, 1);
    for (hsize_t block = 0; block == 0 || series; ++block) {
      const std::string path = expand(path_name, block);
      const std::optional<Path> found = locate(expand(file_name, block), own_file);
      if (!found && block > 0) break;
      if (!found)
        throw h5::Error(fmt::format("its source file {} is absent", expand(file_name, 0)));
      try {
        const Id file = h5::open_file(*found);
        if (block > 0 && H5Lexists(file, path.c_str(), H5P_DEFAULT) <= 0) break;
        const Id source = open_source(file, path);
        if (!endless) check_covers(source, Id(H5Pget_virtual_srcspace(creation, i)), target);
      } catch (const h5::Error& error) {
        throw h5::Error(fmt::format("its source {} in {} cannot be used: {}", path, found->string(),
                                    error.what()));
      }
    }
  }
  return any_endless;
}

void check_for_holes(hid_t file, const std::string& path) {
  const auto extent_up_to = [&](H5D_vds_view_t view) {
    constexpr hsize_t kLongestHole = 64;  // In members of a numbered series.
    const Id access(H5Pcreate(H5P_DATASET_ACCESS));
    check(H5Pset_virtual_view(access, view));
    check(H5Pset_virtual_printf_gap(access, kLongestHole));
    return h5::extent_of(Id(H5Dopen2(file, path.c_str(), access)));
  };
  const std::vector<hsize_t> whole = extent_up_to(H5D_VDS_FIRST_MISSING);
  if (whole != extent_up_to(H5D_VDS_LAST_AVAILABLE)) {
    throw h5::Error(fmt::format("one of its sources is absent or short, from row {} on", whole[0]));
  }
}

}  // namespace kinfill::io
